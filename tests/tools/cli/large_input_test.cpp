// Large is fine and can be stopped; too large is refused.

#include <fmt/core.h>

#include <csignal>

#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

TEST(large_input, a_gzip_that_expands_without_end_is_refused) {
  const project user;
  for (const std::string name : {"events.hepmc3.gz", "tracks.csv.gz"}) {
    user.call({"sh", "-c", "yes '' | head -c 20000000 | gzip > " + name});
    const outcome refused = run_flagrace({"check", "quick", "--input", name}, user.folder);
    EXPECT_TRUE(exits_with(2, refused));
    EXPECT_TRUE(has(refused.err, "more than the limit of 100 times its size"));
  }
}

TEST(large_input, deep_nesting_in_a_matrix_is_refused_and_dots_in_text_are_not) {
  const project user;
  std::string dots;
  for (int i = 0; i < 100'000; ++i) dots += "a.";
  const std::pair<std::string, const char*> cases[] = {
      {dots + "a = 1", "matrix.toml:1: a key has more than the limit of 16 parts"},
      {"x = '''\n''''\n[" + dots + "a]", "matrix.toml:3: a key has more"},
      {"[command]\nrun = 'true'\nignore_lines = ['" + dots + "']", "limit of 10000 bytes"},
      {"[command]\nrun = 'true'\nignore_lines = ['" + std::string(5000, '(') + "']", "16 levels"}};
  for (const auto& [matrix, message] : cases) {
    user.write("matrix.toml", matrix);
    EXPECT_TRUE(has(user.flagrace("check").err, message));
  }
  dots.resize(100);
  user.write("matrix.toml",
             fmt::format("# it's {0}\n[command]\nrun = \"\"\"\necho \\\" {0} \\\"\n\"\"\"", dots));
  EXPECT_TRUE(exits_with(0, user.flagrace("check")));
}

/// It would compute for minutes, and not wait once.
TEST(large_input, a_signal_ends_a_long_computation) {
  const project user;
  user.write("matrix.toml", "[[workload]]\nkernel = 'particle'\nevents = 300000\n");
  output_pipe log;
  child_process running(flagrace_program({"check", "matrix.toml", "-v"}, user.folder),
                        {log.child_end(), log.child_end()});
  ASSERT_TRUE(eventually([&] { return contains(log.drain(), "preparing"); }));
  ::kill(running.id(), SIGTERM);
  // Its own CPU time is what counts, however busy the machine is.
  double ticks = 0;
  while (ticks < 200 && !running.ends_within(0.05))
    ticks = std::stod(split(read_start(fmt::format("/proc/{}/stat", running.id())), " ").at(13));
  EXPECT_EQ(running.stop().code, 130);
  EXPECT_LT(ticks, 200);
}

TEST(large_input, a_race_that_must_outlast_its_budget_says_so_first) {
  const project user;
  user.write("matrix.toml", "flags = ['-O1', '-O2']\n[command]\nrun = 'sleep 1'\n");
  output_pipe log;
  child_process running(flagrace_program({"run", "matrix.toml", "--budget", "1s"}, user.folder),
                        {log.child_end(), log.child_end()});
  ASSERT_TRUE(eventually([&] {
    log.drain();
    return contains(log.text(), "more than the budget") || running.ends_within(0);
  }));
  constexpr std::string_view words = "will take about ";
  ASSERT_TRUE(has(log.text(), words));
  // Ten blocks of two variants, each of at least a second.
  EXPECT_GE(std::stod(log.text().substr(log.text().find(words) + words.size())), 20);
}

}  // namespace
}  // namespace flagrace::testing
