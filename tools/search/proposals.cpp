#include "tools/search/proposals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace flagrace::tools {
namespace {

/// A choice that has fallen below this promise is no longer tried.
constexpr double least_promise = 1e-7;

/// From 0.3 for a group of which the profile shows no sign, to 2 for one that it points to.
double aim_of(const flag_group& group, const profile_signs& signs) {
  if (signs.empty() || group.signs.empty()) return 1;
  double share = 0;
  for (const auto& sign : signs) {
    const auto fits = [&](const std::string& part) { return contains(sign.first, part); };
    if (std::ranges::any_of(group.signs, fits)) share += sign.second;
  }
  return std::min(0.3 + 8 * share, 1 + std::min(share, 1.0));
}

/// A position, with a chance in proportion to its weight. Some weight is above zero.
std::size_t draw(const std::vector<double>& weights, std::mt19937_64& random) {
  return std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random);
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

proposals::proposals(const flag_space& space, const profile_signs& signs, std::uint64_t seed)
    : space_(space),
      queue_(space.own.begin(), space.own.end()),
      own_left_(space.own.size()),
      random_(seed) {
  for (const flag_group& group : space.groups) aims_.push_back(aim_of(group, signs));
  for (const flag_option& option : space.options) promise_.emplace_back(option.choices.size(), 1);

  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t i = 0; i < space.leads.size(); ++i) {
    const double aim = aims_[space.options[space.leads[i].begin()->first].group];
    order.emplace_back(static_cast<double>(i + 3) / (aim * aim), i);
  }
  std::sort(order.begin(), order.end());
  for (const auto& entry : order) queue_.push_back(space.leads[entry.second]);
}

std::optional<flag_change> proposals::next(const flag_point& best, std::size_t most_options) {
  std::deque<flag_change>& waiting = follow_ups_.empty() ? queue_ : follow_ups_;
  // The options of a switch that has paid are as likely to as the later leads.
  const bool has_paid = std::ranges::any_of(space_.groups, [&](const flag_group& group) {
    return group.has_switch && best[group.first] > 0;
  });
  if (waiting.empty() ||
      (follow_ups_.empty() && own_left_ == 0 && has_paid && random_() % 2 == 0)) {
    if (const flag_change drawn = mixture(best, most_options); !drawn.empty()) return drawn;
    if (waiting.empty()) return std::nullopt;
  }
  if (follow_ups_.empty() && own_left_ > 0) --own_left_;
  const flag_change first = waiting.front();
  waiting.pop_front();
  return first;
}

double proposals::weight_of(std::size_t option, const flag_point& best) const {
  double promise = 0;
  for (std::size_t choice = 1; choice < promise_[option].size(); ++choice) {
    if (choice != best[option]) promise = std::max(promise, promise_[option][choice]);
  }
  if (promise < least_promise) return 0;
  const flag_group& group = space_.group_of(option);
  // A switch that has paid is the best sign that its options will.
  const double switched = !group.has_switch ? 1 : best[group.first] > 0 ? 12 : 0.7;
  return promise * group.weight * aims_[space_.options[option].group] * switched;
}

flag_change proposals::mixture(const flag_point& best, std::size_t most_options) {
  std::vector<double> weights;
  weights.reserve(best.size());
  for (std::size_t option = 0; option < best.size(); ++option)
    weights.push_back(weight_of(option, best));
  if (sum_of(weights) == 0) return {};

  // Most options do nothing to a given program, so many can be tried in one build. Those that
  // change much stay within their group, or they would hide all others' effects.
  const auto changes_much = [&](std::size_t option) {
    return space_.group_of(option).is_alone || space_.group_of(option).has_switch;
  };
  std::size_t option = draw(weights, random_);
  const bool stays_in_group = changes_much(option) || random_() % 2 == 0;
  for (std::size_t other = 0; other < weights.size(); ++other) {
    const bool is_kin = space_.options[other].group == space_.options[option].group;
    if (stays_in_group ? !is_kin : changes_much(other)) weights[other] = 0;
  }
  const auto open = weights.size() - static_cast<std::size_t>(std::ranges::count(weights, 0));
  const std::size_t size = changes_much(option) ? 1 + random_() % 2
                           : stays_in_group     ? 2 + random_() % (open / 2 + 1)
                                                : 6 + random_() % 8;
  flag_change change;
  for (;;) {
    std::vector<double> choices = promise_[option];
    choices[0] = choices[best[option]] = 0;
    const std::size_t choice = change[option] = draw(choices, random_);
    promise_[option][choice] *= 0.7;
    weights[option] = 0;
    if (change.size() >= std::min(size, most_options) || sum_of(weights) == 0) return change;
    option = draw(weights, random_);
  }
}

void proposals::learn(const flag_change& change, const candidate_result& result) {
  const double gain = result.gain ? result.gain->value : 0;
  const bool did_harm = !result.fault.empty() || (result.gain && gain < 0.95);
  // In a large mixture that did harm, most choices are innocent, and had no chance to show a gain.
  const double factor = !result.fault.empty() && change.size() == 1 ? 0
                        : result.is_same_code                       ? 0.1
                        : gain > 1.02                               ? 1.4
                        : did_harm ? (change.size() > 2 ? 0.6 : 0.1)
                                   : 0.3;
  for (const auto& [option, choice] : change) promise_[option][choice] *= factor;
}

void proposals::start_afresh() {
  for (std::vector<double>& choices : promise_) {
    for (double& promise : choices) promise = std::sqrt(promise);
  }
}

}  // namespace flagrace::tools
