#include "matrix/race/workload_race.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "matrix/race/trial.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "results/data/names.hpp"
#include "support/system/machine.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::pass;
using results::race_method;

/// A CUDA context takes far longer to start than a block lasts.
constexpr int blocks_per_gpu_worker = 4;

strings ok_names(const race_context& context, const workload& work) {
  strings names;
  for (const variant* each : context.ok_variants(work)) names.push_back(each->name);
  return names;
}

}  // namespace

workload_race::workload_race(race_context& context, workload work)
    : context_(context),
      work_(std::move(work)),
      rule_(ok_names(context, work_), work_.info, context.rules) {
  const std::uint64_t granules = work_.info.items / work_.granule;
  next_item_ = work_.granule *
               static_cast<std::uint64_t>(context.start_share * static_cast<double>(granules));
  block_seconds_ = context.store.earlier_seconds(work_);
  for (const readings& block : context.store.take_earlier_blocks(work_)) {
    count_block(block);
    for (const results::sample_record& sample : block) {
      if (sample.purpose == pass::race && sample.round == 0 &&
          sample.timer == work_.info.main_timer)
        ++entries_;
      const bool is_new = sample.purpose == pass::race && !contains(earlier_timers_, sample.timer);
      if (is_new) earlier_timers_.push_back(sample.timer);
    }
  }
}

void workload_race::count_block(const readings& block) {
  if (block.empty()) return;
  if (block.front().purpose != pass::race) {
    ++blocks_apart_[block.front().purpose];
    return;
  }
  rule_.add_block(block);
  layouts_.insert(block.back().layout);
  next_layout_ = (block.back().layout + 1) % context_.rules.layouts;
  next_item_ = block.back().first_item + block.back().items;
}

runner_options workload_race::options_for(int layout) const {
  runner_options options = context_.workers;
  options.layout = layout;
  if (!method_.is_pinned) options.cpu.reset();
  return options;
}

double workload_race::seconds_to_minimum() const {
  const auto lacking = rule_.entries_to_minimum(static_cast<std::size_t>(method_.most_entrants));
  return static_cast<double>(lacking) *
         (entries_ > 0 ? block_seconds_ / entries_ : expected_entry_seconds_);
}

void workload_race::fit_to_gpu(double worker_bytes) {
  const std::size_t fitting = most_gpu_workers(worker_bytes, find_gpu().memory_bytes);
  const auto on_gpu = std::ranges::count_if(context_.ok_variants(work_), &variant::is_gpu);
  if (static_cast<std::size_t>(on_gpu) <= std::max<std::size_t>(fitting, 1)) return;
  method_.most_entrants = std::min(method_.most_entrants, std::max(static_cast<int>(fitting), 2));
  if (fitting >= 2) return;
  method_.method = race_method::whole_runs;
  method_.reason = "no two variants fit into the GPU's memory together";
  method_.rounds = 1;
}

strings workload_race::size_slices() {
  std::vector<double> item_seconds;
  std::uint64_t worker_bytes = 0;
  double gpu_bytes = 0;
  double start_seconds = 0;
  strings timers;
  for (const variant* which : context_.ok_variants(work_)) {
    attempt(*which, [&] {
      const double start = now_seconds();
      const auto started = context_.raced.start(work_, *which, options_for(0));
      start_seconds += (now_seconds() - start) / (which->is_gpu() ? blocks_per_gpu_worker : 1);
      // A GPU's first slice starts NVML and loads kernels, which would pass for very slow items.
      if (which->is_gpu()) started->time({.items = work_.granule});
      readings last;
      item_seconds.push_back(estimate_item_seconds(*started, work_, last));
      worker_bytes = std::max(worker_bytes, started->resident_bytes());
      if (which->is_gpu()) gpu_bytes = std::max(gpu_bytes, started->gpu_bytes());
      for (const results::sample_record& each : last) {
        if (!each.timer.empty()) timers.push_back(each.timer);
      }
    });
  }
  if (item_seconds.empty()) return {};
  plan_ = plan_slices(item_seconds, work_);
  method_.reason = "each goes on through the input from where the last one stopped";
  method_.rounds = plan_.rounds;
  method_.most_entrants =
      static_cast<int>(most_live_workers(worker_bytes, available_bytes(), raise_open_file_limit()));
  if (gpu_bytes > 0) fit_to_gpu(gpu_bytes);
  const double per_item = results::moments_of(item_seconds).mean;
  start_seconds /= static_cast<double>(item_seconds.size());
  expect(start_seconds +
         per_item * (plan_.rounds + 1) * static_cast<double>(plan_.items + plan_.lead_in));
  alone_seconds_ = start_seconds + per_item * static_cast<double>(plan_.items + plan_.items_alone);
  context_.report.detail(fmt::format("{}: {} items a slice", work_.info.name, plan_.items));
  return timers;
}

