#pragma once

#include "results/decide/choose.hpp"
#include "results/decide/compare.hpp"
#include "results/decide/search_outcome.hpp"

namespace flagrace::results {

/// All that a report shows.
struct decided_summary : summary {
  recommendation advice;
  /// Why there is no advice, if there was a choice to make.
  std::string refusal;
  /// If the run had a gate.
  std::optional<comparison> changes;
  gate_result gate;
  /// If the run is a search's, and there is a choice.
  std::optional<search_outcome> search;
};

decided_summary decide(summary results);
/// The same, with the gate that the run was raced for.
decided_summary decide(const measurements& data, const summary_options& options = {});

}  // namespace flagrace::results
