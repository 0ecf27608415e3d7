// Trouble that passes is no verdict on a variant, and one fault costs nothing else.

#include <fmt/core.h>

#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

/// A project of one C++ file, whose compiler dies on the flags that the file `doomed` names.
class machine_trouble : public ::testing::Test {
 protected:
  machine_trouble() {
    write_script(user.scratch / "g++", fmt::format(R"sh(#!/bin/sh
case "$*" in *main.cpp*) for flag; do grep -qsxFe "$flag" {} && kill -9 $$; done ;; esac
exec g++ "$@"
)sh",
                                                   shell_word((user.scratch / "doomed").string())));
    user.write("main.cpp", "int main() {}\n");
  }

  void write_matrix(const std::string& table) const {
    user.write("matrix.toml",
               fmt::format("compilers = ['../g++']\nflags = ['-O1', '-O2']\n{}", table));
  }
  void write_command(const std::string& run) const {
    write_matrix(fmt::format(
        "[command]\nbuild = '$CXX $CXXFLAGS main.cpp -o $BUILD_DIR/a'\nrun = '''{}'''", run));
  }
  outcome resume() const {
    return run_flagrace({"run", "--resume", "--out", user.out}, user.folder);
  }
  results::row row(const char* flags) const { return user.row(fmt::format("../g++ {}", flags)); }

  /// How many of the processes that the file `daemons` lists are still there.
  int living_daemons() const {
    int count = 0;
    for (const std::string& id : split(read_file(user.scratch / "daemons"), "\n"))
      count += read_start("/proc/" + id + "/cmdline").empty() ? 0 : 1;
    return count;
  }

  project user;
};

TEST_F(machine_trouble, a_resumed_run_takes_in_a_variant_whose_compiler_was_killed) {
  for (const char* table :
       {"[source]\nfiles = ['main.cpp']",
        "[command]\nbuild = '$CXX $CXXFLAGS main.cpp -o $BUILD_DIR/a'\nrun = '$BUILD_DIR/a'"}) {
    for (const char* doomed : {"-O1\n", "-O2\n", "-O1\n-O2\n"}) {
      SCOPED_TRACE(fmt::format("{} {}", table, doomed));
      fs::remove_all(user.cache);
      write_matrix(table);
      write_file(user.scratch / "doomed", doomed);
      user.run();
      EXPECT_EQ(user.build("../g++ " + split(doomed, "\n")[0]).outcome, status::failed);
      fs::remove(user.scratch / "doomed");
      ASSERT_TRUE(exits_with(0, resume()));
      EXPECT_GE(row("-O1").blocks, 10U);
      EXPECT_TRUE(row("-O2").speedup.value().low);
    }
  }
}

TEST_F(machine_trouble, a_rebuild_that_fails_ends_the_sitting_and_a_real_change_is_still_refused) {
  write_matrix("[source]\nfiles = ['main.cpp']");
  ASSERT_TRUE(exits_with(0, user.run()));
  fs::remove_all(user.cache);
  write_file(user.scratch / "doomed", "-O2\n");
  const outcome unbuilt = resume();
  EXPECT_TRUE(exits_with(1, unbuilt));
  EXPECT_TRUE(has(unbuilt.err, "was built when the run began, and is not now"));
  EXPECT_EQ(row("-O2").outcome, status::ok);

  fs::remove(user.scratch / "doomed");
  user.write("main.cpp", "int main() { return 0; }\n");
  EXPECT_TRUE(has(resume().err, "the sources changed"));
}

TEST_F(machine_trouble, a_cache_deleted_in_mid_run_fails_no_variant_and_keeps_the_blocks) {
  write_command(
      "if grep -qs block_end $MATRIX_DIR/../run-1/samples.jsonl && mkdir $MATRIX_DIR/../once "
      "2>/dev/null; then rm -r $MATRIX_DIR/../cache; fi; $BUILD_DIR/a");
  const outcome first = user.run();
  EXPECT_TRUE(exits_with(1, first));
  EXPECT_TRUE(has(first.err, "was deleted during the run"));
  EXPECT_GE(row("-O2").blocks, 1U);
  ASSERT_TRUE(exits_with(0, resume()));
  EXPECT_GE(row("-O2").blocks, 10U);
}

