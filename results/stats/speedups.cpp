#include "results/stats/speedups.hpp"

#include <algorithm>
#include <cmath>

namespace flagrace::results {

constexpr std::size_t first_checkpoint = 12;

std::size_t checkpoint_after(std::size_t blocks) {
  std::size_t checkpoint = first_checkpoint;
  while (checkpoint <= blocks) checkpoint *= 2;
  return checkpoint;
}

double error_share(std::size_t blocks) {
  // Five checkpoints get a twelfth each; the later ones share the sixth twelfth, by halves.
  constexpr double last_equal_checkpoint = first_checkpoint * 16;
  if (blocks == 0 || checkpoint_after(blocks - 1) != blocks) return 0.5;
  return std::min(1.0, last_equal_checkpoint / static_cast<double>(blocks)) / 12;
}

ratio interval_of(const paired_estimate& estimate, double share, std::size_t comparisons) {
  if (estimate.replicates < 2) return ratio_of(estimate.log_ratio, std::nullopt);
  const double alpha =
      error_rate * share / static_cast<double>(std::max<std::size_t>(comparisons, 1));
  const double multiplier = t_multiplier(static_cast<double>(estimate.replicates - 1), alpha);
  return ratio_of(estimate.log_ratio, multiplier * estimate.standard_error);
}

speedups::speedups(std::vector<const series*> entrants, std::size_t baseline, metric which,
                   double margin)
    : entrants_(std::move(entrants)),
      baseline_(baseline),
      most_timed_(baseline),
      metric_(which),
      margin_(margin) {
  for (std::size_t at = 0; at < entrants_.size(); ++at) {
    if (entrants_[at]->paired.size() > entrants_[most_timed_]->paired.size()) most_timed_ = at;
  }
}

const paired_estimate& speedups::paired(std::size_t reference, std::size_t variant) {
  const auto [found, is_new] = estimates_.try_emplace({reference, variant});
  if (is_new) {
    found->second = pair_up(entrants_[reference]->paired, entrants_[variant]->paired, metric_);
  }
  return found->second;
}

bool speedups::is_paired(std::size_t reference, std::size_t variant) {
  return paired(reference, variant).blocks > 0 ||
         (paired(most_timed_, reference).blocks > 0 && paired(most_timed_, variant).blocks > 0);
}

std::optional<ratio> speedups::speedup(std::size_t reference, std::size_t variant) {
  if (reference == variant) {
    if (!replicates_of(*entrants_[variant], metric_)) return std::nullopt;
    return ratio{1, 1, 1};
  }
  const std::size_t comparisons = entrants_.size() - 1;
  if (!is_paired(reference, variant)) {
    const auto a = replicates_of(*entrants_[reference], metric_);
    const auto b = replicates_of(*entrants_[variant], metric_);
    if (!a || !b) return std::nullopt;
    return unpaired_ratio(*a, *b, comparisons);
  }
  const paired_estimate& direct = paired(reference, variant);
  const paired_estimate& first = paired(most_timed_, reference);
  const paired_estimate& second = paired(most_timed_, variant);
  // A large matrix is raced in parts, so two variants may have met only now and then. Whether they
  // stand at a checkpoint shows in the blocks that each has had, and not in those that they share.
  const std::size_t blocks = std::min(first.blocks, second.blocks);
  if (2 * direct.blocks >= blocks) {
    return interval_of(direct, std::min(error_share(blocks), error_share(direct.blocks)),
                       comparisons);
  }
  return interval_of(
      {second.log_ratio - first.log_ratio, std::hypot(first.standard_error, second.standard_error),
       blocks, std::min(first.replicates, second.replicates)},
      error_share(blocks), comparisons);
}

std::vector<std::size_t> speedups::leaders(const std::vector<std::size_t>& candidates) {
  std::vector<std::pair<double, std::size_t>> order;
  bool is_baseline_beaten = false;
  for (const std::size_t variant : candidates) {
    const std::optional<ratio> gain = speedup(baseline_, variant);
    if (!gain) continue;
    order.emplace_back(-gain->value, variant);
    is_baseline_beaten = is_baseline_beaten || judge(*gain, margin_) == verdict::faster;
  }
  if (order.empty()) return {};
  std::sort(order.begin(), order.end());

  // The baseline only seeds the order: its own noise must not choose among the others.
  std::size_t best = order[0].second;
  for (const auto& entry : order) {
    const bool is_out = entry.second == baseline_ && is_baseline_beaten;
    if (entry.second == best || is_out) continue;
    if (speedup(best, entry.second).value_or(ratio{}).value > 1) best = entry.second;
  }
  std::vector<std::size_t> group{best};
  for (const auto& entry : order) {
    const bool is_out = entry.second == baseline_ && is_baseline_beaten;
    if (entry.second == best || is_out) continue;
    if (judge(speedup(best, entry.second).value_or(ratio{}), margin_) != verdict::slower) {
      group.push_back(entry.second);
    }
  }
  return group;
}

}  // namespace flagrace::results
