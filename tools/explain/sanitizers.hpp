#pragma once

#include "tools/explain/trials.hpp"

namespace flagrace::tools {

/// Checks the variant with the sanitizers for undefined behaviour and, in a program, for addresses.
/// Sets `told.sanitizers` to their first report, or adds a note on why they could not run.
void run_sanitizers(trials& session, const matrix::variant& which, results::explanation& told);

/// The line of a report that names the innermost function.
std::string innermost_frame(const std::string& report);

}  // namespace flagrace::tools
