#pragma once

// The second part of a search: leaving out the flags that do not pay.

#include "tools/search/explore.hpp"

namespace flagrace::tools {

struct pruned_point {
  flag_point point;
  /// First the flags that were kept, and then those that were dropped.
  std::vector<results::flag_worth> flags;
};

/// About how many variants `prune` will build.
double builds_to_prune(const flag_point& point);

/// A flag stays if the variant is slower by more than `margin` without it, or does not work. The
/// instruction set is lowered in the same way. What there is no time to test stays too.
pruned_point prune(const found_point& found, double margin, double left_seconds,
                   const run_round& round);

}  // namespace flagrace::tools
