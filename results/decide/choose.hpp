#pragma once

// From a comparison to one variant to ship.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/summary/summary.hpp"

namespace flagrace::results {

struct choice_options {
  /// By workload name or glob. Others weigh 1, and 0 leaves a workload out.
  std::map<std::string, double> weights;
  /// A level such as `x86-64-v3`. Empty: no limit.
  std::string max_isa;
  bool strict_fp = false;
};

/// What one difference between the baseline and the choice is worth.
struct contribution {
  /// `backend`, `compiler`, `-O level`, `instruction set`, `other flags`; or `all flags`, if they
  /// were only timed together.
  std::string axis;
  std::string from;
  std::string to;
  /// The choice over the variant that differs from it in this axis alone; empty if none was timed.
  std::optional<ratio> gain;
};

struct choice {
  /// Empty if it is for all machines.
  std::string machine;
  variant_info variant;
  handover handed;
  std::string baseline;
  /// The weighted geometric mean of the speedups.
  ratio gain;
  std::size_t workloads = 0;
  /// Where it gains least over the baseline.
  std::string worst_workload;
  ratio worst_gain;
  /// The other candidates that cannot be told apart from the fastest, safest first.
  strings tied_with;
  std::vector<contribution> contributions;
  build_cost cost;
  build_cost baseline_cost;
  std::optional<double> max_error;
  std::optional<double> baseline_max_error;
  strings warnings;
};

/// The choice for the CPUs of one instruction level.
struct level_choice {
  /// A level such as `x86-64-v3`, or `this CPU` for anything that was raced.
  std::string level;
  std::string variant;
  ratio gain;
  /// Over the choice for the level below; empty for the lowest.
  std::optional<ratio> step;
};

struct recommendation {
  /// The best single choice. Empty if no variant is `ok` on every machine.
  std::optional<choice> overall;
  /// One for each machine, if there are several.
  std::vector<choice> by_machine;
  /// Each level at which the choice changes, lowest first. Empty if one choice suits them all.
  std::vector<level_choice> by_level;
};

/// Candidates are `ok` and timed on every workload, within the options' limits, and not peers.
/// Throws input_error for a bad option, and `error` if there is no candidate.
recommendation choose(const summary& results, const choice_options& options = {});

}  // namespace flagrace::results
