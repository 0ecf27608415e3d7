#pragma once

// Which of a workload's times decide its race.

#include "results/data/measurements.hpp"

namespace flagrace::results {

/// The workload's own. One that names none has `total`, or else the first of `timers`.
std::string main_timer(const workload_info& workload, const strings& timers);

/// The timer that the rules name, if it is among the workload's `timers`, or else the main one.
std::string deciding_timer(const workload_info& workload, const verdict_rules& rules,
                           const strings& timers);

metric deciding_metric(const workload_info& workload, const verdict_rules& rules);

/// Throws the input_error for a timer that is to decide by a time that it lacks.
[[noreturn]] void refuse_missing_time(const std::string& timer, metric which);

/// What a sample is ranked by. Under `gpu`, a variant without a GPU is ranked by its real time.
double ranked_time(const timing& sample, metric which);

}  // namespace flagrace::results
