#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "support/system/environment.hpp"

namespace flagrace::matrix {

/// One command of a build.
struct build_step {
  strings command;
  fs::path directory;
  /// Receives what the command prints.
  fs::path log;
  double timeout_seconds = 0;
  /// Positions of the steps that must succeed first.
  std::vector<std::size_t> after;
};

/// The Ninja file for `steps`. Step i's target is named `i`, so no user's path needs escaping.
std::string ninja_text(const std::vector<build_step>& steps);

/// Runs every step that it can, `jobs` at a time, with a Ninja file in `folder`. Returns each
/// step's seconds, or nothing if it failed or never ran. After Ctrl-C it returns what was finished.
std::vector<std::optional<double>> run_steps(const std::vector<build_step>& steps,
                                             const fs::path& folder, int jobs,
                                             const std::function<void()>& on_step_done);

}  // namespace flagrace::matrix
