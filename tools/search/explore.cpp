#include "tools/search/explore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <set>
#include <utility>

#include "support/error.hpp"
#include "tools/search/prune.hpp"

namespace flagrace::tools {
namespace {

/// Of the budget: the length to aim at for a round, and the most to set aside for pruning.
constexpr double round_share = 1.0 / 25;
constexpr double most_pruning_share = 0.25;
constexpr std::size_t most_in_a_round = 10;
/// Two builds and a training, against one build.
constexpr double cost_of_pgo = 2.3;
/// A gain that is beyond the noise of any screening.
constexpr double large_gain = 1.1;

/// The search with one compiler and backend.
struct tuning {
  found_point best;
  proposals changes;
  std::set<flag_point> tried;
  double spent_seconds = 0;
  bool is_exhausted = false;
};

class explorer {
 public:
  explorer(const explore_options& options, const run_round& round)
      : options_(options), round_(round) {}

  void open(const std::vector<flag_space>& spaces) {
    std::vector<found_point> starts;
    for (const flag_point& point : usual_points(spaces[0]))
      starts.push_back({spaces.data(), point});
    for (std::size_t i = 1; i < spaces.size(); ++i)
      starts.push_back({&spaces[i], spaces[i].start()});
    std::vector<found_point> working = compare(starts, 1);

    // Most often, fused multiply-adds are what makes the start wrong.
    std::vector<found_point> others(working.begin(), working.begin() + (working.empty() ? 0 : 1));
    for (const flag_space& space : spaces) {
      if (find_in(working, space, space.start()) != nullptr) continue;
      if (const auto unfused = space.find({"-ffp-contract=off"}))
        others.push_back({&space, space.changed(space.start(), *unfused)});
      if (&space != spaces.data()) others.push_back({&space, space.plainest()});
    }
    if (others.size() > (working.empty() ? 0 : 1)) {
      for (const found_point& each : compare(others, working.empty() ? 1 : working[0].speedup))
        working.push_back(each);
    }
    if (working.empty()) {
      throw error("no variant works, so there is nothing to search: " + first_fault_,
                  "`flagrace check` with the same arguments shows more");
    }

    const profile_signs signs = options_.look_at(working.back().variant());
    for (const flag_space& space : spaces) {
      // The later ones have more flags, and so leave more to gain.
      const found_point* start = nullptr;
      for (const found_point& each : working) {
        if (each.space != &space) continue;
        if (start == nullptr || each.speedup * large_gain > start->speedup) start = &each;
      }
      if (start == nullptr) continue;
      tunings_.push_back({*start, proposals(space, signs, options_.seed), {start->point}});
    }
    note_leader();
  }

  void tune() {
    while (tuning* next = next_tuning()) take_round(*next);
  }

  /// Each tuning's speedup is a product of screenings, so close ones must meet face to face. To
  /// change compilers is a large step, so the first one gets the leader's flags too, and wins a
  /// tie.
  found_point winner() {
    std::vector<found_point> close = {leader().best};
    for (const tuning& each : tunings_) {
      if (&each != &leader() && each.best.speedup > 0.75 * leader().best.speedup)
        close.push_back(each.best);
    }
    const tuning& usual = *std::ranges::find_if(tunings_, [&](const tuning& each) {
      return each.best.space->toolchain.backend_name == close[0].space->toolchain.backend_name;
    });
    const flag_point carried = usual.best.space->nearest_to(*close[0].space, close[0].point);
    if (&usual != &leader() && !usual.tried.contains(carried))
      close.push_back({usual.best.space, carried});
    if (close.size() == 1 || left_ < 0) return close[0];
    const std::vector<found_point> working = compare(close, close[0].speedup);
    if (working.empty()) return close[0];
    found_point best = *std::ranges::max_element(working, {}, [&](const found_point& each) {
      return each.speedup * (each.space == usual.best.space ? 1 + options_.margin : 1);
    });
    if (best.space != close[0].space) options_.on_step({spent_, best.variant().name, best.speedup});
    return best;
  }

  const tuning& leader() const {
    return *std::ranges::max_element(tunings_, {}, [](auto& each) { return each.best.speedup; });
  }

 private:
  static const found_point* find_in(const std::vector<found_point>& all, const flag_space& space,
                                    const flag_point& point) {
    const auto found = std::ranges::find_if(
        all, [&](const found_point& each) { return each.space == &space && each.point == point; });
    return found != all.end() ? &*found : nullptr;
  }

  round_result run(const std::vector<matrix::variant>& variants, round_purpose purpose) {
    round_result result = round_(variants, purpose);
    spent_ = result.spent_seconds;
    left_ = result.left_seconds;
    return result;
  }

  /// Returns those that work. The first of them has `first_speedup`.
  std::vector<found_point> compare(const std::vector<found_point>& all, double first_speedup) {
    std::vector<matrix::variant> variants;
    variants.reserve(all.size());
    for (const found_point& each : all) variants.push_back(each.variant());
    const round_result result = run(variants, round_purpose::compare);
    std::vector<found_point> working;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const candidate_result& it = result.of[i];
      if (first_fault_.empty()) first_fault_ = it.fault;
      if (!it.gain) continue;
      working.push_back({all[i].space, all[i].point, first_speedup * it.gain->value, it.seconds});
    }
    return working;
  }

  void note_leader() {
    const found_point& best = leader().best;
    if (std::exchange(leader_name_, best.variant().name) != best.variant().name)
      options_.on_step({spent_, leader_name_, best.speedup});
  }

