#pragma once

#include "matrix/race/run.hpp"
#include "tools/search/catalogue.hpp"

namespace flagrace::tools {

inline constexpr double default_search_seconds = 300;

/// Explores the flags, prunes those that do not pay, and races the winner afresh against the usual
/// flags. The budget covers building too.
///
/// Sets `folder` as soon as there is one. It ends as an ordinary run folder, whose samples are
/// those of the last race alone, and whose run.json says how the search went.
void search_flags(matrix::matrix_spec spec, const matrix::run_options& options, space_options space,
                  progress& report, fs::path& folder);

}  // namespace flagrace::tools
