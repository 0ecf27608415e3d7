#include "results/stats/replicates.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace flagrace::results {
namespace {

std::vector<double> replicate_means(const std::vector<block_value>& blocks) {
  const bool has_layouts =
      std::ranges::any_of(blocks, [](const block_value& it) { return it.layout > 0; });
  std::vector<double> means;
  std::map<std::int32_t, std::vector<double>> groups;
  for (const block_value& it : blocks) {
    const std::int32_t group = has_layouts ? it.layout : it.worker;
    (group < 0 ? means : groups[group]).push_back(it.value);
  }
  for (const auto& group : groups) means.push_back(moments_of(group.second).mean);
  return means;
}

}  // namespace

std::vector<block_value> block_medians(const std::vector<timing>& samples, metric which) {
  std::vector<block_value> medians;
  std::vector<double> times;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const timing& it = samples[at];
    if (const double time_ns = ranked_time(it, which); time_ns > 0) times.push_back(time_ns);
    if (at + 1 < samples.size() && samples[at + 1].block == it.block) continue;
    if (!times.empty()) medians.push_back({it.block, it.layout, it.worker, median_of(times)});
    times.clear();
  }
  return medians;
}

std::optional<moments> replicates_of(const series& samples, metric which) {
  const std::vector<double> means = replicate_means(block_medians(samples.paired, which));
  if (!means.empty()) return moments_of(means);
  metric_spread found = spread_of(samples, which);
  if (!found.times && which == metric::gpu) found = spread_of(samples, metric::real);
  if (!found.times || !(found.times->mean > 0)) return std::nullopt;
  return moments{found.times->mean, found.times->stdev, static_cast<double>(found.count)};
}

paired_estimate pair_up(const std::vector<timing>& reference, const std::vector<timing>& variant,
                        metric which) {
  // The log ratio of each shared block, once with each side's worker.
  std::vector<block_value> by_reference;
  std::vector<block_value> by_variant;
  std::vector<double> rounds;
  const auto close_block = [&] {
    if (!rounds.empty()) by_reference.back().value = by_variant.back().value = median_of(rounds);
    rounds.clear();
  };
  for (auto a = reference.begin(), b = variant.begin();
       a != reference.end() && b != variant.end();) {
    if (a->block != b->block || a->round != b->round) {
      ++(std::pair(a->block, a->round) < std::pair(b->block, b->round) ? a : b);
      continue;
    }
    const double log_ratio = std::log(ranked_time(*a, which) / ranked_time(*b, which));
    if (std::isfinite(log_ratio)) {
      if (by_variant.empty() || by_variant.back().block != b->block) {
        close_block();
        // A variant that cannot be linked again, such as a peer, stays in layout 0.
        const std::int32_t layout = std::max(a->layout, b->layout);
        by_reference.push_back({a->block, layout, a->worker});
        by_variant.push_back({b->block, layout, b->worker});
      }
      rounds.push_back(log_ratio);
    }
    ++a;
    ++b;
  }
  close_block();
  if (by_variant.empty()) return {};

  // A ratio has no more replicates than the side with fewer.
  const moments whole =
      std::min(moments_of(replicate_means(by_variant)), moments_of(replicate_means(by_reference)),
               [](const moments& a, const moments& b) { return a.count < b.count; });
  return {whole.mean, whole.stdev.value_or(0) / std::sqrt(whole.count), by_variant.size(),
          static_cast<std::size_t>(whole.count)};
}

}  // namespace flagrace::results