TEST_F(machine_trouble, a_variant_that_was_killed_is_tried_again_and_one_that_crashed_is_not) {
  write_command(
      "case $CXXFLAGS in *O2*) test -e $MATRIX_DIR/../well || kill -$(cat $MATRIX_DIR/../signal) "
      "$$;; esac");
  for (const auto& [signal, afterwards] :
       {std::pair("KILL", status::ok), {"SEGV", status::failed}}) {
    fs::remove(user.scratch / "well");
    write_file(user.scratch / "signal", signal);
    user.run();
    EXPECT_EQ(row("-O2").outcome, status::failed);
    write_file(user.scratch / "well", "");
    ASSERT_TRUE(exits_with(0, resume()));
    EXPECT_EQ(row("-O2").outcome, afterwards) << signal;
  }
}

TEST_F(machine_trouble, a_forked_child_that_returns_costs_no_other_benchmark) {
  user.write("main.cpp", R"cpp(
#include <benchmark/benchmark.h>
#include <unistd.h>
    void good(benchmark::State& state) {
      for (auto _ : state) benchmark::DoNotOptimize(getppid());
    }
    void forks(benchmark::State& state) {
      static const bool is_child = fork() == 0;
      benchmark::DoNotOptimize(is_child);
      good(state);
    }
    BENCHMARK(forks)->MinTime(0.01);
    BENCHMARK(good)->MinTime(0.01);
  )cpp");
  write_matrix("[source]\nfiles = ['main.cpp']");
  ASSERT_TRUE(exits_with(0, user.run()));
  ASSERT_TRUE(exits_with(0, resume()));
  EXPECT_GE(user.row("../g++ -O2", "good/min_time:0.010").blocks, 10U);
}

TEST_F(machine_trouble, daemons_of_builds_checks_and_benchmarks_end_with_what_started_them) {
  const std::string daemon = fmt::format("setsid sleep 600 >/dev/null 2>&1 & echo $! >> {}",
                                         (user.scratch / "daemons").string());
  user.write("main.cpp", replaced(R"(
#include <benchmark/benchmark.h>
const int started = std::system("DAEMON");
void work(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1e-3); }
BENCHMARK(work)->UseManualTime();
)",
                                  "DAEMON", daemon));
  write_matrix(
      fmt::format("[source]\nfiles = ['main.cpp']\ncheck_command = '{}; sleep 0.1'", daemon));
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(living_daemons(), 0);

  write_matrix(
      fmt::format("[command]\nbuild = '{}; sleep 0.1; kill -9 $PPID'\nrun = 'true'", daemon));
  EXPECT_FALSE(exits_with(0, user.run()));
  EXPECT_TRUE(eventually([&] { return living_daemons() == 0; }, 20));
}

TEST_F(machine_trouble, a_child_that_the_shell_left_to_flagrace_is_spared) {
  write_matrix("[command]\nrun = 'true'");
  const strings words = flagrace_program({"check", "matrix.toml", "--cache", user.cache}).arguments;
  EXPECT_TRUE(
      has(user.call({"bash", "-c", "(exec " + quote_words(words) + " > >(cat)) | cat"}), "2 ok"));
}

TEST_F(machine_trouble, logs_are_short_and_count_against_the_cache_limit) {
  write_matrix("[command]\nbuild = 'seq 2000000; false'\nrun = 'true'");
  for (int i = 0; i < 5; ++i) user.flagrace("check", {"--cache-limit", "1M"});
  EXPECT_LT(std::stoi(user.call({"du", "-sb", user.cache})), 1'500'000);
}

TEST_F(machine_trouble, a_workload_that_is_named_and_has_vanished_fails_the_gate) {
  const std::string header = "name,iterations,real_time,cpu_time,time_unit\n";
  user.write("old.csv", header + "A,9,1,1,us\nB,9,1,1,us\n");
  user.write("new.csv", header + "A,9,1,1,us\n");
  const auto gate = [&](const char* workload) {
    return run_flagrace(
        {"compare", "old.csv", "new.csv", "--fail-if-slower", "3%", "--workload", workload},
        user.folder);
  };
  EXPECT_TRUE(exits_with(1, gate("B")));
  EXPECT_TRUE(has(gate("B").out, "vanished"));
  EXPECT_TRUE(exits_with(2, gate("C")));
}

}  // namespace
}  // namespace flagrace::testing