  double free_seconds() const {
    const found_point& best = leader().best;
    return left_ - std::min(builds_to_prune(best.point) * best.seconds,
                            most_pruning_share * options_.budget_seconds);
  }

  /// One that is behind keeps a fair share while it has leads, since one of those can treble it.
  tuning* next_tuning() {
    tuning* next = nullptr;
    double least = INFINITY;
    for (tuning& each : tunings_) {
      const auto builds = static_cast<double>(options_.parallel_builds);
      const bool fits = builds * each.best.seconds < free_seconds();
      const bool is_owed = each.changes.has_own() && &each == &leader() && left_ > 0;
      if (each.is_exhausted || !(fits || is_owed)) continue;
      const double behind = each.best.speedup / leader().best.speedup;
      const double share =
          std::max(std::pow(behind, 6), each.changes.leads_left() > 0 ? 0.6 * behind : 0.03);
      const double turn = (each.spent_seconds + each.best.seconds) / share;
      if (turn < least) next = &each;
      least = std::min(least, turn);
    }
    return next;
  }

  /// The first changes nothing.
  std::vector<flag_change> plan_round(tuning& it) const {
    const flag_space& space = *it.best.space;
    const double room = std::max(it.changes.has_own() ? left_ : free_seconds(), it.best.seconds);
    // There must be time to find out which flags of a winning mixture did it.
    const auto most_options =
        static_cast<std::size_t>(std::clamp(left_ / it.best.seconds / 2, 2.0, 100.0));
    const bool has_pgo = it.best.variant().pgo;
    std::vector<flag_change> changes = {{}};
    for (double planned = 0;;) {
      const bool is_enough =
          planned >= round_share * options_.budget_seconds || changes.size() > most_in_a_round;
      if (is_enough && (changes.size() - 1) % options_.parallel_builds == 0) break;
      const std::optional<flag_change> change = it.changes.next(it.best.point, most_options);
      if (!change) break;
      const flag_point point = space.changed(it.best.point, *change);
      const double seconds =
          it.best.seconds * (space.variant_at(point).pgo && !has_pgo ? cost_of_pgo : 1);
      if (seconds > room || it.tried.contains(point)) continue;
      if (planned + seconds > room) {
        it.changes.put_first(*change);
        break;
      }
      it.tried.insert(point);
      changes.push_back(*change);
      planned += seconds;
    }
    return changes;
  }

  void take_round(tuning& it) {
    const std::vector<flag_change> changes = plan_round(it);
    std::vector<matrix::variant> variants;
    variants.reserve(changes.size());
    for (const flag_change& change : changes)
      variants.push_back(it.best.space->variant_at(it.best.space->changed(it.best.point, change)));
    it.is_exhausted = changes.size() == 1;
    if (it.is_exhausted) return;

    const double before = spent_;
    const round_result result = run(variants, round_purpose::explore);
    it.spent_seconds += spent_ - before;
    // It worked before, so it fails now and then, and nothing can be measured against it.
    it.is_exhausted = !result.of[0].fault.empty();
    if (!it.is_exhausted) follow_up(it, changes, result.of);
    note_leader();
  }

  void follow_up(tuning& it, const std::vector<flag_change>& changes,
                 const std::vector<candidate_result>& results) const {
    const flag_space& space = *it.best.space;
    std::vector<std::size_t> gainers;
    for (std::size_t i = 1; i < changes.size(); ++i) {
      it.changes.learn(changes[i], results[i]);
      if (results[i].gain && results[i].gain->value > 1 + options_.margin) gainers.push_back(i);
      if (!results[i].is_wrong) continue;
      flag_change unfused = space.find({"-ffp-contract=off"}).value_or(flag_change());
      unfused.insert(changes[i].begin(), changes[i].end());
      it.changes.put_first(unfused);
    }
    std::sort(gainers.begin(), gainers.end(), [&](std::size_t a, std::size_t b) {
      return results[a].gain->value > results[b].gain->value;
    });
    const auto winner = std::ranges::find_if(gainers, [&](std::size_t i) {
      return results[i].is_right &&
             results::judge(*results[i].gain, options_.margin) == results::verdict::faster;
    });
    // Gains too small to show one by one may show together.
    flag_change together;
    for (const std::size_t i : gainers) together.insert(changes[i].begin(), changes[i].end());
    if (winner != gainers.end()) {
      const double gain = results[*winner].gain->value;
      it.best = {&space, space.changed(it.best.point, changes[*winner]), it.best.speedup * gain,
                 results[*winner].seconds};
      if (gain > large_gain) it.changes.start_afresh();
      for (const std::size_t i : gainers) {
        if (i != *winner && results[i].gain->value > large_gain) it.changes.put_first(changes[i]);
      }
    }
    if (gainers.size() > 1) it.changes.put_first(together);
  }

  const explore_options& options_;
  const run_round& round_;
  std::list<tuning> tunings_;
  std::string leader_name_;
  std::string first_fault_;
  double spent_ = 0;
  double left_ = 0;
};

}  // namespace

std::vector<flag_point> usual_points(const flag_space& space) {
  std::vector<flag_point> all = {space.plainest(),
                                 space.changed(space.plainest(), {{flag_space::level, 1}})};
  if (space.start() != all.back()) all.push_back(space.start());
  return all;
}

exploration explore(const std::vector<flag_space>& spaces, const explore_options& options,
                    const run_round& round) {
  explorer search(options, round);
  search.open(spaces);
  search.tune();
  const tuning& leader = search.leader();
  return {search.winner(), leader.best.space->own.size() + leader.best.space->leads.size(),
          leader.changes.leads_left()};
}

}  // namespace flagrace::tools
