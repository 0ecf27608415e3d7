#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace {

/// The value of an environment variable; empty if it is not set.
std::string environment_value(const char* name);

/// Inherited variables that would change a build or a timing unseen, such as CXXFLAGS and
/// BENCHMARK_*. No child process gets them.
text_map ignored_variables();

/// Inherited variables that are passed on because a toolchain may need them, such as CPATH and
/// LD_PRELOAD, and that a run records because they can change what is measured.
text_map recorded_variables();

/// Our environment as `NAME=value`, without the ignored variables and with `changes` applied.
strings child_environment(const text_map& changes);

/// Where a program is: `name` itself if it holds a slash, and otherwise its first match on PATH.
std::optional<fs::path> find_program(const std::string& name);

/// The folder that holds our `bin`, `include` and `share`: a build tree, installation or bundle.
const fs::path& installation_root();
fs::path worker_path();
fs::path data_path(const fs::path& relative);

}  // namespace flagrace
