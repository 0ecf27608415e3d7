#include "results/stats/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace flagrace::results {

verdict judge(const ratio& speedup, double margin) {
  if (!speedup.low || !speedup.high) return verdict::unsure;
  const double upper = 1 + margin;
  const double lower = 1 / upper;
  if (*speedup.low > 1 && speedup.value > upper) return verdict::faster;
  if (*speedup.high < 1 && speedup.value < lower) return verdict::slower;
  return *speedup.low >= lower && *speedup.high <= upper ? verdict::same : verdict::unsure;
}

moments moments_of(const std::vector<double>& values) {
  moments result{.count = static_cast<double>(values.size())};
  for (const double value : values) result.mean += value;
  if (!values.empty()) result.mean /= result.count;
  double squares = 0;
  for (const double value : values) squares += (value - result.mean) * (value - result.mean);
  if (values.size() > 1) result.stdev = std::sqrt(squares / (result.count - 1));
  return result;
}

double median_of(std::vector<double>& values) {
  std::sort(values.begin(), values.end());
  return quantile(values, 0.5);
}

std::optional<spread> spread_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  const moments whole = moments_of(values);
  const double median = median_of(values);
  return spread{whole.mean, whole.stdev, values.front(), median, values.back()};
}

metric_spread spread_of(const series& samples, metric which) {
  for (const std::vector<timing>* source : {&samples.paired, &samples.unpaired}) {
    std::vector<double> values;
    for (const timing& sample : *source) {
      if (std::isfinite(sample.of(which))) values.push_back(sample.of(which));
    }
    const std::size_t count = values.size();
    if (count > 0) return {spread_of(std::move(values)), count};
  }
  metric_spread last;
  std::vector<double> means;
  for (const aggregates& file : samples.reported) {
    const auto& times = which == metric::real  ? file.real_ns
                        : which == metric::cpu ? file.cpu_ns
                                               : file.gpu_ns;
    if (!times) continue;
    last = {times, file.count};
    means.push_back(times->mean);
  }
  // Of several files, each mean is one sample: what varies between runs is in no deviation of
  // theirs.
  return means.size() < 2 ? last : metric_spread{spread_of(means), means.size()};
}

ratio mean_over_workloads(const std::vector<weighted_ratio>& parts) {
  double weights = 0;
  double sum = 0;
  double squares = 0;
  for (const auto& [speedup, weight] : parts) {
    weights += weight;
    sum += weight * std::log(speedup.value);
    squares += std::pow(weight * half_width_of(speedup).value_or(unmeasured), 2);
  }
  return ratio_of(sum / weights, std::sqrt(squares) / weights);
}

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double t_multiplier(double degrees_of_freedom, double alpha) {
  namespace math = boost::math;
  using in_double = math::policies::policy<math::policies::promote_double<false>>;
  const math::students_t_distribution<double, in_double> student(degrees_of_freedom);
  return math::quantile(math::complement(student, alpha / 2));
}

ratio ratio_of(double log_value, std::optional<double> half_width) {
  // Two or three replicates can give bounds so wide that they say nothing, or overflow.
  constexpr double widest = 20;
  if (!half_width || !(*half_width < widest)) return {std::exp(log_value)};
  return {std::exp(log_value), std::exp(log_value - *half_width),
          std::exp(log_value + *half_width)};
}

std::optional<double> half_width_of(const ratio& speedup) {
  if (!speedup.low || !speedup.high) return std::nullopt;
  return std::log(*speedup.high / *speedup.low) / 2;
}

ratio unpaired_ratio(const moments& reference, const moments& variant, std::size_t comparisons) {
  const double log_value = std::log(reference.mean / variant.mean);
  if (!reference.stdev || !variant.stdev || reference.count < 2 || variant.count < 2) {
    return ratio_of(log_value, std::nullopt);
  }
  // To first order, the variance of the logarithm of a mean is its relative variance.
  const double a = std::pow(*reference.stdev / reference.mean, 2) / reference.count;
  const double b = std::pow(*variant.stdev / variant.mean, 2) / variant.count;
  if (a + b == 0) return ratio_of(log_value, 0);
  const double freedom =
      (a + b) * (a + b) / (a * a / (reference.count - 1) + b * b / (variant.count - 1));
  if (!std::isfinite(freedom)) return ratio_of(log_value, std::nullopt);
  const double alpha = error_rate / static_cast<double>(std::max<std::size_t>(comparisons, 1));
  return ratio_of(log_value, t_multiplier(freedom, alpha) * std::sqrt(a + b));
}

}  // namespace flagrace::results
