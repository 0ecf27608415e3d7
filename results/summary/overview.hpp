#pragma once

// Many workloads or variants at a glance.

#include "results/summary/summary.hpp"

namespace flagrace::results {

/// One variant over all rankings.
struct variant_overview {
  std::string variant;
  /// The geometric mean of its speedups. Empty if it has none.
  std::optional<ratio> mean;
  std::optional<results::verdict> verdict;
  /// In how many rankings it has each verdict.
  std::map<results::verdict, std::size_t> verdicts;
  std::size_t not_ok = 0;
  /// The other rankings that are not in its mean.
  std::size_t left_out = 0;
};

/// It points into the summary.
struct overview {
  /// Those with a speedup in the most rankings first, and among those the fastest.
  std::vector<variant_overview> variants;
  /// The rows that are `faster` and `slower` than their baselines, each from the furthest.
  std::vector<const row*> gains;
  std::vector<const row*> losses;
};

/// A ranking whose baseline another had to replace is in no mean.
overview overview_of(const summary& results);

}  // namespace flagrace::results
