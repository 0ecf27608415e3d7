#pragma once

// Finds which of some suspects cause an effect, in few trials. It knows nothing of what they are:
// flags, files or functions.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace flagrace::tools {

/// Positions in a list of suspects.
using suspect_set = std::set<std::size_t>;

struct suspect {
  /// How likely it is beside the others. It changes the number of trials, and not the answer.
  double weight = 1;
  /// Whether it is on where the effect is absent too, as a compiler's default is.
  bool is_default = false;
  /// Those without which it does nothing.
  suspect_set needs;
  /// Whether to try it first as what a culprit acts together with.
  bool is_usual_accomplice = false;
};

/// `unknown` is for a trial that could not be built, or that failed in another way.
enum class effect { shown, gone, unknown };

class inquiry {
 public:
  /// Tries with these suspects on, and the others off. `is_rest_on` is for whatever else differs
  /// between the two sides, and is no suspect.
  using trial = std::function<effect(const suspect_set& on, bool is_rest_on)>;

  /// The effect is taken to show with all of them on. Of two that would do, the earlier is found.
  inquiry(std::vector<suspect> suspects, trial run);

  /// A least set such that the effect was gone with all but it. Empty if there is none.
  suspect_set culprits();
  /// Those, and the fewest others with which each of them showed the effect while all else was off.
  /// Empty if one of them never did.
  suspect_set with_accomplices(const suspect_set& culprits);

  suspect_set all_but(const suspect_set& some) const;
  /// These, what they need, and the defaults.
  suspect_set only(suspect_set some) const;

 private:
  using condition = std::function<bool(const suspect_set&)>;

  effect outcome(const suspect_set& on, bool is_rest_on);
  /// For a condition that the empty set does not meet, and that a larger set meets if a smaller
  /// does.
  suspect_set least_subset(const suspect_set& candidates, const condition& is_enough) const;
  std::size_t likeliest(std::vector<std::size_t> range, const condition& is_enough) const;

  std::vector<suspect> suspects_;
  trial run_;
  std::map<std::pair<suspect_set, bool>, effect> known_;
};

}  // namespace flagrace::tools
