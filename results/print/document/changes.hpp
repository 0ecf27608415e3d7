#pragma once

// The parts of a comparison that the console, Markdown and HTML share.

#include "results/decide/compare.hpp"
#include "results/print/document/document.hpp"

namespace flagrace::results {

/// Gravest first, and among the slower and the faster, the largest change first.
std::vector<change> in_order(std::vector<change> changes);
/// Timer, variant and machine get a column only where `all` has more than one.
void add_changes(document& to, const std::vector<change>& shown, const comparison& all);

heading title_of(const comparison& changes);
std::string word_for(gate_outcome outcome);
paragraph outcome_of(const comparison& changes, const gate_result& result);
facts remarks_on(const comparison& changes, const gate_result& result);

}  // namespace flagrace::results
