#pragma once

#include "support/files.hpp"

namespace flagrace::matrix {

/// A build line whose calls of make add the variant's flags to whatever the Makefiles in `source`
/// set, and name its compiler where those name a plain one. Nothing that they set is taken away,
/// and the user can type the same line. Empty if the line does not call make.
std::string passing_flags_to_make(const std::string& line, const fs::path& source);

}  // namespace flagrace::matrix
