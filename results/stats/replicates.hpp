#pragma once

// A replicate is a measurement that shares no luck with another. In a race it is a layout, if the
// variant was linked in several; or else a worker, if one served several blocks; or else a block.
// Outside a race it is a sample.

#include <cstddef>
#include <vector>

#include "results/stats/deciding.hpp"
#include "results/stats/statistics.hpp"

namespace flagrace::results {

/// What one block gave, and where it was measured.
struct block_value {
  std::uint32_t block = 0;
  std::int32_t layout = 0;
  std::int32_t worker = -1;
  double value = 0;
};

/// The median ranked time of each block that has a positive one.
std::vector<block_value> block_medians(const std::vector<timing>& samples, metric which);

/// Of the times of one variant's replicates. Nothing unless it has a positive time.
std::optional<moments> replicates_of(const series& samples, metric which);

/// The mean, over replicates, of the median log ratio of each block that two variants share.
struct paired_estimate {
  double log_ratio = 0;
  double standard_error = 0;
  std::size_t blocks = 0;
  std::size_t replicates = 0;
};

paired_estimate pair_up(const std::vector<timing>& reference, const std::vector<timing>& variant,
                        metric which);

}  // namespace flagrace::results
