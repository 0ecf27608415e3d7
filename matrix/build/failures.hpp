#pragma once

// Why a build or a run failed: the lines of its log that name the cause, and what to try.

#include <string>

namespace flagrace::matrix {

/// For the log of a compiler, a linker or a build system, its configuring included.
std::string explain_build_failure(const std::string& log);

/// For what a program printed before it failed. Empty if that says nothing of the cause.
std::string explain_run_failure(const std::string& out, const std::string& err);

/// Whether the reason for a failure speaks of time, memory, disk space or a missing library.
bool may_be_the_machines(std::string_view reason);

}  // namespace flagrace::matrix
