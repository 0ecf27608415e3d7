#pragma once

#include "matrix/race/run.hpp"
#include "results/summary/summary.hpp"
#include "tools/profile/hot_spots.hpp"

namespace flagrace::tools {

/// Profiles a finished run's baseline and winner on each workload, or with `--variant` all that it
/// selected. Writes `profiles/` in the run folder, and returns the text to show.
///
/// The variants are built again with debug information, in that folder, so that `perf report` finds
/// their binaries for as long as the folder stays where it is.
std::string profile_run(const matrix::run& finished, const results::summary& tables,
                        const matrix::build_options& building, recording_options recording,
                        progress& report);

/// Profiles one variant of a run that is built, on those of `workloads` that allow it. Leaves no
/// file behind.
std::vector<hot_spots> profile_variant(const matrix::run& built, const std::string& variant_name,
                                       const strings& workloads,
                                       const matrix::build_options& building,
                                       recording_options recording);

}  // namespace flagrace::tools
