#pragma once

// The decisions of a search, apart from how candidates are built and raced.

#include <functional>

#include "tools/search/space.hpp"
#include "tools/search/stages.hpp"

namespace flagrace::tools {

/// Races points against the first. Returns a result for each, empty where it was not tried; or none
/// at all if there is no time left for this part of the search.
using race_points =
    std::function<std::vector<std::optional<candidate_result>>(const std::vector<flag_point>&)>;

/// Moves to the best neighbour for as long as one is `faster`. Changes that each helped are also
/// tried together.
flag_point climb(const flag_space& space, double margin, const race_points& race);

struct pruned_point {
  flag_point point;
  /// A line for each flag that was dropped, and for each that was kept.
  strings reasons;
};

/// Removes, one at a time, each flag without which the code is not shown to be `slower`, nor
/// estimated to be a tenth slower.
pruned_point prune(const flag_space& space, flag_point point, double margin,
                   const race_points& race);

}  // namespace flagrace::tools
