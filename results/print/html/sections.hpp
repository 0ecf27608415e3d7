#pragma once

// The parts of the HTML report. Each is empty where it has nothing to show.

#include "results/decide/decided.hpp"
#include "results/print/html/markup.hpp"

namespace flagrace::results::html {

/// What to ship, or else what won.
markup recommendation_panel(const decided_summary& results);
/// Stands in its place for a run with a gate.
markup gate_panel(const comparison& changes, const gate_result& result);
/// And this for a run of `flagrace explain`.
markup explanation_panel(const explanation& told);

/// How a search came to its variants.
markup search_section(const decided_summary& results);

/// The detail of an explanation.
markup explanation_section(const summary& results);

markup heat_map(const summary& results, const ranking& where);
/// Fastest first, with each interval drawn on one scale.
markup speedup_table(const summary& results, const ranking& where);
/// Each variant's distribution, and its course over time.
markup sample_table(const summary& results, const ranking& where);
/// Each variant's time, split by layer.
markup layer_bars(const summary& results, const ranking& where);
/// The histograms among the findings, such as mass peaks.
markup histograms(const summary& results, const ranking& where);

/// A line for each workload, which links to its section.
markup overview_table(const summary& results);
/// The variants that are wrong, failed or skipped.
markup fault_table(const summary& results);
markup build_table(const summary& results);

/// The contents of report.css and report.js.
extern const char* const style_sheet;
extern const char* const script;

}  // namespace flagrace::results::html
