#pragma once

#include "tools/explain/trials.hpp"

namespace flagrace::tools {

/// Checks the variant with the sanitizers for undefined behaviour and, in a program, for addresses.
/// Sets `told.sanitizers` to their reports, or adds a note on why they could not run.
void run_sanitizers(trials& session, const matrix::variant& which, results::explanation& told);

/// The first line of each report that could have to do with `told.flags`, and the line that names
/// its innermost function.
std::string sanitizer_hints(const results::explanation& told);

/// Puts those reports first that lie in the blamed code, and keeps a few of the others.
void sort_reports(results::explanation& told);

}  // namespace flagrace::tools
