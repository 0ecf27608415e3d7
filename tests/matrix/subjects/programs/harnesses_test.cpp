// Programs whose benchmarks are found by themselves.

#include <thread>

#include "matrix/subjects/runner/timed_program.hpp"
#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

strings workloads_of(const project& user) {
  strings names;
  for (const results::ranking& each : tables_of(user.out).rankings) names.push_back(each.workload);
  return names;
}

TEST(suite, a_program_stops_within_the_write_that_ends_its_turn) {
  const scratch_folder folder;
  const program call{{"/bin/sh", "-c", "echo a; echo mark; : > first; echo mark; : > second"},
                     folder.path()};
  // The worker is found beside the running program.
  matrix::timed_program running({.call = call}, {}, true);
  for (const char* next : {"first", "second"}) {
    ASSERT_TRUE(running.run_until("mark"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(fs::exists(folder / next));
  }
  EXPECT_FALSE(running.run_until("mark"));
  EXPECT_EQ(running.finish().out, "a\nmark\nmark\n");
  EXPECT_TRUE(fs::exists(folder / "second"));
}

/// Prints nanobench's table with times that are known, and its mark.
constexpr const char* table_program = R"(
#include <stdio.h>
#include <stdlib.h>
int main() {
  if (getenv("NANOBENCH_ENDLESS")) return 1;
  puts("\n| ns/op | op/s | err% | benchmark\n|------:|-----:|-----:|:----------");
  printf("| %d.00 | %.2f | 0.1%% | `fit`\n", COST, 1e9 / COST);
  fflush(stdout);
#if COST != 40
  puts("| 5.00 | 200,000,000.00 | 0.1% | `sort`");
#endif
  printf("[doctest] assertions: 3 | %d passed | %d failed |\n", COST == 1 ? 2 : 3, COST == 1);
  return COST == 1;
})";

TEST(suite, each_row_is_a_workload_whose_blocks_one_run_fills) {
  project user;
  user.write("sub/bench.c", table_program);
  user.write("matrix.toml", R"(flags = ['-DCOST=20', '-DCOST=10', '-DCOST=40', '-DCOST=1']
[command]
build = '$CC $CFLAGS sub/bench.c -o sub/bench'
run = 'cd sub && SEED=1 ./bench "a; b"')");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(workloads_of(user), (strings{"fit", "sort"}));
  EXPECT_NEAR(user.row("g++ -DCOST=10", "fit").speedup.value().value, 2, 1e-6);
  EXPECT_TRUE(user.row("g++ -DCOST=10", "fit").checked);
  EXPECT_EQ(user.row("g++ -DCOST=10", "sort").verdict, results::verdict::same);
  EXPECT_EQ(user.row("g++ -DCOST=40", "sort").outcome, status::skipped);
  EXPECT_EQ(user.row("g++ -DCOST=1", "fit").outcome, status::wrong);
  EXPECT_TRUE(has(tables_of(user.out).rankings.at(1).method.value().reason, "followed at once"));
  EXPECT_TRUE(exits_with(0, run_flagrace({"run", "--resume", "--out", user.out})));

  ASSERT_TRUE(exits_with(0, user.run({"--filter", "^so"})));
  EXPECT_EQ(workloads_of(user), strings{"sort"});
  ASSERT_TRUE(exits_with(0, user.run({"--set", "harness=none"})));
  EXPECT_EQ(workloads_of(user), strings{"matrix"});
}

TEST(google_benchmark, is_found_under_a_command_and_its_counters_are_kept) {
  project user;
  user.write("bench.cpp", R"(#include <benchmark/benchmark.h>
void copy(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(1e-3);
  state.SetBytesProcessed(state.iterations() * 4000);
  state.counters["tracks"] = 12;
}
BENCHMARK(copy)->UseManualTime()->Iterations(5);
BENCHMARK_MAIN();)");
  user.write("matrix.toml",
             "flags = ['-O0']\n[command]\nbuild = '$CXX $CXXFLAGS bench.cpp -o bench "
             "-lbenchmark'\nrun = './bench'");
  const outcome result = user.run();
  ASSERT_TRUE(exits_with(0, result));
  const results::row row = user.row("g++ -O0", "copy/iterations:5/manual_time");
  EXPECT_NEAR(row.counters.at("bytes_per_second"), 4e6, 1);
  EXPECT_EQ(row.counters.at("tracks"), 12);
  EXPECT_EQ(row.counters.size(), 2U);
  EXPECT_TRUE(has(result.out, "4.00 M"));
  EXPECT_TRUE(has(read_file(user.out / "report.json"), R"("tracks": 12)"));
}

TEST(nanobench, a_source_that_only_includes_it_is_raced) {
  const fs::path header =
      fs::path(split(environment_value("CPATH") + ":/usr/include", ":").at(0)) / "nanobench.h";
  SKIP_WITHOUT(header);
  project user;
  user.write("bench.cpp", R"(#include <nanobench.h>
int main() {
  volatile int x = 1;
  ankerl::nanobench::Bench().title("a|b").unit("hit").batch(10).run("`add`", [&] { x = x + 1; });
})");
  user.write("matrix.toml", "flags = ['-O0']\n[source]\nfiles = ['bench.cpp']");
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  EXPECT_GT(user.row("g++ -O0", "a|b/`add`").real_ns.value().mean, 0);
  EXPECT_EQ(tables_of(user.out).context.workloads.at(0).item_unit, "hit");
}

constexpr const char* catch2_cases = R"(
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
int work(int steps) { volatile int sum = 0; while (steps-- > 0) sum = sum + 1; return sum; }
TEST_CASE("odd, \"name\" [ \\ ~") {
  std::puts("<noise");
  SECTION("part") { BENCHMARK("short") { return work(1000); }; }
}
TEST_CASE("fails on purpose", "[.]") { REQUIRE(1 == 2); }
TEST_CASE("crashes, on purpose", "[.]") { std::raise(SIGSEGV); }
TEST_CASE("hidden", "[.]") { BENCHMARK("long") { return work(std::atoi(std::getenv("STEPS"))); }; }
TEST_CASE("tagged", "[!benchmark]") { BENCHMARK("throws") { throw std::runtime_error("no map"); return 1; }; }
TEST_CASE("steps") { CHECK(std::atoi(std::getenv("STEPS")) > 1); }
)";

