#include "results/stats/screening_rule.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace flagrace::results {
namespace {

constexpr std::size_t fewest_for_bounds = 4;
/// A proven leader is timed this long beside a close rival, since either would do.
constexpr std::size_t blocks_for_a_tie = 8;
/// One block of a busy machine can be wrong by this factor.
constexpr double gross_loss = 1.7;

/// A few blocks say little of one variant's noise, so all the variants' is pooled.
double pooled_deviation(const screening_estimates& all) {
  std::vector<double> deviations;
  for (const auto& [name, it] : all)
    deviations.push_back(it.standard_error * std::sqrt(static_cast<double>(it.replicates)));
  // The median of deviations from few samples is low by about this much.
  constexpr double correction = 1.25;
  return deviations.empty() ? 0 : correction * median_of(deviations);
}

double likely_error(const paired_estimate& it, double pooled) {
  if (it.replicates < 2) return std::log(gross_loss);
  return std::max(pooled / std::sqrt(static_cast<double>(it.replicates)),
                  it.replicates >= fewest_for_bounds ? it.standard_error : 0);
}

}  // namespace

paired_estimate mean_over_workloads(const std::vector<paired_estimate>& parts) {
  paired_estimate mean{.blocks = parts.at(0).blocks, .replicates = parts.at(0).replicates};
  const auto count = static_cast<double>(parts.size());
  for (const paired_estimate& it : parts) {
    mean.log_ratio += it.log_ratio / count;
    mean.standard_error = std::hypot(mean.standard_error, it.standard_error / count);
    mean.blocks = std::min(mean.blocks, it.blocks);
    mean.replicates = std::min(mean.replicates, it.replicates);
  }
  return mean;
}

ratio screened_gain(const paired_estimate& estimate) {
  if (estimate.replicates < fewest_for_bounds) return ratio_of(estimate.log_ratio, std::nullopt);
  const auto freedom = static_cast<double>(estimate.replicates - 1);
  return ratio_of(estimate.log_ratio, t_multiplier(freedom, 0.01) * estimate.standard_error);
}

strings still_contending(const screening_estimates& active, double margin) {
  std::vector<std::pair<double, std::string>> order;
  for (const auto& [name, it] : active) order.emplace_back(it.log_ratio, name);
  std::sort(order.begin(), order.end(), std::greater());
  if (order.empty()) return {};
  const paired_estimate& leader = active.at(order[0].second);
  const double pooled = pooled_deviation(active);
  strings kept;
  for (const auto& [gain, name] : order) {
    const double error = likely_error(active.at(name), pooled);
    if (gain + error >= std::log1p(margin) && gain + 1.5 * error >= leader.log_ratio)
      kept.push_back(name);
  }
  const bool is_proven = judge(screened_gain(leader), margin) == verdict::faster;
  if (is_proven && (kept.size() == 1 || leader.blocks >= blocks_for_a_tie)) return {};
  // The slower half goes whenever the blocks have doubled, so each doubling costs the same.
  const bool has_doubled = leader.blocks == 3 || leader.blocks == 6 || leader.blocks == 12;
  if (has_doubled) kept.resize((kept.size() + 1) / 2);
  return kept;
}

strings still_in_doubt(const screening_estimates& active, double margin) {
  const double pooled = pooled_deviation(active);
  strings kept;
  for (const auto& [name, it] : active) {
    const bool is_no_loss = it.replicates >= fewest_for_bounds &&
                            it.log_ratio - 1.5 * likely_error(it, pooled) > -std::log1p(margin);
    if (!is_no_loss && judge(screened_gain(it), margin) != verdict::slower) kept.push_back(name);
  }
  return kept;
}

}  // namespace flagrace::results
