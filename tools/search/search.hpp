#pragma once

#include "matrix/race/run.hpp"
#include "tools/search/space.hpp"

namespace flagrace::tools {

inline constexpr double default_search_seconds = 300;

/// Climbs through the flags, removes those that do not pay, and confirms the winner on fresh
/// samples and layouts against -O2 and -O3 -march=native. The budget covers building too.
///
/// Sets `folder` as soon as there is one. It ends as an ordinary run folder, whose samples are
/// those of the confirming race alone. Returns what was found and what was dropped, in a few lines.
std::string search_flags(matrix::matrix_spec spec, const matrix::run_options& options,
                         space_options space, progress& report, fs::path& folder);

}  // namespace flagrace::tools
