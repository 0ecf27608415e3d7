#include "tools/explain/inquiry.hpp"

#include <algorithm>
#include <cmath>

namespace flagrace::tools {

inquiry::inquiry(std::vector<suspect> suspects, trial run)
    : suspects_(std::move(suspects)), run_(std::move(run)) {}

effect inquiry::outcome(const suspect_set& on, bool is_rest_on) {
  const std::pair key(on, is_rest_on);
  if (!known_.contains(key)) known_.emplace(key, run_(on, is_rest_on));
  return known_.at(key);
}

suspect_set inquiry::all_but(const suspect_set& some) const {
  suspect_set others;
  for (std::size_t at = 0; at < suspects_.size(); ++at) {
    if (!some.contains(at)) others.insert(at);
  }
  return others;
}

suspect_set inquiry::only(suspect_set some) const {
  for (std::size_t at = 0; at < suspects_.size(); ++at) {
    if (some.contains(at)) some.insert(suspects_[at].needs.begin(), suspects_[at].needs.end());
    if (suspects_[at].is_default) some.insert(at);
  }
  return some;
}

/// Halves the range by weight, in the hope that one is enough. What it returns may be untried.
std::size_t inquiry::likeliest(std::vector<std::size_t> range, const condition& is_enough) const {
  while (range.size() > 1) {
    double excess = 0;
    for (const std::size_t at : range) excess -= suspects_[at].weight;
    auto middle = range.begin();
    do {
      excess += 2 * suspects_[*middle++].weight;
    } while (middle + 1 != range.end() &&
             std::abs(excess + 2 * suspects_[*middle].weight) < std::abs(excess));
    if (is_enough({range.begin(), middle})) {
      range.erase(middle, range.end());
    } else {
      range.erase(range.begin(), middle);
    }
  }
  return range[0];
}

suspect_set inquiry::least_subset(const suspect_set& candidates, const condition& is_enough) const {
  std::vector<std::size_t> rest(candidates.begin(), candidates.end());
  if (rest.empty()) return {};
  if (suspect_set one = {likeliest(rest, is_enough)}; is_enough(one)) return one;
  if (!is_enough(candidates)) return {};

  // The shortest start of the list that is enough ends with one that is needed.
  suspect_set found;
  do {
    std::ptrdiff_t too_few = 0;
    auto enough = static_cast<std::ptrdiff_t>(rest.size());
    while (enough - too_few > 1) {
      const std::ptrdiff_t middle = (too_few + enough) / 2;
      suspect_set tried = found;
      tried.insert(rest.begin(), rest.begin() + middle);
      (is_enough(tried) ? enough : too_few) = middle;
    }
    rest.resize(static_cast<std::size_t>(enough));
    found.insert(rest.back());
    rest.pop_back();
  } while (!is_enough(found));
  return found;
}

suspect_set inquiry::culprits() {
  return least_subset(all_but({}), [&](const suspect_set& off) {
    return outcome(all_but(off), true) == effect::gone;
  });
}

suspect_set inquiry::with_accomplices(const suspect_set& culprits) {
  suspect_set all;
  for (const std::size_t culprit : culprits) {
    const condition shows = [&](suspect_set others) {
      others.insert(culprit);
      return outcome(only(std::move(others)), false) == effect::shown;
    };
    suspect_set group;
    if (!shows({})) {
      const suspect_set others = all_but(only(culprits));
      if (!shows(others)) return {};
      const auto usual = std::ranges::find_if(
          others, [&](std::size_t at) { return suspects_[at].is_usual_accomplice && shows({at}); });
      group = usual != others.end() ? suspect_set{*usual} : least_subset(others, shows);
    }
    group.insert(culprit);
    for (const std::size_t at : group)
      all.insert(suspects_[at].needs.begin(), suspects_[at].needs.end());
    all.merge(group);
  }
  return all;
}

}  // namespace flagrace::tools
