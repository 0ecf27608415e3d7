#include "matrix/race/screening.hpp"

#include <cmath>
#include <list>

#include "matrix/race/suite_race.hpp"
#include "results/stats/screening_rule.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {
namespace {

constexpr std::size_t most_screening_blocks = 40;

class screening {
 public:
  screening(race_context& context, const screening_plan& plan,
            const std::function<bool(const std::string&)>& is_right)
      : context_(context),
        plan_(plan),
        is_right_(is_right),
        active_(plan.entrants.begin() + 1, plan.entrants.end()),
        result_{.checked = plan.known_right} {}

  void prepare(const std::vector<workload>& workloads) {
    const double start = now_seconds();
    for (const workload& work : workloads) {
      const auto known = plan_.methods.find(work.info.name);
      if (known == plan_.methods.end() && !plan_.methods.empty()) continue;
      workload_race& added = races_.emplace_back(context_, work);
      if (const auto suite = suite_of(work)) {
        suites_.try_emplace(*suite, context_).first->second.add(added);
      } else {
        added.prepare(known == plan_.methods.end() ? std::nullopt : std::optional(known->second));
      }
    }
    for (auto& entry : suites_) entry.second.prepare();
    const std::size_t tried = std::min(plan_.entrants.size(), context_.most_in_a_trial);
    result_.trial_seconds = (now_seconds() - start) / static_cast<double>(tried);
  }

  screening_result run() {
    const double start = now_seconds();
    double runs = 0;
    double timing_seconds = 0;
    for (std::size_t block = 1; !active_.empty() && block <= most_screening_blocks; ++block) {
      const double before = now_seconds();
      take_block(block);
      timing_seconds += now_seconds() - before;
      runs += static_cast<double>(active_.size() + 1);
      decide();
      if (is_time_up(block, now_seconds() - start)) break;
    }
    result_.block_seconds = timing_seconds / std::max(runs, 1.0);
    finish();
    return result_;
  }

 private:
  bool counts(const workload_race& race) const {
    return race.rule().baseline() == plan_.entrants[0];
  }

  void take_block(std::size_t block) {
    for (workload_race& each : races_) {
      for (;;) {
        each.keep_only(counts(each) ? active_ : strings());
        if (!counts(each) || each.rule().fewest_blocks() >= block) break;
        const auto suite = suite_of(each.work());
        suite ? suites_.at(*suite).advance() : each.advance();
      }
    }
  }

  /// Leaves out those that have failed on a workload where the baseline has not.
  results::screening_estimates estimates(const strings& names) const {
    results::screening_estimates all;
    for (const std::string& name : names) {
      std::vector<results::paired_estimate> parts;
      bool is_ok = true;
      for (const workload_race& each : races_) {
        if (!counts(each)) continue;
        is_ok = is_ok && context_.may_time(each.work(), context_.variant_named(name));
        if (is_ok) parts.push_back(each.rule().paired(name));
      }
      if (is_ok && !parts.empty()) all[name] = results::mean_over_workloads(parts);
    }
    return all;
  }

  bool passes_check(const std::string& name) {
    if (contains(result_.checked, name)) return true;
    if (is_right_(name)) result_.checked.push_back(name);
    return contains(result_.checked, name);
  }

  void decide() {
    results::screening_estimates now = estimates(active_);
    if (!plan_.seeks_leader) {
      active_ = results::still_in_doubt(now, plan_.margin);
      return;
    }
    // A wrong variant is often the fastest, and must not put the right ones out.
    while (!now.empty()) {
      const auto leader = std::max_element(now.begin(), now.end(), [](auto& a, auto& b) {
        return a.second.log_ratio < b.second.log_ratio;
      });
      const auto& [name, estimate] = *leader;
      is_promising_ = estimate.log_ratio > std::log1p(plan_.margin) + estimate.standard_error;
      const bool is_worth_a_check = estimate.log_ratio > std::log(1.2) ||
                                    results::judge(results::screened_gain(estimate),
                                                   plan_.margin) == results::verdict::faster;
      if (!is_worth_a_check || passes_check(name)) break;
      now.erase(leader);
    }
    active_ = results::still_contending(now, plan_.margin);
  }

  bool is_time_up(std::size_t block, double seconds) const {
    const bool needs_bounds = is_promising_ || !plan_.seeks_leader;
    if (block < (needs_bounds ? 5 : 2)) return false;
    return seconds > plan_.seconds * (is_promising_ ? 3 : 1);
  }

  void finish() {
    for (const auto& [name, estimate] : estimates(plan_.entrants)) {
      const results::ratio gain = results::screened_gain(estimate);
      const bool may_be_taken =
          !plan_.seeks_leader && results::judge(gain, plan_.margin) != results::verdict::slower;
      if (estimate.blocks > 0 && (!may_be_taken || passes_check(name))) result_.gains[name] = gain;
    }
    for (const workload_race& each : races_) {
      if (counts(each)) result_.methods[each.work().info.name] = each.method();
    }
  }

  race_context& context_;
  const screening_plan& plan_;
  const std::function<bool(const std::string&)>& is_right_;
  std::list<workload_race> races_;
  std::map<std::size_t, suite_race> suites_;
  /// Beside the baseline.
  strings active_;
  bool is_promising_ = false;
  screening_result result_;
};

}  // namespace

screening_result screen_workloads(race_context& context, const std::vector<workload>& workloads,
                                  const screening_plan& plan,
                                  const std::function<bool(const std::string&)>& is_right) {
  // A screening may be rough. Whatever it finds is raced again, after a trial of every variant.
  context.most_in_a_trial = 2;
  screening race(context, plan, is_right);
  race.prepare(workloads);
  return race.run();
}

}  // namespace flagrace::matrix
