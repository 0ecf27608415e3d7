#include "matrix/subjects/programs/whole_program.hpp"

#include <fmt/core.h>

#include "matrix/subjects/runner/timed_program.hpp"
#include "results/data/names.hpp"

namespace flagrace::matrix {

whole_program::whole_program(std::string name, program call, std::string description,
                             std::string main_timer, const printed_timers& timers,
                             bool shares_timers)
    : name_(std::move(name)),
      call_(std::move(call)),
      description_(std::move(description)),
      main_timer_(std::move(main_timer)),
      timers_(timers),
      shares_timers_(shares_timers) {}

std::vector<workload> whole_program::list(bool /*ignores_filter*/) {
  results::workload_info info{.name = name_, .item_unit = "run", .main_timer = main_timer_};
  strings rates;
  for (const std::string& timer : timers_.names()) {
    if (timers_.rate_unit_of(timer).empty()) continue;
    info.rate_units[timer] = timers_.rate_unit_of(timer);
    rates.push_back(timer);
  }
  if (main_timer_.empty() && shares_timers_ && !rates.empty()) {
    const plain_run what{.call = call_, .description = description_};
    const readings printed =
        times_of(timed_program(what, {.timeout_seconds = call_.timeout_seconds}).finish(), {});
    std::erase_if(rates, [&](const std::string& timer) {
      return std::ranges::count(printed, timer, &results::sample_record::timer) == 0;
    });
  }
  // A program that prints a rate often runs for a set time, which says nothing of its speed.
  if (main_timer_.empty()) info.main_timer = rates.empty() ? results::total_timer : rates[0];
  info.is_real_time_only = info.rate_units.contains(info.main_timer);
  return {{.info = info, .program = program_traits{}}};
}

plain_run whole_program::run_of(const workload& work, std::optional<double> /*seconds*/,
                                const fs::path& file) const {
  const bool is_by_total = work.info.main_timer == results::total_timer;
  strings required = shares_timers_ ? strings() : timers_.names();
  if (!is_by_total) required.push_back(work.info.main_timer);
  plain_run what{.call = call_, .description = description_};
  if (!file.empty()) what.call.arguments[0] = file;
  what.output_matters = [this](std::string_view lines) {
    return has_timers_in_stdout_.value_or(true) && timers_.may_be_in(lines);
  };
  what.read = [this, required, is_by_total](const finished_run& run) {
    readings times = times_of(run, required);
    if (!is_by_total) times[0].timer = results::total_timer;
    return times;
  };
  return what;
}

readings whole_program::times_of(const finished_run& run, const strings& required) const {
  const std::string out = is_binary_output(run.out) ? "" : run.out;
  const std::string text = out + '\n' + run.err;
  if (!run.problem.empty())
    throw variant_fault(run.problem, fmt::format("{}\n{}", description_, text));
  readings times = timers_.read(text, required);
  if (!has_timers_in_stdout_) has_timers_in_stdout_ = !timers_.read(out, {}).empty();
  times.insert(times.begin(), {.real_ns = run.real_ns,
                               .cpu_ns = run.cpu_ns,
                               .preempted_ns = preempted_ns(run.waited_ns, run.real_ns, run.cpu_ns),
                               .memory = {.working_set_bytes = run.peak_bytes}});
  return times;
}

}  // namespace flagrace::matrix
