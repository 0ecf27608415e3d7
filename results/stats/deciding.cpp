#include "results/stats/deciding.hpp"

#include <fmt/core.h>

#include <cmath>

#include "results/data/names.hpp"
#include "support/error.hpp"

namespace flagrace::results {

std::string main_timer(const workload_info& workload, const strings& timers) {
  if (!workload.main_timer.empty()) return workload.main_timer;
  return timers.empty() || contains(timers, total_timer) ? total_timer : timers[0];
}

std::string deciding_timer(const workload_info& workload, const verdict_rules& rules,
                           const strings& timers) {
  return contains(timers, rules.timer) ? rules.timer : main_timer(workload, timers);
}

metric deciding_metric(const workload_info& workload, const verdict_rules& rules) {
  return workload.is_real_time_only ? metric::real : rules.decided_by;
}

void refuse_missing_time(const std::string& timer, metric which) {
  throw input_error(
      fmt::format("the timer \"{}\" has no {} time, so it cannot decide by that", timer,
                  name_of(which)),
      fmt::format("--metric {}, or another --timer", which == metric::real ? "cpu" : "real"));
}

double ranked_time(const timing& sample, metric which) {
  const bool is_real = which == metric::real || (which == metric::gpu && std::isnan(sample.gpu_ns));
  return is_real ? sample.real_ns * (1 - double{sample.preempted_share}) : sample.of(which);
}

}  // namespace flagrace::results
