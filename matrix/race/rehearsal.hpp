#pragma once

// How long a turn must be for pausing to leave a program's cost as it is.

#include "matrix/race/turns.hpp"

namespace flagrace::matrix {

/// One variant, as it ran alone.
struct plain_sample {
  plain_run what;
  pace expected;
  /// The CPU time of an item.
  double item_ns = 0;
};

struct rehearsal {
  double turn_seconds = 0;
  /// Why the variants cannot take turns; empty if they can.
  std::string obstacle;
};

/// Runs a few of the variants twice over in one block: in turns of `turn_seconds`, and in much
/// shorter ones. Both meet the same machine, so what the shorter turns cost more is the price of
/// refilling the caches. A comparison with runs alone would drown that in noise. The first sample
/// is the baseline's, and at most `most_alive` programs run at once.
rehearsal rehearse_turns(std::vector<plain_sample> samples, double turn_seconds,
                         std::size_t most_alive, const runner_options& options);

double cpu_ns_per_item(const readings& taken);

}  // namespace flagrace::matrix
