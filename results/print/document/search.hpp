#pragma once

// A search in words.

#include "results/decide/decided.hpp"

namespace flagrace::results {

/// `without it, 0.512x (0.503-0.520) the speed`
std::string worth_text(const flag_worth& worth);

/// `built 80 variants in 60 s; 61 had code of their own`
std::string effort_text(const search_info& search);

/// What to ship, or why that is open. `folder` is the search's own.
strings outcome_lines(const decided_summary& results, const std::string& folder);

/// All of a search's account. Of the rejected variants and the dropped flags, it names up to
/// `most`.
std::string search_text(const decided_summary& results, const std::string& folder,
                        std::size_t most);

}  // namespace flagrace::results
