#pragma once

// The user's shell lines. `sh` judges a pipe by its last command alone, which would let a program
// crash unseen before `| md5sum`.

#include "support/system/process.hpp"

namespace flagrace::matrix {

/// What becomes of a line if a command before the last of a pipe fails. SIGPIPE is no failure.
enum class pipe_faults {
  ignored,
  /// A crash ends the line. Any other status, as `grep` and `diff` give, goes to `report_path`.
  reported,
  fatal
};

/// Its last argument is the line.
program shell_call(const std::string& line, pipe_faults rule, fs::path folder, text_map variables);

/// The program and arguments that a `shell_call` starts, if its line is one plain command, perhaps
/// after a `cd` and assignments.
std::optional<program> command_in(const program& call);

}  // namespace flagrace::matrix
