#pragma once

// What a set of flags comes to, as `gcc -Q --help` tells.

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

/// The values of one `kind` of setting: `optimizers`, `params` or `target`. A name ends with `=` if
/// it takes a value, and any other is `[enabled]` or `[disabled]`.
text_map gcc_settings(const std::string& compiler, const strings& flags, const std::string& kind,
                      const fs::path& directory);

/// The flag that gives a setting that value. Empty if there is none.
std::string gcc_flag_for(const std::string& name, const std::string& value);

}  // namespace flagrace::matrix
