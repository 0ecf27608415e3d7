#pragma once

#include <optional>

#include "results/summary/record_index.hpp"
#include "results/summary/summary.hpp"

namespace flagrace::results {

/// Adds one workload on one machine to `results`: its ranking, rows and notes. Every variant of
/// `whole` is compared, so that selecting some changes no interval; those of `results.context` are
/// shown. Returns how the GPU fares, if the workload has a `batch` and both kinds of variant.
std::optional<crossover::step> add_ranking(const record_index& records, const run_info& whole,
                                           const workload_info& workload,
                                           const machine_info& machine, summary& results);

}  // namespace flagrace::results
