#pragma once

// Whether a few undisturbed runs bear out the gain that a race found.

#include <vector>

#include "results/stats/statistics.hpp"

namespace flagrace::results {

struct comparison_alone {
  /// With Student's 95% interval, from two pairs on.
  ratio speedup;
  agreement outcome = agreement::inconclusive;
  /// How far the estimate lies from the race's, beyond the race's interval and the tolerance, as a
  /// logarithm. Not positive if the two agree.
  double excess = 0;
};

/// `log_ratios` has the logarithm of the baseline's time over the winner's, for each pair of runs,
/// and is not empty. The tolerance is a quarter of the gain, but from the margin to 3%. The runs
/// contradict the race if their excess is more than their own noise explains. Otherwise they
/// confirm it if they show a gain by themselves.
comparison_alone compare_alone(const std::vector<double>& log_ratios, const ratio& raced,
                               double margin);

}  // namespace flagrace::results
