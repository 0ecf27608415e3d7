#include "matrix/race/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <list>

#include "matrix/race/suite_race.hpp"
#include "support/error.hpp"
#include "support/quantity.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// Time spent measuring: that of the stored blocks, and ours less any that we spent suspended.
class spent_time {
 public:
  explicit spent_time(double earlier_seconds) : seconds_(earlier_seconds) {}

  template <class Action>
  void count(Action action) {
    const double start = now_seconds();
    const std::uint64_t suspensions_before = suspensions();
    action();
    if (suspensions() == suspensions_before) seconds_ += now_seconds() - start;
  }

  double seconds() const { return seconds_; }

 private:
  double seconds_;
};

using suite_map = std::map<std::size_t, suite_race>;

/// Those short of their minimum go first, so that the budget is exceeded only if it must be.
workload_race* next_to_run(std::list<workload_race>& races) {
  const auto rank = [](const workload_race& each) {
    return std::tuple(each.is_over(), each.has_minimum(), each.seconds());
  };
  const auto next = std::min_element(
      races.begin(), races.end(),
      [&](const workload_race& a, const workload_race& b) { return rank(a) < rank(b); });
  return next == races.end() || next->is_over() ? nullptr : &*next;
}

/// Of the budget, or of the time that the minimum of blocks took if that is more.
constexpr double confirming_share = 0.25;

template <class Part>
double sum_over(const std::list<workload_race>& races, Part part) {
  double sum = 0;
  for (const workload_race& each : races) sum += std::invoke(part, each);
  return sum;
}

/// If no race is decided early. Gains count once they have been seen.
double seconds_left(const std::list<workload_race>& races, double budget_seconds,
                    double spent_seconds) {
  const double racing = sum_over(races, &workload_race::seconds_to_minimum);
  const double confirming = sum_over(races, [](const workload_race& each) {
    return each.rule().has_seen_gain() ? each.seconds_to_confirm() : 0;
  });
  return std::max(racing + confirming, budget_seconds - spent_seconds);
}

void announce_overrun(race_context& context, const std::list<workload_race>& races,
                      double budget_left_seconds) {
  const double racing = sum_over(races, &workload_race::seconds_to_minimum);
  if (!context.is_users_budget || racing < std::max(budget_left_seconds, 10.0)) return;
  const double confirming = sum_over(races, &workload_race::seconds_to_confirm);
  context.report.say(fmt::format(
      "the blocks that a verdict needs will take about {}, which is more than the budget{}; "
      "--workload and --variant race fewer",
      duration_text(racing),
      confirming > 0 ? fmt::format(", and about {} more if every workload has a gain to confirm",
                                   duration_text(std::max(confirming, confirming_share * racing)))
                     : ""));
}

void race_until_decided(race_context& context, std::list<workload_race>& races, suite_map& suites,
                        double budget_seconds, spent_time& spent) {
  while (workload_race* next = next_to_run(races)) {
    // Only a checkpoint may bring the end forward: the intervals have paid for what it saw.
    const bool has_gain = std::any_of(races.begin(), races.end(), [](const workload_race& each) {
      return each.rule().has_seen_gain() && each.is_confirmable();
    });
    if (next->has_minimum() &&
        spent.seconds() >= budget_seconds * (has_gain ? 1 - confirming_share : 1))
      break;
    if (spent.seconds() >= budget_seconds && context.is_users_budget) {
      context.store.add_note(
          "", fmt::format("the budget of {:g} s was exceeded, because a verdict needs at least {} "
                          "blocks of every variant",
                          budget_seconds,
                          std::max(results::minimum_blocks,
                                   static_cast<std::size_t>(context.rules.layouts))));
    }
    const auto suite = suite_of(next->work());
    spent.count([&] { suite ? suites.at(*suite).advance() : next->advance(); });
    const results::stopping_rule& rule = next->rule();
    context.report.update(spent.seconds(),
                          fmt::format("{}: block {}, {} variants still in", next->work().info.name,
                                      rule.blocks(), rule.active().size()),
                          [&] { return seconds_left(races, budget_seconds, spent.seconds()); });
  }
}

