#pragma once

// What programs and modules need of the system that they run on.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace flagrace::tools {

/// Files by the name that the loader asks for.
using library_map = std::map<std::string, fs::path>;

/// All that `binary` loads, directly or not, but for glibc and the GPU driver, which must be the
/// running system's own. Throws `error` for a library that a bundle could not supply.
library_map libraries_of(const fs::path& binary);

/// The newest version of glibc that any of the files asks for, as `2.34`.
std::string needed_glibc(const std::vector<fs::path>& binaries);
std::string running_glibc();

bool is_older_version(const std::string& version, const std::string& other);

}  // namespace flagrace::tools
