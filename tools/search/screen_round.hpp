#pragma once

// Carries out one round of a search.

#include <set>

#include "matrix/race/run.hpp"
#include "results/decide/limits.hpp"
#include "tools/search/journal.hpp"

namespace flagrace::tools {

/// What a round must know of those before it.
struct round_setting {
  round_purpose purpose = round_purpose::compare;
  results::limits allowed;
  /// Its entrants are left for the round to fill in, and its seconds may grow.
  matrix::screening_plan plan;
  std::set<std::string> timed_code;
  std::set<std::string> right_code;
};

/// Builds `stage`, which holds `variants`, and screens them. Leaves the search's clock for the
/// caller to fill in, and updates the methods in the setting's plan.
stored_round screen_round(matrix::run& stage, const std::vector<matrix::variant>& variants,
                          round_setting& setting);

}  // namespace flagrace::tools
