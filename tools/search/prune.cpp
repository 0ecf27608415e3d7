#include "tools/search/prune.hpp"

#include <algorithm>
#include <deque>

namespace flagrace::tools {
namespace {

/// Flags from mixtures are left out in this many parts. Only a part that pays is taken apart.
constexpr std::size_t parts_of_a_split = 4;
/// A loss this large counts even where the noise leaves it in doubt.
constexpr double large_loss = 0.95;

std::vector<flag_change> split_up(const flag_change& whole) {
  std::vector<flag_change> parts(std::min(whole.size(), parts_of_a_split));
  std::size_t at = 0;
  for (const auto& entry : whole) parts[at++ * parts.size() / whole.size()].insert(entry);
  return parts;
}

class pruner {
 public:
  pruner(const found_point& found, double margin, double left_seconds, const run_round& round)
      : space_(*found.space),
        point_(found.point),
        margin_(margin),
        build_seconds_(found.seconds),
        left_(left_seconds),
        round_(round) {
    flag_change minor;
    for (std::size_t option = 0; option < point_.size(); ++option) {
      if (point_[option] == 0) continue;
      if (space_.group_of(option).is_alone || space_.is_switch(option)) {
        pending_.push_back({{option, 0}});
      } else {
        minor[option] = 0;
      }
    }
    // The level and the instruction set are the last to go.
    std::reverse(pending_.begin(), pending_.end());
    const std::vector<flag_change> parts = split_up(minor);
    pending_.insert(pending_.begin(), parts.begin(), parts.end());
  }

  pruned_point run() {
    while (!pending_.empty() && affordable() > 0) take_round();
    lower_instructions();
    pruned_point pruned{point_};
    for (std::size_t option = 0; option < point_.size(); ++option) {
      if (point_[option] == 0) continue;
      const results::flag_worth untested{.flags = space_.choice(point_, option)};
      pruned.flags.emplace_back(kept_.contains(option) ? kept_[option] : untested).is_kept = true;
    }
    pruned.flags.insert(pruned.flags.end(), dropped_.begin(), dropped_.end());
    return pruned;
  }

 private:
  std::size_t affordable() const {
    return static_cast<std::size_t>(std::clamp(left_ / build_seconds_ + 0.5, 0.0, 12.0));
  }

  /// One result for each change.
  std::vector<candidate_result> race(const std::vector<flag_change>& changes) {
    std::vector<matrix::variant> variants = {space_.variant_at(point_)};
    for (const flag_change& change : changes)
      variants.push_back(space_.variant_at(space_.changed(point_, change)));
    const round_result result = round_(variants, round_purpose::prune);
    left_ = result.left_seconds;
    return {result.of.begin() + 1, result.of.end()};
  }

  bool is_loss(const candidate_result& result) const {
    if (result.is_same_code) return false;
    return !result.gain || !result.is_right ||
           results::judge(*result.gain, margin_) == results::verdict::slower ||
           result.gain->value < std::min(large_loss, 1 / (1 + margin_));
  }

  results::flag_worth worth_of(const flag_change& change, const candidate_result& result) const {
    const flag_point after = space_.changed(point_, change);
    strings flags;
    strings instead;
    for (const auto& entry : change) {
      flags.push_back(space_.choice(point_, entry.first));
      instead.push_back(space_.choice(after, entry.first));
    }
    std::erase(flags, "");
    std::erase(instead, "");
    results::flag_worth worth{
        .flags = join(flags, " "), .instead = join(instead, " "), .is_tested = true};
    worth.reason = result.is_same_code ? "the code is identical" : result.fault;
    if (result.gain && !result.is_same_code) {
      worth.speedup = result.gain->value;
      worth.low = result.gain->low;
      worth.high = result.gain->high;
    }
    return worth;
  }

  void drop(const flag_change& change, const candidate_result& result) {
    if (space_.changed(point_, change) != point_) dropped_.push_back(worth_of(change, result));
    point_ = space_.changed(point_, change);
  }

  void take_round() {
    std::vector<flag_change> changes;
    for (; !pending_.empty() && changes.size() < affordable(); pending_.pop_front()) {
      if (space_.changed(point_, pending_[0]) != point_) changes.push_back(pending_[0]);
    }
    if (changes.empty()) return;
    const std::vector<candidate_result> results = race(changes);
    std::vector<std::size_t> idle;
    for (std::size_t i = 0; i < changes.size(); ++i) {
      if (!is_loss(results[i])) {
        idle.push_back(i);
      } else if (changes[i].size() == 1) {
        kept_[changes[i].begin()->first] = worth_of(changes[i], results[i]);
      } else {
        for (const flag_change& part : split_up(changes[i])) pending_.push_back(part);
      }
    }
    if (idle.empty()) return;
    // Of two flags that do the same, each is idle beside the other.
    flag_change all_idle;
    for (const std::size_t i : idle) all_idle.insert(changes[i].begin(), changes[i].end());
    const bool can_all_go =
        idle.size() == 1 || (left_ > -build_seconds_ && !is_loss(race({all_idle})[0]));
    for (const std::size_t i : idle) {
      if (can_all_go || i == idle[0]) {
        drop(changes[i], results[i]);
      } else {
        pending_.push_back(changes[i]);
      }
    }
  }

  void lower_instructions() {
    constexpr std::size_t option = flag_space::instructions;
    std::vector<flag_change> lower;
    // The highest level is the likeliest to do.
    for (std::size_t choice = point_[option]; choice > 1 && lower.size() < affordable(); --choice)
      lower.insert(lower.begin(), flag_change{{option, choice - 1}});
    if (lower.empty() || !kept_.contains(option) || !pending_.empty()) return;
    const std::vector<candidate_result> results = race(lower);
    const auto enough = std::ranges::find_if_not(results, [&](auto& it) { return is_loss(it); });
    if (enough == results.end()) return;
    drop(lower[static_cast<std::size_t>(enough - results.begin())], *enough);
    // What was measured was another flag's worth.
    kept_.erase(option);
    pending_ = {{{option, 0}}};
    if (affordable() > 0) take_round();
  }

  const flag_space& space_;
  flag_point point_;
  double margin_;
  double build_seconds_;
  double left_;
  const run_round& round_;
  /// Each leaves out some flags.
  std::deque<flag_change> pending_;
  /// By option.
  std::map<std::size_t, results::flag_worth> kept_;
  std::vector<results::flag_worth> dropped_;
};

}  // namespace

double builds_to_prune(const flag_point& point) {
  const auto flags =
      static_cast<double>(std::ranges::count_if(point, [](auto it) { return it > 0; }));
  return 3 + 1.2 * flags;
}

pruned_point prune(const found_point& found, double margin, double left_seconds,
                   const run_round& round) {
  return pruner(found, margin, left_seconds, round).run();
}

}  // namespace flagrace::tools
