#pragma once

#include "matrix/race/run.hpp"
#include "results/summary/summary.hpp"
#include "tools/profile/hot_spots.hpp"

namespace flagrace::tools {

struct profile_request {
  std::string workload;
  std::string variant;
};

/// A finished run's baseline and winner on each workload or, with `--variant`, all that it selected
/// and that ran. Throws `error` if there are none.
std::vector<profile_request> usual_profiles(const matrix::run& finished,
                                            const results::summary& tables);

struct stored_profiles {
  std::vector<hot_spots> profiles;
  /// Why others are missing.
  strings failures;
  /// All of it, to show.
  std::string text;
};

/// Writes `profiles/` in the run folder.
///
/// The variants are built again with debug information, in that folder, so that `perf report` finds
/// their binaries for as long as the folder stays where it is.
stored_profiles profile_run(const matrix::run& finished, const std::vector<profile_request>& wanted,
                            const matrix::build_options& building, recording_options recording,
                            progress& report);

/// For `require_perf`.
bool needs_gated_perf(const matrix::matrix_spec& spec);

/// Profiles one variant of a run that is built, on those of `workloads` that allow it. Leaves no
/// file behind.
std::vector<hot_spots> profile_variant(const matrix::run& built, const std::string& variant_name,
                                       const strings& workloads,
                                       const matrix::build_options& building,
                                       recording_options recording);

}  // namespace flagrace::tools
