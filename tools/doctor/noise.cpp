#include <fmt/core.h>

#include "matrix/race/run.hpp"
#include "results/summary/summary.hpp"
#include "support/error.hpp"
#include "tools/doctor/doctor.hpp"

namespace flagrace::tools {
namespace {

results::summary race_twins(double seconds, const matrix::overrides& asked) {
  const scratch_folder scratch;
  write_file(scratch / "twins.toml", R"(
    backends = ["scalar"]
    flags    = ["-O2", "-O2 -DTWIN"]
    workload = [{ kernel = "particle" }]
  )");
  progress report;
  // With no margin the race is never decided, and takes all of its time.
  matrix::run twins(matrix::load_matrix(scratch / "twins.toml", asked),
                    {.out = scratch / "run",
                     .budget_seconds = seconds,
                     .rules = {.margin = 0},
                     .build = {.cache = scratch / "cache"}},
                    report);
  twins.build();
  twins.check();
  twins.race();
  return results::summarize(results::load_run(twins.folder()));
}

std::vector<diagnosis> interpret(const results::summary& tables) {
  const results::ranking& ranking = tables.rankings.at(0);
  const results::row& twin = *tables.rows_of(ranking).back();
  if (!twin.speedup || !twin.speedup->low || !twin.real_ns || !twin.cpu_ns) {
    return {{"noise", "could not be measured", twin.reason}};
  }
  const double floor = results::half_width_of(*twin.speedup).value_or(0);
  const double waiting = std::max(0.0, 1 - twin.cpu_ns->mean / twin.real_ns->mean);
  return {
      {"noise floor",
       fmt::format("identical builds differ by {:+.2f}% +- {:.2f}% after {:.1f} s ({} blocks)",
                   100 * (twin.speedup->value - 1), 100 * floor, ranking.seconds, ranking.blocks),
       floor > 0.01 ? "differences of 1% need a longer --budget here, or a quieter machine" : ""},
      {"pre-emption",
       fmt::format("{:.1f}% of the timed work's real time was spent off the CPU", 100 * waiting),
       waiting > 0.05 ? "speedups leave this out, but for true times stop other work" : ""}};
}

}  // namespace

std::vector<diagnosis> examine_noise(double seconds, const matrix::overrides& asked) {
  try {
    return interpret(race_twins(seconds, asked));
  } catch (const error& problem) {
    return {{"noise", "could not be measured", problem.what()}};
  }
}

}  // namespace flagrace::tools
