#pragma once

#include "tools/explain/races.hpp"

namespace flagrace::tools {

/// Sets the `flags` and `shares` of an explanation whose speedup is known. The setting has one
/// workload.
void blame_speed_on_flags(const race_setting& setting, const matrix::variant& against,
                          const matrix::variant& variant, results::explanation& told);

}  // namespace flagrace::tools
