#pragma once

#include <vector>

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// The size of a workload's slices, the same for every variant, and how many make a block.
struct slice_plan {
  std::uint64_t items = 1;
  std::uint64_t lead_in = 0;
  int rounds = 1;
  /// For a kernel that runs undisturbed.
  std::uint64_t items_alone = 1;
};

/// In a longer round, its first and last slices would no longer see the same machine.
inline constexpr int most_in_a_block = 32;

/// A first estimate of one variant's seconds per item. Leaves its last readings in `last`.
double estimate_item_seconds(runner& started, const workload& work, readings& last);

/// Sizes a kernel's slices for about 2 ms on a middling variant, from each variant's seconds per
/// item.
slice_plan plan_slices(std::vector<double> item_seconds, const workload& work);

/// How many rounds make a block, if a slice or run takes that long.
int rounds_for(double seconds);

/// How many workers may live at once, given the memory that one holds.
std::size_t most_live_workers(std::uint64_t worker_bytes, std::uint64_t available_bytes,
                              std::uint64_t open_file_limit);

/// How many workers that each hold that much fit on a card, with their CUDA contexts. May be 0.
std::size_t most_gpu_workers(double worker_bytes, double card_bytes);

}  // namespace flagrace::matrix
