// What is measured beside a race: phases, layers, frames, and the winner alone.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "matrix/race/confirmation.hpp"
#include "matrix/race/workload_race.hpp"
#include "results/data/names.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {

using results::pass;

void workload_race::run_apart_block(pass purpose) {
  const double start = now_seconds();
  const std::uint64_t suspensions_before = suspensions();
  const std::int64_t number = context_.store.begin_block();
  std::vector<const variant*> order = context_.ok_variants(work_);
  std::shuffle(order.begin(), order.end(), context_.random);
  readings block;
  for (const variant* which : order) {
    results::sample_record label{.purpose = purpose, .block = number};
    attempt(*which, [&] {
      if (purpose == pass::phases) {
        return store(context_.raced.time_phases(work_, *which, options_for(0)), *which, label,
                     block);
      }
      const auto started = context_.raced.start(work_, *which, options_for(0));
      started->time({0, plan_.items, 0});
      for (; label.round < plan_.rounds; ++label.round) {
        store(started->time_layers({0, plan_.items, plan_.lead_in}), *which, label, block);
      }
    });
  }
  if (suspensions() == suspensions_before)
    context_.store.end_block(work_, number, now_seconds() - start);
  ++blocks_apart_[purpose];
}

void workload_race::measure_apart() {
  for (const pass purpose : {pass::phases, pass::layers}) {
    if (purpose == pass::phases ? !work_.has_phases : work_.info.layers.empty()) continue;
    // A few fresh workers suffice for a big model.
    const double end = now_seconds() + 0.5;
    while (blocks_apart_[purpose] < (now_seconds() < end ? 10 : 3)) run_apart_block(purpose);
  }
  if (!work_.info.frame_budget_ns) return;
  for (const variant* which : context_.ok_variants(work_)) {
    if (context_.store.has_frames(work_, *which)) continue;
    attempt(*which, [&] {
      const auto started = context_.raced.start(work_, *which, options_for(0));
      started->time({0, plan_.items, 0});
      results::frames_record frames =
          started->time_frames(std::clamp<std::uint64_t>(work_.info.items, 1000, 100'000));
      frames.workload = work_.info.name;
      frames.timer = work_.info.main_timer;
      frames.variant = which->name;
      if (!frames.real_ns.empty()) context_.store.add_frames(std::move(frames));
    });
  }
}

bool workload_race::confirm(double seconds) {
  const strings names = {rule_.baseline(), rule_.winner()};
  const results::metric clock = results::deciding_metric(work_.info, context_.rules);
  const variant* running = nullptr;

  // Pairs alternate their order, so that a drift favours neither.
  const auto take_pair = [&](int pair) {
    const double start = now_seconds();
    const results::sample_record label{
        .purpose = pass::alone,
        .block = context_.store.begin_block(),
        .layout = pair % context_.rules.layouts,
        .first_item = next_item_ + static_cast<std::uint64_t>(pair) * plan_.items_alone};
    runner_options options = options_for(label.layout);
    if (work_.program && !work_.program->pin.value_or(false)) options.cpu.reset();
    double log_ratio = 0;
    for (const int side : {pair % 2, 1 - pair % 2}) {
      running = &context_.variant_named(names[static_cast<std::size_t>(side)]);
      readings taken;
      store(require_timers(time_alone(*running, options, label.first_item)), *running, label,
            taken);
      for (const results::sample_record& sample : taken) {
        if (sample.timer != deciding_timer_) continue;
        const double log_time = std::log(results::ranked_time(results::timing_of(sample), clock));
        log_ratio += side == 0 ? log_time : -log_time;
      }
    }
    context_.store.end_block(work_, label.block, now_seconds() - start);
    return log_ratio;
  };

  results::confirmation_record found;
  try {
    found = confirm_alone(take_pair, rule_.speedup(names[1]).value_or(results::ratio{}),
                          context_.rules.margin, seconds);
  } catch (const variant_fault& fault) {
    return attempt(*running, [&] { throw variant_fault(fault); });
  }
  found.workload = work_.info.name;
  found.baseline = names[0];
  found.variant = names[1];
  found.method = method_.method;
  context_.store.add_confirmation(found);
  if (found.outcome != results::agreement::contradicted) return true;
  fall_back(
      fmt::format("undisturbed runs contradicted a race in {}", results::name_of(found.method)));
  return false;
}

}  // namespace flagrace::matrix
