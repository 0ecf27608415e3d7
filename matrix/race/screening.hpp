#pragma once

// Runs a screening, as results/stats/screening_rule.hpp defines it.

#include <functional>

#include "matrix/race/race_context.hpp"
#include "results/stats/statistics.hpp"

namespace flagrace::matrix {

struct screening_plan {
  /// The baseline first.
  strings entrants;
  /// Whether to find the fastest. Otherwise, to find all those that are no slower.
  bool seeks_leader = true;
  double margin = 0;
  /// A leader that looks faster, but is not yet proved so, gets three times as long.
  double seconds = 0;
  /// For each timed run.
  double timeout_seconds = 0;
  /// If not empty: the workloads to time, with the methods that an earlier screening found.
  std::map<std::string, results::method_record> methods;
  /// The entrants whose code is known to be right. Others are checked only if they do well.
  strings known_right;
};

struct screening_result {
  /// Over all workloads, for each entrant that did not fail. Empty if the baseline did.
  std::map<std::string, results::ratio> gains;
  strings checked;
  /// For the workloads that the baseline can run.
  std::map<std::string, results::method_record> methods;
  /// What it took to time one entrant once on every workload.
  double block_seconds = 0;
  /// What it took, for each entrant, to find the methods.
  double trial_seconds = 0;
};

/// `is_right` checks a variant on every workload, and records what it finds.
screening_result screen_workloads(race_context& context, const std::vector<workload>& workloads,
                                  const screening_plan& plan,
                                  const std::function<bool(const std::string&)>& is_right);

}  // namespace flagrace::matrix
