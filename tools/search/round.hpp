#pragma once

// A round builds some variants and screens them against the first. The decisions of a search depend
// on nothing but its rounds' results, so the same results give the same search.

#include <functional>
#include <optional>
#include <vector>

#include "matrix/spec/variant.hpp"
#include "results/stats/statistics.hpp"

namespace flagrace::tools {

enum class round_purpose {
  /// Checks and times every variant. If the first does not work, the next stands in for it.
  compare,
  /// Finds the fastest, and passes over code that an earlier round has timed.
  explore,
  /// Finds all those that are no slower, and checks them.
  prune
};

struct candidate_result {
  /// Empty if it was not timed: it does not work, or its code had been timed before.
  std::optional<results::ratio> gain;
  /// Why it does not work.
  std::string fault;
  bool is_wrong = false;
  /// Whether its output was found to be right. No other variant may be taken.
  bool is_right = false;
  /// Whether its code is that of the first.
  bool is_same_code = false;
  /// What a round with it costs more than one without.
  double seconds = 0;
};

struct round_result {
  /// One for each variant, in order.
  std::vector<candidate_result> of;
  /// The search's time so far, and what remains before the last race must begin.
  double spent_seconds = 0;
  double left_seconds = 0;
};

using run_round = std::function<round_result(const std::vector<matrix::variant>&, round_purpose)>;

}  // namespace flagrace::tools
