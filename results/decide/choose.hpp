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
  /// `x86-64-v1` to `x86-64-v4`; rules out higher levels and `-march=native`. Empty: no limit.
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
  /// The common flags, its own and its definitions, quoted as for a shell.
  std::string flags;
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

struct recommendation {
  /// The best single choice. Empty if no variant is `ok` on every machine.
  std::optional<choice> overall;
  /// One for each machine, if there are several.
  std::vector<choice> by_machine;
  /// A `[cmake]` project is raced with Release's -DNDEBUG, so its preset keeps that.
  bool keeps_ndebug = false;
};

/// Candidates are `ok` and timed on every workload, within the options' limits, and not peers.
/// Throws input_error for a bad option, and `error` if there is no candidate.
recommendation choose(const summary& results, const choice_options& options = {});

/// All that a report shows.
struct decided_summary : summary {
  recommendation advice;
  /// Why there is no advice, if there was a choice to make.
  std::string refusal;
};
decided_summary decide(summary results);

}  // namespace flagrace::results
