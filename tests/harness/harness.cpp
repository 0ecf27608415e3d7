#include "tests/harness/harness.hpp"

#include <fmt/core.h>

#include "results/data/run_folder.hpp"
#include "results/print/printers.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::testing {

program flagrace_program(const strings& arguments, const fs::path& directory) {
  program what{
      {build_path("bin/flagrace")}, directory, {{"XDG_CACHE_HOME", build_path("tests/cache")}}};
  append(what.arguments, arguments);
  return what;
}

outcome run_flagrace(const program& what) {
  const program_result result = run_program(what);
  return {result.status.signal != 0 ? -result.status.signal : result.status.code, result.out,
          result.err};
}

outcome run_flagrace(const strings& arguments, const fs::path& directory) {
  return run_flagrace(flagrace_program(arguments, directory));
}

::testing::AssertionResult exits_with(int status, const outcome& result) {
  if (result.status == status) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "exit status " << result.status << ", not " << status << '\n'
         << result.out << result.err;
}

bool eventually(const std::function<bool()>& is_so, double seconds) {
  for (const double end = now_seconds() + seconds; !is_so(); ::usleep(100'000)) {
    if (now_seconds() > end) return false;
  }
  return true;
}

results::summary tables_of(const fs::path& folder) {
  return results::summarize(results::load_run(folder));
}

void expect_turns(const results::summary& tables) {
  const results::ranking& where = tables.rankings.at(0);
  ASSERT_EQ(where.method.value().method, results::race_method::turns) << where.method->reason;
  double real_ns = 0;
  for (const results::row* row : tables.rows_of(where)) {
    real_ns += row->real_ns.value().mean * static_cast<double>(row->items);
    EXPECT_GT(row->real_ns->mean, 0.9 * row->cpu_ns.value().mean);
  }
  EXPECT_LE(1e-9 * real_ns, where.seconds);
}

results::row row_of(const results::summary& tables, std::string_view variant,
                    std::string_view workload) {
  for (const results::ranking& each : tables.rankings) {
    if (!workload.empty() && each.workload != workload) continue;
    if (const results::row* found = tables.find(each, each.timer, variant)) return *found;
  }
  throw std::runtime_error(
      fmt::format("no row for {} in:\n{}", variant, results::print_console(tables)));
}

}  // namespace flagrace::testing
