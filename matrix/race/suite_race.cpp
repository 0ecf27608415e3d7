#include "matrix/race/suite_race.hpp"

#include <algorithm>

#include "matrix/race/behaviour.hpp"
#include "matrix/race/trial.hpp"
#include "support/system/machine.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {

suite_race::part suite_race::part_of(const std::string& variant, std::vector<workload_race*> races,
                                     int layout) const {
  std::vector<workload> some;
  some.reserve(races.size());
  for (const workload_race* each : races) some.push_back(each->work());
  return {variant, std::move(races),
          context_.raced.suite_run_of(some, context_.variant_named(variant), layout)};
}

strings suite_race::prepare() {
  const workload& first = members_.at(0)->work();
  const std::optional<bool> pin = first.program.value().pin;
  runner_options alone = context_.workers;
  if (!pin.value_or(false)) alone.cpu.reset();
  behaviour_watch watch(shared_folders(context_, first));
  behaviour seen;
  bool can_step = true;
  std::size_t tried = 0;
  std::vector<double> entry_seconds;
  for (const variant& which : context_.variants) {
    std::vector<workload_race*> races = members_;
    std::erase_if(races, [&](const workload_race* each) {
      return !context_.store.is_ok(each->work(), which);
    });
    if (races.empty() || tried++ >= context_.most_in_a_trial) continue;
    try {
      const suite_run run = part_of(which.name, races, 0).run;
      can_step = can_step && !run.result_mark.empty();
      watch.begin();
      timed_program running(run.what, alone);
      watch.follow(running, INFINITY);
      const finished_run ended = running.finish();
      seen.add(watch.end(ended));
      entry_seconds.push_back(1e-9 * ended.lived_ns / static_cast<double>(races.size()));
    } catch (const variant_fault& fault) {
      // The first block meets it again, and records it.
      context_.report.detail(which.name + ": " + fault.what());
    }
  }
  const std::string obstacle =
      can_step ? seen.obstacle_to_company() : "it prints from within its benchmarks";
  if (obstacle.empty()) {
    most_alive_ = most_live_workers(static_cast<std::uint64_t>(seen.peak_bytes), available_bytes(),
                                    raise_open_file_limit() / 2);
  }
  const results::method_record method{
      .method = results::race_method::whole_runs,
      .reason = obstacle.empty() ? "each benchmark is followed at once by its rivals'" : obstacle,
      .is_serial = !seen.is_parallel,
      .is_pinned = pin.value_or(!seen.is_parallel),
      .most_entrants = most_in_a_block};
  strings timers;
  for (workload_race* each : members_) {
    append(timers, each->prepare(method));
    if (!entry_seconds.empty()) each->expect(results::moments_of(entry_seconds).mean);
  }
  return timers;
}

void suite_race::run_together(std::span<part> parts, const runner_options& options) {
  struct under_way {
    part* whose;
    std::unique_ptr<timed_program> running;
  };
  const bool takes_turns = parts.size() > 1;
  // Returns whether it has more to do.
  const auto give_turn = [&](under_way& each) {
    const suite_run& run = each.whose->run;
    try {
      if (!each.running)
        each.running = std::make_unique<timed_program>(run.what, options, takes_turns);
      if (takes_turns && each.running->run_until(run.result_mark)) return true;
      each.whose->results = run.read(each.running->finish());
    } catch (const variant_fault& fault) {
      each.whose->results.assign(each.whose->races.size(), {.fault = fault});
    }
    each.running.reset();
    return false;
  };
  std::vector<under_way> all;
  for (part& each : parts) all.push_back({&each});
  while (!all.empty()) {
    std::shuffle(all.begin(), all.end(), context_.random);
    std::vector<under_way> unfinished;
    for (under_way& each : all) {
      if (give_turn(each)) unfinished.push_back(std::move(each));
    }
    all = std::move(unfinished);
  }
}

void suite_race::advance() {
  const double start = now_seconds();
  const std::uint64_t suspensions_before = suspensions();
  std::vector<workload_race*> open = members_;
  std::erase_if(open, [](const workload_race* each) { return each->is_over(); });
  const runner_options options = open.at(0)->next_options();
  std::map<workload_race*, strings> entrants;
  std::set<std::string> names;
  for (workload_race* each : open) {
    const strings& drawn = entrants[each] = each->draw_entrants();
    names.insert(drawn.begin(), drawn.end());
  }
  // All run the same benchmarks, or rivals would fall out of step.
  std::vector<part> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) parts.push_back(part_of(name, open, options.layout));
  std::shuffle(parts.begin(), parts.end(), context_.random);
  for (std::size_t first = 0; first < parts.size(); first += most_alive_)
    run_together(std::span(parts).subspan(first, std::min(most_alive_, parts.size() - first)),
                 options);
  if (suspensions() != suspensions_before) {
    return context_.store.add_note("",
                                   "the run was suspended; the block that it was in is left out");
  }

  const double seconds = (now_seconds() - start) / static_cast<double>(open.size());
  for (std::size_t at = 0; at < open.size(); ++at) {
    std::map<std::string, run_result> by_variant;
    for (part& each : parts) {
      if (contains(entrants.at(open[at]), each.variant))
        by_variant[each.variant] = std::move(each.results.at(at));
    }
    open[at]->add_block(std::move(by_variant), options.layout, seconds);
  }
}

}  // namespace flagrace::matrix
