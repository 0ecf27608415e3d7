#include "tools/search/climb.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "results/print/document/numbers.hpp"

namespace flagrace::tools {
namespace {

using results::verdict;

bool is(verdict wanted, const std::optional<candidate_result>& result, double margin) {
  return result && result->gain && results::judge(*result->gain, margin) == wanted;
}

std::size_t changed_axis(const flag_point& a, const flag_point& b) {
  return static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin()).first - a.begin());
}

std::string describe(const flag_space& space, const flag_point& from, const flag_point& to,
                     const candidate_result& result) {
  const std::string& instead = space.choice(to, changed_axis(from, to));
  const std::string change = instead.empty() ? "without it" : "with " + instead;
  if (!result.gain) return fmt::format("{}, {}", change, result.reason);
  if (result.is_same_code) return change + ", the code is identical";
  return fmt::format("{}, {} ({}) the speed", change, results::ratio_text(*result.gain),
                     results::interval_text(*result.gain));
}

}  // namespace

flag_point climb(const flag_space& space, double margin, const race_points& race) {
  flag_point best = space.start();
  std::set<flag_point> visited = {best};
  std::vector<flag_point> leads;
  for (;;) {
    std::vector<flag_point> points = {best};
    for (const auto& group :
         {leads, space.neighbours(best), std::vector<flag_point>(1, space.plainest())}) {
      for (const flag_point& point : group) {
        if (!visited.contains(point) && std::count(points.begin(), points.end(), point) == 0)
          points.push_back(point);
      }
    }
    const auto results = race(points);
    std::vector<std::size_t> winners;
    for (std::size_t i = 1; i < results.size(); ++i) {
      if (results[i]) visited.insert(points[i]);
      // Where the start itself is wrong or fails, anything that works is a step up.
      const bool is_rescue = !results[0]->gain && results[i] && results[i]->gain;
      if (is_rescue || is(verdict::faster, results[i], margin)) winners.push_back(i);
    }
    if (winners.empty()) return best;
    std::sort(winners.begin(), winners.end(), [&](std::size_t a, std::size_t b) {
      return results[a]->gain->value > results[b]->gain->value;
    });

    // Next, the runners-up on top of the winner: all at once, then each alone.
    const flag_point before = std::exchange(best, points[winners[0]]);
    leads = {best};
    std::reverse(winners.begin(), winners.end());
    for (const std::size_t winner : winners) {
      const std::size_t axis = changed_axis(before, points[winner]);
      if (best[axis] != before[axis]) continue;
      flag_point alone = best;
      alone[axis] = leads[0][axis] = points[winner][axis];
      leads.insert(leads.begin() + 1, alone);
    }
  }
}

pruned_point prune(const flag_space& space, flag_point point, double margin,
                   const race_points& race) {
  pruned_point pruned;
  std::map<std::size_t, std::string> kept;
  for (;;) {
    std::vector<flag_point> points = {point};
    // A flag that was shown to pay is not put on trial again.
    for (const flag_point& plainer : space.simplifications(point)) {
      if (!kept.contains(changed_axis(point, plainer))) points.push_back(plainer);
    }
    const auto results = points.size() > 1 ? race(points) : decltype(race(points))();
    std::optional<std::size_t> dropped;
    std::map<std::size_t, std::string> paying;
    std::set<std::size_t> doubtful;
    for (std::size_t i = 1; i < results.size() && results[i]; ++i) {
      const std::size_t axis = changed_axis(point, points[i]);
      // On a noisy machine, a loss too large for a lucky layout counts even if it is not certain.
      constexpr double large_loss = 0.9;
      if (!results[i]->gain || is(verdict::slower, results[i], margin) ||
          results[i]->gain->value < std::min(large_loss, 1 / (1 + margin))) {
        paying[axis] = describe(space, point, points[i], *results[i]);
      } else {
        doubtful.insert(axis);
        dropped = dropped.value_or(i);
      }
    }
    for (const auto& [axis, reason] : paying) {
      if (!doubtful.contains(axis)) kept[axis] = reason;
    }
    if (!dropped) break;
    const std::size_t axis = changed_axis(point, points[*dropped]);
    pruned.reasons.push_back(
        fmt::format("dropped {}: {}", space.choice(point, axis),
                    describe(space, point, points[*dropped], *results[*dropped])));
    point = points[*dropped];
  }
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (point[axis] == 0) continue;
    pruned.reasons.push_back(
        fmt::format("kept {}: {}", space.choice(point, axis),
                    kept.contains(axis) ? kept[axis] : "there was no time to test it"));
  }
  pruned.point = std::move(point);
  return pruned;
}

}  // namespace flagrace::tools
