#pragma once

// Which change to try next with one compiler and backend.

#include <deque>
#include <random>

#include "tools/search/round.hpp"
#include "tools/search/space.hpp"

namespace flagrace::tools {

/// What a profile shows, such as `function malloc`, each with its share of the time.
using profile_signs = std::map<std::string, double>;

/// First what follows from the last round, then the user's own flags, then the leads, and then
/// random mixtures, which can find flags that gain only together.
class proposals {
 public:
  /// The space must outlive this. Without a profile, `signs` is empty.
  proposals(const flag_space& space, const profile_signs& signs, std::uint64_t seed);

  /// Has at most `most_options`, if it is a mixture. Nothing once all has been tried several times.
  std::optional<flag_change> next(const flag_point& best, std::size_t most_options);
  std::size_t leads_left() const { return queue_.size(); }
  bool has_own() const { return own_left_ > 0; }

  void put_first(const flag_change& change) { follow_ups_.push_front(change); }
  /// Makes the change's choices more or less likely in later mixtures.
  void learn(const flag_change& change, const candidate_result& result);
  /// After a large gain it is another program, to which other flags may matter.
  void start_afresh();

 private:
  double weight_of(std::size_t option, const flag_point& best) const;
  flag_change mixture(const flag_point& best, std::size_t most_options);

  const flag_space& space_;
  std::deque<flag_change> follow_ups_;
  std::deque<flag_change> queue_;
  std::size_t own_left_;
  /// By group.
  std::vector<double> aims_;
  /// By option and choice: 1 until it is tried.
  std::vector<std::vector<double>> promise_;
  std::mt19937_64 random_;
};

}  // namespace flagrace::tools
