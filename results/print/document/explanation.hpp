#pragma once

// An explanation in words.

#include "results/print/document/document.hpp"

namespace flagrace::results {

/// The answer first, and then a few lines of evidence.
document explanation_lines(const explanation& told);

/// The lines of a matrix file that give the repair.
std::string repair_toml(const repair_info& repair);

/// For the terminal. `folder` is that of its run.
std::string explanation_text(const explanation& told, const fs::path& folder);

/// Why a loop stayed scalar and what to try, with the compiler's own words.
std::string advice_text(const loop_listing& loop);

/// `-1.20 ms`
std::string change_text(double time_ns);

}  // namespace flagrace::results
