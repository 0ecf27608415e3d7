#pragma once

// Intervals and verdicts. docs/method.md gives the reasoning.

#include <cstddef>
#include <optional>
#include <vector>

#include "results/data/measurements.hpp"

#include "results/data/ratio.hpp"

namespace flagrace::results {

/// The chance that any of one table's intervals misses its true value.
inline constexpr double error_rate = 0.05;

/// From a logarithm and the half-width of its interval, and back.
ratio ratio_of(double log_value, std::optional<double> half_width);
std::optional<double> half_width_of(const ratio& speedup);

/// `faster` or `slower` if the interval excludes 1 and the estimate is beyond the margin; `same` if
/// the interval lies within the margin; otherwise `unsure`.
verdict judge(const ratio& speedup, double margin);

/// Empty if there are no values.
std::optional<spread> spread_of(std::vector<double> values);

/// Sorts `values`, which is not empty.
double median_of(std::vector<double>& values);

/// The value below which `share` of `sorted` lies, interpolated. `sorted` is not empty.
double quantile(const std::vector<double>& sorted, double share);

/// The per-item times of a series in one metric, and how many samples are behind them.
struct metric_spread {
  std::optional<spread> times;
  std::uint64_t count = 0;
};
metric_spread spread_of(const series& samples, metric which);

struct weighted_ratio {
  ratio speedup;
  double weight = 1;
};
/// The weighted geometric mean. Workloads are timed apart, so their errors add in quadrature.
ratio mean_over_workloads(const std::vector<weighted_ratio>& parts);

/// The half-width, in standard errors, of Student's interval that misses with chance `alpha`.
double t_multiplier(double degrees_of_freedom, double alpha);

/// The mean and deviation of `count` independent samples.
struct moments {
  double mean = 0;
  std::optional<double> stdev;
  double count = 0;
};

moments moments_of(const std::vector<double>& values);

/// The ratio of two positive means, with Welch's interval on its logarithm, as one of
/// `comparisons`.
ratio unpaired_ratio(const moments& reference, const moments& variant, std::size_t comparisons);

}  // namespace flagrace::results
