#include "matrix/race/slice_plan.hpp"

#include <algorithm>
#include <cmath>

#include "support/system/signals.hpp"

namespace flagrace::matrix {
namespace {

constexpr double slice_seconds = 2e-3;
/// Below this, the clocks and the cold start of a slice begin to show.
constexpr double shortest_slice_seconds = 2e-4;
/// Beyond this, one slow variant would take the budget from the others.
constexpr double longest_slice_seconds = 50e-3;
/// Beside a longer item, refilling the caches is too small to be worth an item of lead-in.
constexpr double longest_lead_in_seconds = 5e-3;
/// Long enough for the clock and the caches to settle, and no more than the slowest variant allows.
constexpr double alone_seconds = 0.1;
constexpr double longest_alone_seconds = 0.5;
constexpr int most_rounds = 6;
constexpr double most_items = 1e9;

std::uint64_t whole_granules(double items, std::uint64_t granule) {
  const double granules = std::round(std::min(items, most_items) / static_cast<double>(granule));
  return granule * static_cast<std::uint64_t>(std::max(granules, 1.0));
}

}  // namespace

double estimate_item_seconds(runner& started, const workload& work, readings& last) {
  const auto seconds_for = [&](std::uint64_t items) {
    const double start = now_seconds();
    last = started.time({.items = items});
    return now_seconds() - start;
  };
  std::uint64_t items = work.granule;
  const double first = seconds_for(items);
  if (first > 0.25) return first / static_cast<double>(items);

  // What a slice costs beyond its items is the same at every size.
  const double one = std::min(seconds_for(items), seconds_for(items));
  double reported = one;
  for (const results::sample_record& each : last) {
    if (!each.timer.empty() || !each.real_ns) continue;
    reported = std::min(one, 1e-9 * (*each.real_ns - each.preempted_ns.value_or(0)));
  }
  if (reported > slice_seconds / 2) return reported / static_cast<double>(items);
  double beyond_one = 0;
  while (beyond_one < std::max(slice_seconds / 2, one) && static_cast<double>(items) < most_items) {
    items *= 4;
    beyond_one = seconds_for(items) - one;
    // A slice that was pre-empted would end the search too soon.
    if (beyond_one >= slice_seconds / 2)
      beyond_one = std::min(beyond_one, seconds_for(items) - one);
  }
  return std::max(beyond_one, 1e-6) / static_cast<double>(items - work.granule);
}

slice_plan plan_slices(std::vector<double> item_seconds, const workload& work) {
  std::sort(item_seconds.begin(), item_seconds.end());
  const double middling = item_seconds[(item_seconds.size() - 1) / 2];
  const double for_slowest = std::clamp(shortest_slice_seconds / item_seconds.front(),
                                        longest_slice_seconds / item_seconds.back(),
                                        20 * longest_slice_seconds / item_seconds.back());
  slice_plan plan;
  plan.items = whole_granules(std::min(slice_seconds / middling, for_slowest), work.granule);
  plan.lead_in = whole_granules(static_cast<double>(plan.items) / 8, work.granule);
  if (static_cast<double>(plan.lead_in) * middling > longest_lead_in_seconds) plan.lead_in = 0;
  plan.rounds = rounds_for(static_cast<double>(plan.items) * middling);
  plan.items_alone = whole_granules(
      std::min(alone_seconds / item_seconds.front(), longest_alone_seconds / item_seconds.back()),
      work.granule);
  return plan;
}

int rounds_for(double seconds) {
  return static_cast<int>(
      std::clamp<double>(2.5 * most_rounds * slice_seconds / seconds, 1, most_rounds));
}

std::size_t most_live_workers(std::uint64_t worker_bytes, std::uint64_t available_bytes,
                              std::uint64_t open_file_limit) {
  constexpr std::uint64_t files_of_our_own = 24;
  const std::uint64_t by_files =
      (open_file_limit - std::min(open_file_limit, files_of_our_own)) / 2;
  const std::uint64_t by_memory = available_bytes / 2 / std::max<std::uint64_t>(worker_bytes, 1);
  return std::clamp<std::uint64_t>(std::min(by_files, by_memory), 2, most_in_a_block);
}

std::size_t most_gpu_workers(double worker_bytes, double card_bytes) {
  constexpr double context_bytes = 600 << 20;
  // The rest is for the driver, a display, and buffers that grow with the slices.
  constexpr double usable_share = 0.8;
  return static_cast<std::size_t>(usable_share * card_bytes / (worker_bytes + context_bytes));
}

}  // namespace flagrace::matrix