TEST(slow_catch2, hidden_benchmarks_are_raced_and_a_failed_assertion_makes_the_variant_wrong) {
  SKIP_WITHOUT(fs::path("/usr/include/catch2"));
  project user;
  user.write("bench.cpp", std::string(fs::exists("/usr/include/catch2/catch.hpp")
                                          ? "#include <catch2/catch.hpp>"
                                          : "#include <catch2/catch_all.hpp>") +
                              catch2_cases);
  user.write("matrix.toml", R"(flags = ['-O0']
backend = [{name = 'a', env.STEPS = '1000'}, {name = 'b', env.STEPS = '1'}]
[source]
files = ['bench.cpp']
run_args = ['-r', 'compact', '--benchmark-warmup-time=1'])");
  ASSERT_TRUE(exits_with(0, user.run()));
  const std::string odd = R"(odd, "name" [ \ ~/part/short)";
  EXPECT_EQ(workloads_of(user), (strings{odd, "hidden/long", "tagged/throws"}));
  for (const std::string& name : {odd, std::string("hidden/long")}) {
    EXPECT_TRUE(user.row("a g++ -O0", name).checked);
    EXPECT_GE(user.row("a g++ -O0", name).blocks, 10U);
    EXPECT_EQ(user.row("b g++ -O0", name).outcome, status::wrong);
    EXPECT_TRUE(has(user.row("b g++ -O0", name).reason, "bench.cpp:15: CHECK("));
  }
  EXPECT_EQ(user.row("a g++ -O0", "tagged/throws").reason, "no map");
}

}  // namespace
}  // namespace flagrace::testing