/// Returns whether any race goes on.
bool go_on_for_gate(race_context& context, std::list<workload_race>& races) {
  const strings unsettled = context.unsettled();
  for (workload_race& each : races) {
    if (contains(unsettled, each.work().info.name)) each.go_on();
  }
  return context.rules.fail_if_slower && next_to_run(races) != nullptr;
}

/// Returns whether every race stands as it was.
bool confirm_gains(race_context& context, std::list<workload_race>& races, double budget_seconds,
                   spent_time& spent) {
  std::vector<workload_race*> gains;
  for (workload_race& each : races) {
    if (each.needs_confirmation()) gains.push_back(&each);
  }
  const double end = spent.seconds() + confirming_share * std::max(budget_seconds, spent.seconds());
  bool do_all_stand = true;
  for (std::size_t i = 0; i < gains.size(); ++i) {
    context.report.update(spent.seconds(), gains[i]->work().info.name + ": the winner alone", [&] {
      double least = 0;
      for (std::size_t later = i; later < gains.size(); ++later)
        least += gains[later]->seconds_to_confirm();
      return std::max(least, end - spent.seconds()) +
             sum_over(races, &workload_race::seconds_to_minimum);
    });
    const double seconds = (end - spent.seconds()) / static_cast<double>(gains.size() - i);
    spent.count([&] { do_all_stand = gains[i]->confirm(seconds) && do_all_stand; });
  }
  return do_all_stand;
}

}  // namespace

void race_workloads(race_context& context, const std::vector<workload>& workloads,
                    double budget_seconds) {
  spent_time spent(context.store.earlier_seconds());
  std::list<workload_race> races;
  suite_map suites;
  strings timers;
  const double start = now_seconds();
  const bool has_trials = !workloads.empty() && workloads[0].program;
  if (has_trials)
    context.report.begin("trying", static_cast<double>(workloads.size()), " workloads");
  for (const workload& work : workloads) {
    workload_race& added = races.emplace_back(context, work);
    if (const auto suite = suite_of(work)) {
      suites.try_emplace(*suite, context).first->second.add(added);
    } else if (has_trials) {
      // As the check is, a trial is outside the budget.
      append(timers, added.prepare());
      const auto tried = static_cast<double>(races.size());
      context.report.update(tried, "the race included", [&] {
        const double scale = static_cast<double>(workloads.size()) / tried;
        return (now_seconds() - start) * (scale - 1) +
               std::max(scale * sum_over(races, &workload_race::seconds_to_minimum),
                        budget_seconds - spent.seconds());
      });
    } else {
      spent.count([&] { append(timers, added.prepare()); });
    }
  }
  for (auto& entry : suites) append(timers, entry.second.prepare());
  if (has_trials) context.report.end("tried how each workload can be raced");
  announce_overrun(context, races, budget_seconds - spent.seconds());
  context.report.begin("racing", 0, " s");
  const std::string& timer = context.rules.timer;
  if (!timer.empty() && !timers.empty() && !contains(timers, timer)) {
    throw input_error(fmt::format("--timer: no workload races a timer \"{}\"", timer),
                      suggest(timer, timers));
  }
  for (workload_race& each : races) {
    spent.count([&] { each.measure_apart(); });
    context.report.update(spent.seconds(), each.work().info.name,
                          [&] { return seconds_left(races, budget_seconds, spent.seconds()); });
  }

  do race_until_decided(context, races, suites, budget_seconds, spent);
  while ((spent.seconds() < budget_seconds && go_on_for_gate(context, races)) ||
         !confirm_gains(context, races, budget_seconds, spent));

  std::size_t blocks = 0;
  for (const workload_race& each : races) {
    blocks += each.rule().blocks();
    if (each.preempted_share() < 0.05) continue;
    context.store.add_note(each.work().info.name,
                           fmt::format("other programs held the CPU for {:.0f}% of the real time; "
                                       "the times include that, and the speedups leave it out "
                                       "(--metric cpu judges by CPU time alone)",
                                       100 * each.preempted_share()));
  }
  context.report.end(fmt::format("raced {} blocks", blocks));
}

}  // namespace flagrace::matrix
