#pragma once

// A project's folder. Scans pass over hidden folders, run folders, caches and CMake build folders.

#include <map>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

/// A folder that holds more is refused: it is more likely a home folder than a project.
inline constexpr std::size_t most_project_files = 200'000;

/// Every file in a folder, sorted; or the file itself. Throws input_error past the limit.
strings files_in(const fs::path& path);

/// Whether, by its name, a file is code or part of a build system.
bool is_source_file(const fs::path& file);
/// Whether it is a compiler's or linker's output.
bool is_build_product(const fs::path& file);
/// Whether it is a linked program or shared library.
bool is_linked_binary(const fs::path& file);

/// When each source file and build product in a folder was last written.
using tree_state = std::map<std::string, fs::file_time_type>;
tree_state state_of_tree(const fs::path& folder);

/// Makes or updates a copy to build in. Build products are dated before the sources, so that make
/// replaces those that it has a rule for. Large data files are linked, not copied.
void copy_tree(const fs::path& folder, const fs::path& copy);

}  // namespace flagrace::matrix
