#pragma once

// What the last race of a search shows.

#include "results/decide/choose.hpp"

namespace flagrace::results {

/// The choice against another variant of the race.
struct search_rival {
  std::string variant;
  /// The choice's speedup over it. Empty if it does not work, or is the same code.
  std::optional<ratio> gain;
  std::string fault;
};

struct search_outcome {
  enum class kind {
    /// The choice is `faster` than the baseline, and no rival may be faster than the choice.
    ship,
    /// The choice is the baseline, and no rival may be much faster.
    nothing,
    inconclusive
  };

  kind result = kind::inconclusive;
  std::vector<search_rival> rivals;
  /// The rival that may be the furthest ahead of the choice, and by what share.
  std::string threat;
  std::optional<double> possible_gain;
};

search_outcome judge_search(const measurements& data, const summary_options& options,
                            const choice& made, double margin);

}  // namespace flagrace::results
