#pragma once

// The first part of a search: finding the fastest flags, however many they are.

#include "results/data/run_info.hpp"
#include "tools/search/proposals.hpp"

namespace flagrace::tools {

struct explore_options {
  double budget_seconds = 0;
  double margin = 0;
  /// How many variants can be built in the time of one.
  std::size_t parallel_builds = 1;
  std::uint64_t seed = 0;
  /// Called once, with a variant of the last round that works.
  std::function<profile_signs(const matrix::variant&)> look_at;
  /// Called whenever there is a new fastest variant.
  std::function<void(const results::search_step&)> on_step;
};

/// A variant that a search has found to be right.
struct found_point {
  const flag_space* space = nullptr;
  flag_point point;
  /// Over the baseline.
  double speedup = 1;
  /// What it costs to build and time one like it.
  double seconds = 0;

  matrix::variant variant() const { return space->variant_at(point); }
};

struct exploration {
  found_point best;
  /// Those of the space that led, with the user's own flags.
  std::size_t leads = 0;
  std::size_t untried_leads = 0;
};

/// `-O2`, `-O3`, and `-O3` for the highest instruction set, each once.
std::vector<flag_point> usual_points(const flag_space& space);

/// Tunes each space by turns, and gives the faster ones more time. The first space's `-O2` is the
/// baseline. It leaves time for pruning. Throws `error` if no variant works.
exploration explore(const std::vector<flag_space>& spaces, const explore_options& options,
                    const run_round& round);

}  // namespace flagrace::tools