strings workload_race::prepare(const std::optional<results::method_record>& given) {
  if (rule_.baseline().empty()) return {};
  const results::method_record* stored = context_.store.method_of(work_);
  strings timers = std::exchange(earlier_timers_, {});
  if (!work_.program) {
    append(timers, size_slices());
  } else if (given) {
    method_ = *given;
  } else if (stored == nullptr || rule_.fewest_blocks() == 0) {
    trial_result tried = try_out(context_, work_);
    method_ = tried.method;
    paces_ = std::move(tried.paces);
    expect(tried.entry_seconds);
    alone_seconds_ = tried.run_seconds;
    append(timers, tried.timers);
    for (const variant& each : context_.variants) {
      if (!context_.store.is_ok(work_, each)) rule_.withdraw(each.name);
    }
  }
  if (rule_.baseline().empty()) return {};
  method_.workload = work_.info.name;
  // A run keeps its method, so that its blocks are of one kind.
  if (stored != nullptr) {
    const results::method_record asked = std::exchange(method_, *stored);
    // The trial of a variant that joins a resumed run may rule that method out.
    if (work_.program && rule_.fewest_blocks() == 0 && asked.method > method_.method)
      fall_back(asked.reason);
  } else {
    // Blocks from a release that recorded no method were whole runs.
    if (work_.program && rule_.blocks() > 0) method_.method = race_method::whole_runs;
    context_.store.add_method(method_);
  }
  timers.push_back(work_.info.main_timer);
  deciding_timer_ = results::deciding_timer(work_.info, context_.rules, timers);
  context_.report.detail(fmt::format("{}: {}, {} rounds a block, up to {} variants in each",
                                     work_.info.name, results::name_of(method_.method),
                                     method_.rounds, method_.most_entrants));
  return timers;
}

void workload_race::fall_back(const std::string& reason) {
  context_.report.say(fmt::format("{}: {}; racing again in whole runs", work_.info.name, reason));
  method_.replaces = std::exchange(method_.method, race_method::whole_runs);
  method_.reason = reason;
  method_.rounds = 1;
  method_.most_entrants = most_in_a_block;
  context_.store.add_method(method_);
  rule_ = results::stopping_rule(ok_names(context_, work_), work_.info, context_.rules);
  layouts_.clear();
  expect(alone_seconds_);
  block_seconds_ = entries_ = 0;
}

readings workload_race::require_timers(readings taken) const {
  for (const std::string& timer : {work_.info.main_timer, deciding_timer_}) {
    const auto is_it = [&](const results::sample_record& sample) {
      return (sample.timer.empty() ? work_.info.main_timer : sample.timer) == timer;
    };
    const auto found = std::ranges::find_if(taken, is_it);
    if (found == taken.end()) {
      throw variant_fault(fmt::format("it did not report the timer \"{}\"", timer));
    }
    const results::metric which = results::deciding_metric(work_.info, context_.rules);
    if (timer == deciding_timer_ &&
        std::isnan(results::ranked_time(results::timing_of(*found), which))) {
      results::refuse_missing_time(timer, which);
    }
  }
  return taken;
}

void workload_race::store(readings taken, const variant& which, const results::sample_record& label,
                          readings& block) {
  for (results::sample_record& sample : taken) {
    if (sample.timer.empty()) sample.timer = work_.info.main_timer;
    sample.workload = work_.info.name;
    sample.variant = which.name;
    sample.purpose = label.purpose;
    sample.block = label.block;
    sample.round = label.round;
    sample.layout = label.layout;
    if (which.is_gpu()) sample.worker = label.worker;
    sample.first_item = label.first_item;
    // Threads wait for each other's CPUs, and that is part of their time.
    if (!method_.is_serial || work_.info.is_real_time_only || sample.gpu_ns) {
      sample.preempted_ns.reset();
    }
    if (sample.purpose == pass::race && sample.timer == work_.info.main_timer) {
      real_ns_ += sample.real_ns.value_or(0);
      preempted_ns_ += sample.preempted_ns.value_or(0);
    }
    context_.store.add_sample(sample);
    block.push_back(std::move(sample));
  }
}

strings workload_race::draw_entrants() {
  return rule_.next_entrants(static_cast<std::size_t>(method_.most_entrants), context_.random);
}

void workload_race::add_block(std::map<std::string, run_result> by_variant, int layout,
                              double seconds) {
  const std::string baseline = rule_.baseline();
  const results::sample_record label{.block = context_.store.begin_block(), .layout = layout};
  readings block;
  for (auto& entry : by_variant) {
    const variant& which = context_.variant_named(entry.first);
    attempt(which, [&] {
      if (const auto& fault = entry.second.fault) throw variant_fault(*fault);
      store(std::move(entry.second.taken), which, label, block);
    });
  }
  seconds_ += seconds;
  block_seconds_ += seconds;
  entries_ += static_cast<double>(by_variant.size());
  if (rule_.baseline() != baseline) return;
  context_.store.end_block(work_, label.block, seconds, method_.method);
  count_block(block);
}

