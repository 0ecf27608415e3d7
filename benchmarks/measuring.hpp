#pragma once

// What the measurements of flagrace itself share.

#include <fmt/core.h>

#include <cmath>

#include "results/import/import.hpp"
#include "results/summary/summary.hpp"
#include "support/error.hpp"
#include "support/system/process.hpp"
#include "support/system/signals.hpp"

namespace flagrace::measuring {

inline program_result must_run(const strings& arguments, const fs::path& folder = {}) {
  program_result result = run_program({arguments, folder});
  if (!result.is_success())
    throw error(fmt::format("{} {}\n{}", arguments[0], result.problem, result.err));
  return result;
}

/// The ratio of two programs' times from runs in alternation, with Student's 95% interval.
inline results::ratio paired_ratio(const std::vector<double>& reference,
                                   const std::vector<double>& variant) {
  std::vector<double> logs(reference.size());
  for (std::size_t i = 0; i < logs.size(); ++i) logs[i] = std::log(reference[i] / variant.at(i));
  const results::moments all = results::moments_of(logs);
  return results::ratio_of(all.mean, results::t_multiplier(all.count - 1, results::error_rate) *
                                         all.stdev.value_or(0) / std::sqrt(all.count));
}

/// For `main`: calls `measure` with the arguments, and reports what it throws.
inline int run_main(int argc, char** argv, void (*measure)(const strings&)) {
  try {
    handle_signals();
    measure({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& problem) {
    fmt::print(stderr, "error: {}\n", problem.what());
    return 1;
  }
}

}  // namespace flagrace::measuring
