#pragma once

#include <vector>

#include "results/data/measurements.hpp"
#include "support/files.hpp"

namespace flagrace::results {

/// Adds the profiles that `profiles/index.json` of a run folder lists, if there is one. Each entry
/// has a `workload`, a `variant`, an `event`, `loops`, and in `folded` the name of a file in
/// `profiles/`. A profile that cannot be read leaves a note, and never keeps the timings from being
/// shown.
void load_profiles(const fs::path& run_folder, measurements& into);

}  // namespace flagrace::results