void workload_race::advance() {
  const double start = now_seconds();
  std::vector<entrant> entrants;
  for (const std::string& name : draw_entrants()) {
    entrants.push_back({&context_.variant_named(name), nullptr});
  }
  const bool keeps_workers = method_.method == race_method::slices &&
                             std::any_of(entrants.begin(), entrants.end(),
                                         [](const entrant& each) { return each.which->is_gpu(); });
  const int layout = next_layout_;
  std::optional<std::int64_t> gpu_worker;
  for (int i = 0; i < (keeps_workers ? blocks_per_gpu_worker : 1) && !is_over(); ++i) {
    const double block_start = now_seconds();
    entries_ += static_cast<double>(entrants.size());
    run_block(entrants, layout, gpu_worker);
    // Unless the block ended in a change of method, which starts the count afresh.
    if (entries_ > 0) block_seconds_ += now_seconds() - block_start;
  }
  entrants.clear();
  seconds_ += now_seconds() - start;
}

void workload_race::take_slices(std::vector<entrant>& entrants, const results::sample_record& label,
                                readings& block) {
  const slice range{label.first_item, plan_.items, plan_.lead_in};
  next_item_ += plan_.items;
  std::erase_if(entrants, [&](entrant& each) {
    return !attempt(*each.which, [&] {
      if (label.round >= 0) {
        store(require_timers(each.started->time(range)), *each.which, label, block);
      } else if (!each.started) {
        each.started = context_.raced.start(work_, *each.which, options_for(label.layout));
        if (!work_.program) each.started->time({range.first_item, range.items, 0});
      }
    });
  });
}

readings workload_race::time_alone(const variant& which, const runner_options& options,
                                   std::uint64_t first_item) {
  if (work_.program) {
    return run_alone(context_.raced.plain_run_of(work_, which, options.layout, {}), options);
  }
  const auto started = context_.raced.start(work_, which, options);
  started->time({first_item, plan_.items, 0});
  return started->time({first_item, plan_.items_alone, 0});
}

void workload_race::take_whole_runs(std::vector<entrant>& entrants,
                                    const results::sample_record& label, readings& block) {
  next_item_ += plan_.items_alone;
  std::erase_if(entrants, [&](const entrant& each) {
    return !attempt(*each.which, [&] {
      store(require_timers(time_alone(*each.which, options_for(label.layout), label.first_item)),
            *each.which, label, block);
    });
  });
}

void workload_race::take_paused_runs(std::vector<entrant>& entrants,
                                     const results::sample_record& label, readings& block) {
  const runner_options options = options_for(label.layout);
  std::vector<turn_taker> takers;
  takers.reserve(entrants.size());
  for (const entrant& each : entrants) {
    takers.push_back({context_.raced.plain_run_of(work_, *each.which, label.layout, {}),
                      method_.turn_seconds, paces_[each.which->name]});
  }
  take_turns(takers, options);
  for (std::size_t i = 0; i < takers.size(); ++i) {
    const variant& which = *entrants[i].which;
    paces_[which.name] = takers[i].expected;
    if (const auto& fault = takers[i].fault; !fault) {
      store(std::move(takers[i].taken), which, label, block);
    } else if (attempt(which, [&] { run_alone(takers[i].what, options); })) {
      return fall_back(
          fmt::format("\"{}\" failed in turns ({}), and not alone", which.name, fault->what()));
    }
  }
}

void workload_race::run_block(std::vector<entrant>& entrants, int layout,
                              std::optional<std::int64_t>& gpu_worker) {
  const double start = now_seconds();
  const std::uint64_t suspensions_before = suspensions();
  const std::string baseline = rule_.baseline();
  const race_method method = method_.method;
  const std::int64_t number = context_.store.begin_block();
  const bool is_sliced = method == race_method::slices;
  if (is_sliced && !gpu_worker) gpu_worker = number;

  readings block;
  // Round -1 starts the workers.
  for (int round = is_sliced ? -1 : 0; round < method_.rounds; ++round) {
    std::shuffle(entrants.begin(), entrants.end(), context_.random);
    const results::sample_record label{.block = number,
                                       .round = round,
                                       .layout = layout,
                                       .worker = gpu_worker,
                                       .first_item = work_.program ? 0 : next_item_};
    if (is_sliced) take_slices(entrants, label, block);
    if (method == race_method::turns) take_paused_runs(entrants, label, block);
    if (method == race_method::whole_runs) take_whole_runs(entrants, label, block);
  }
  for (entrant& each : entrants) {
    if (!each.which->is_gpu()) each.started.reset();
  }

  // A block that is not ended never counts.
  if (suspensions() != suspensions_before) {
    context_.store.add_note("", "the run was suspended; the block that it was in is left out");
  } else if (rule_.baseline() == baseline && method_.method == method) {
    context_.store.end_block(work_, number, now_seconds() - start, method);
    count_block(block);
  }
}

}  // namespace flagrace::matrix
