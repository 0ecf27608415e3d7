#pragma once

#include <vector>

#include "results/data/file_flags.hpp"

namespace flagrace::results {

/// A script that stands for `compiler` and gives files their own flags, for builds that have no way
/// to say so themselves. Where one call would compile several files, or compile and link, the
/// script makes a call for each step: always with `always_splits`, and otherwise only if it must.
std::string print_compiler_script(const strings& compiler, const std::vector<file_flags>& entries,
                                  bool always_splits = false);

}  // namespace flagrace::results
