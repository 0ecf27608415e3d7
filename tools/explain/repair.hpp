#pragma once

// The repair of a wrong variant: its flags everywhere but where they do harm.

#include "tools/explain/races.hpp"

namespace flagrace::tools {

/// The first that passes the checks of all workloads.
std::optional<matrix::variant> first_right_repair(const race_setting& setting,
                                                  const matrix::variant& against,
                                                  const std::vector<matrix::variant>& repairs);

/// `race` has the repair. It is raced once more, against the wrong variant, to see what it gives
/// up.
results::repair_info describe_repair(race_setting setting, const side_race& race,
                                     const matrix::variant& against, const matrix::variant& wrong,
                                     const matrix::variant& repair,
                                     const results::explanation& told);

/// Those of the repair that are not the matrix's own.
std::vector<results::file_flags> added_file_flags(const matrix::variant& repair,
                                                  const matrix::variant& wrong);

}  // namespace flagrace::tools
