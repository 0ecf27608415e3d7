#pragma once

// A screening is a short race that only steers a search. It stops timing a variant as soon as it
// is unlikely to matter, and so it may lose a small gain. No verdict comes from one.

#include <map>

#include "results/stats/replicates.hpp"

namespace flagrace::results {

/// By variant, against the screening's baseline.
using screening_estimates = std::map<std::string, paired_estimate>;

/// The geometric mean over workloads, each timed apart.
paired_estimate mean_over_workloads(const std::vector<paired_estimate>& parts);

/// It has bounds from the fourth block on. They are those of 99%, to pay for a look at every block.
ratio screened_gain(const paired_estimate& estimate);

/// Of the variants still in, those that may yet prove the fastest, and faster than `margin`. It is
/// empty once one has proved so.
strings still_contending(const screening_estimates& active, double margin);

/// Of the variants still in, those that may or may not be slower by more than `margin`.
strings still_in_doubt(const screening_estimates& active, double margin);

}  // namespace flagrace::results
