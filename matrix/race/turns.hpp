#pragma once

// Whole runs of several programs, interleaved by pausing all but one of them.

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// How a run's time divides: start-up and set-up first, and then what it is timed on.
struct pace {
  double lead_seconds = 0;
  double timed_seconds = 0;
};

pace pace_of(const finished_run& run, const readings& taken);

struct turn_taker {
  plain_run what;
  double turn_seconds = 0;
  /// What is expected of it; afterwards, with what it did mixed in. All zero if unknown.
  pace expected;
  /// Afterwards, one of these.
  readings taken;
  std::optional<variant_fault> fault;
};

/// Runs each program once. Each gets its lead undisturbed. From then on the next turn goes to the
/// one that has got least far through its timed part, so that all of them meet the same machine.
void take_turns(std::vector<turn_taker>& takers, const runner_options& options);

}  // namespace flagrace::matrix
