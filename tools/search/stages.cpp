#include "tools/search/stages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/print/document/numbers.hpp"
#include "results/stats/stopping_rule.hpp"
#include "support/system/machine.hpp"
#include "support/system/signals.hpp"
#include "tools/profile/profile.hpp"
#include "tools/search/signs.hpp"

namespace flagrace::tools {
namespace {

/// Of the budget: for the last race, for one screening, for a profile, and for a slow compiler.
constexpr double last_race_share = 0.15;
constexpr double screening_share = 1.0 / 80;
constexpr double profile_share = 0.05;
constexpr double slow_build_share = 0.1;
constexpr double tolerated_overrun = 1.2;
constexpr double finalists_count = 4;

}  // namespace

search_stages::search_stages(const matrix::matrix_spec& spec, const matrix::run_options& options,
                             matrix::variant baseline, const results::limits& allowed, double began,
                             progress& report)
    : spec_(spec),
      options_(options),
      baseline_(std::move(baseline)),
      report_(report),
      began_(began),
      setting_{.allowed = allowed} {}

void search_stages::open(const fs::path& folder, double budget_seconds) {
  folder_ = folder / "stages";
  budget_seconds_ = budget_seconds;
  earlier_seconds_ = parse_number(read_start(folder_ / "seconds")).value_or(0);
}

double search_stages::spent_seconds() const { return earlier_seconds_ + now_seconds() - began_; }

fs::path search_stages::folder_of(int number) const {
  return folder_ / fmt::format("{:02}", number);
}

void search_stages::announce(double least_seconds, const std::string& cause) {
  if (has_announced_ || least_seconds <= tolerated_overrun * budget_seconds_) return;
  has_announced_ = true;
  report_.warn(fmt::format("{}, so the search will take about {} and not {}", cause,
                           duration_text(least_seconds), duration_text(budget_seconds_)));
}

double search_stages::least_race_seconds(int blocks) const {
  // The confirmation takes about this many runs of each.
  constexpr double other_runs = 3;
  return finalists_count *
         ((blocks + other_runs) * block_seconds_ + trial_seconds_ + check_seconds_);
}

stored_round search_stages::carry_out(const std::vector<matrix::variant>& variants,
                                      round_purpose purpose) {
  matrix::run_options options = options_;
  options.out = folder_of(count_);
  options.resume = false;
  setting_.purpose = purpose;
  matrix::screening_plan& plan = setting_.plan;
  plan.seeks_leader = purpose != round_purpose::prune;
  plan.margin = options_.rules.margin * (plan.seeks_leader ? 1 : 2);
  plan.seconds = screening_share * budget_seconds_;
  plan.timeout_seconds = options_.timeout_seconds;
  // A flag can make the compiler, or the program, run all but for ever.
  if (purpose == round_purpose::explore) {
    options.build.step_seconds =
        std::max(4 * build_seconds_[variants[0].name] + 2, slow_build_share * budget_seconds_);
    const double usual = block_seconds_ > 0 ? block_seconds_ : check_seconds_;
    plan.timeout_seconds = std::min(plan.timeout_seconds, 3 + 20 * usual);
  }
  fs::remove_all(options.out);
  stage_.reset();
  stage_ = std::make_unique<matrix::run>(spec_.narrowed_to(baseline_, variants), options, silent_);
  return screen_round(*stage_, variants, setting_);
}

void search_stages::remember(const stored_round& round) {
  // Later rounds time faster variants than the last race does.
  if (block_seconds_ == 0) {
    block_seconds_ = round.block_seconds;
    trial_seconds_ = round.trial_seconds;
  }
  if (check_seconds_ == 0) check_seconds_ = round.check_seconds;
  for (std::size_t i = 0; i < round.builds.size(); ++i) {
    const auto& [name, code, seconds] = round.builds[i];
    const candidate_result& it = round.result.of[i];
    build_seconds_[name] = seconds;
    if (!code.empty()) setting_.timed_code.insert(code);
    if (it.is_right) setting_.right_code.insert(code);
    if (!it.fault.empty()) info_.rejected[name] = it.fault;
    report_.detail(fmt::format("round {}: {}: {}", count_, name,
                               it.is_same_code    ? "identical code"
                               : it.gain          ? results::gain_text(*it.gain)
                               : it.fault.empty() ? "timed before"
                                                  : it.fault));
  }
}

round_result search_stages::round(const std::vector<matrix::variant>& variants,
                                  round_purpose purpose) {
  const fs::path file = folder_of(++count_).string() + ".json";
  std::optional<stored_round> round = is_replaying_ ? read_round(file) : std::nullopt;
  is_replaying_ = round && std::ranges::equal(round->builds, variants,
                                              [](auto& a, auto& b) { return a.name == b.name; });
  stored_round done = is_replaying_ ? round.value() : carry_out(variants, purpose);
  remember(done);
  if (!is_replaying_) {
    const double last_race = least_race_seconds(results::minimum_blocks);
    done.result.spent_seconds = spent_seconds();
    done.result.left_seconds =
        budget_seconds_ - spent_seconds() - std::max(last_race, last_race_share * budget_seconds_);
    write_file(folder_ / "seconds", fmt::format("{}\n", spent_seconds()));
    store_round(file, done);
    announce(spent_seconds() + last_race,
             count_ > 1
                 ? "building has taken longer than expected"
                 : "timing a variant once takes " + results::time_text(1e9 * block_seconds_));
  }
  left_seconds_ = done.result.left_seconds;
  report_.update(spent_seconds(), status_);
  return done.result;
}

profile_signs search_stages::look_at(const matrix::variant& which) {
  const fs::path file = folder_ / "signs.json";
  if (const auto stored = read_signs(file)) return *stored;
  profile_signs signs;
  constexpr std::size_t most_profiled = 4;
  strings workloads;
  for (const auto& entry : setting_.plan.methods) workloads.push_back(entry.first);
  workloads.resize(std::min(workloads.size(), most_profiled));
  const double seconds =
      build_seconds_[which.name] + 2 * block_seconds_ + 1.5 * static_cast<double>(workloads.size());
  const bool is_built =
      stage_ && std::ranges::count(stage_->variants(), which.name, &matrix::variant::name) > 0;
  if (is_built && seconds < profile_share * budget_seconds_ && find_program("perf")) {
    signs = signs_in(profile_variant(*stage_, which.name, workloads, options_.build,
                                     {"fp", 0.25, {.timeout_seconds = options_.timeout_seconds}}));
  }
  if (signs.empty()) report_.detail("no profile guides the search");
  store_signs(file, signs);
  return signs;
}

int search_stages::affordable_layouts(const std::vector<matrix::variant>& finalists) const {
  if (spec_.kind.builds_itself) return 1;
  const auto jobs = static_cast<double>(
      options_.build.jobs > 0 ? static_cast<std::size_t>(options_.build.jobs) : usable_cpu_count());
  // In one layout, luck passes for a gain of a few percent, so ten may take all the time left.
  for (const auto& [layouts, share] : {std::pair(20, 0.7), std::pair(10, 1.0)}) {
    double all = 0;
    double longest = 0;
    for (const matrix::variant& each : finalists) {
      const double build = build_seconds_.contains(each.name) ? build_seconds_.at(each.name) : 0;
      // With link-time optimisation, every link is most of a build.
      const double link = contains(each.name, "-flto") ? 0.7 * build : 0.04 + 0.02 * build;
      all += build + layouts * link;
      longest = std::max(longest, build);
    }
    const double seconds = std::max(all / jobs, longest) + least_race_seconds(layouts);
    if (seconds < share * (budget_seconds_ - spent_seconds())) return layouts;
  }
  return 1;
}

fs::path search_stages::last_race(const std::vector<matrix::variant>& finalists) {
  matrix::run_options options = options_;
  options.out = folder_of(++count_);
  options.resume = true;
  options.build.layouts = affordable_layouts(finalists);
  if (is_replaying_ && results::is_run_folder(options.out)) {
    const results::measurements before = results::load_run(options.out);
    if (!before.is_partial && !options_.budget_seconds) return options.out;
    options.build.layouts = before.info.rules.layouts;
  } else {
    fs::remove_all(options.out);
  }
  stage_.reset();
  report_.say("the last race, on fresh samples");
  matrix::run stage(spec_.narrowed_to(baseline_, finalists), options, report_);
  stage.build();
  stage.check();
  // The trial comes before the race's own clock starts.
  const double trial = stage.store().earlier_seconds() > 0 ? 0 : finalists_count * trial_seconds_;
  stage.race(std::max(budget_seconds_ - spent_seconds() - trial, 0.05 * budget_seconds_));
  write_file(folder_ / "seconds", fmt::format("{}\n", spent_seconds()));
  return options.out;
}

results::search_info search_stages::info() const {
  results::search_info info = info_;
  info.built = static_cast<int>(build_seconds_.size());
  info.timed = static_cast<int>(setting_.timed_code.size());
  info.seconds = spent_seconds();
  return info;
}

}  // namespace flagrace::tools
