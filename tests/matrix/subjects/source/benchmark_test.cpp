#include "results/data/run_folder.hpp"
#include "support/system/machine.hpp"
#include "tests/matrix/subjects/source/user_files.hpp"

namespace flagrace::testing {
namespace {

using results::status;

// Benchmarks that report a manual time give figures that no noise can change.
constexpr const char* many_kinds = R"code(
#include <benchmark/benchmark.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
using benchmark::State;

static void spin(State& state) { for (auto _ : state) benchmark::ClobberMemory(); }
static void take(State& state, double ns) { for (auto _ : state) state.SetIterationTime(1e-9 * ns); }

template <class A, class B> void pair(State& state) { take(state, sizeof(A) + sizeof(B)); }
BENCHMARK_TEMPLATE(pair, int, double)->UseManualTime();
static void range(State& state) { take(state, state.range(0)); }
BENCHMARK(range)->RangeMultiplier(4)->Range(4, 16)->UseManualTime();
BENCHMARK(range)->Name("named \"x\", <y> & 'z'")->Arg(5)->UseManualTime();
BENCHMARK(range)->Name("DISABLED_range")->Arg(5);
static void first(State& state) { take(state, 100); }
static void second(State& state) { take(state, 300); }
BENCHMARK(first)->Name("twin")->UseManualTime();
BENCHMARK(second)->Name("twin")->UseManualTime();
struct fixture : benchmark::Fixture {
  void SetUp(const State&) override { ns = 70; }
  double ns = 1;
};
BENCHMARK_DEFINE_F(fixture, method)(State& state) { take(state, ns); }
BENCHMARK_REGISTER_F(fixture, method)->UseManualTime();
static void prints(State& state) {
  std::puts("{\"benchmarks\": [ done \x1b[31m");
  std::fputs("failed\n", stderr);
  take(state, 20);
}
BENCHMARK(prints)->UseManualTime();
static void switched(State& state) { take(state, COST * std::atof(std::getenv("FACTOR"))); }
BENCHMARK(switched)->UseManualTime();

static void fault_error(State& state) { state.SkipWithError("no data file"); }
BENCHMARK(fault_error);
static void fault_crash(State& state) { if (COST > 10) std::abort(); spin(state); }
BENCHMARK(fault_crash);
static void fault_throw(State&) { throw 1; }
BENCHMARK(fault_throw);
static void fault_no_loop(State&) {}
BENCHMARK(fault_no_loop);
static void fault_dead_loop(State& state) { for (auto _ : state) {} }
BENCHMARK(fault_dead_loop);
#if COST > 10
BENCHMARK(spin)->Name("fault_absent");
#endif
template <class S> void skip(S& state) {
  if constexpr (requires { state.SkipWithMessage(""); }) state.SkipWithMessage("not today");
  else state.SkipWithError("not today");
}
static void fault_skip(State& state) { skip(state); }
BENCHMARK(fault_skip);

static void note(const char* name, long value) {
  if (std::getenv("NOTES") == nullptr) return;
  const std::string file = std::string(std::getenv("NOTES")) + "/" + name;
  std::FILE* log = std::fopen(file.c_str(), "a");
  std::fprintf(log, "%ld\n", value);
  std::fclose(log);
}
static void fixed_iterations(State& state) {
  static int calls = 0;
  if (state.max_iterations != 50 || ++calls > 1) std::abort();
  spin(state);
}
BENCHMARK(fixed_iterations)->Iterations(50);
static void fixed_time(State& state) { take(state, 1e6); }
BENCHMARK(fixed_time)->MinTime(500)->UseManualTime();
BENCHMARK(fixed_time)->Name("fixed_repeats")->Repetitions(3)->ReportAggregatesOnly()->UseManualTime();
BENCHMARK(spin)->Name("fixed_complexity")->Arg(1)->Arg(2)->Complexity();
static void fixed_batch(State& state) {
  while (state.KeepRunningBatch(1000)) for (int i = 0; i < 1000; ++i) benchmark::DoNotOptimize(i);
}
BENCHMARK(fixed_batch);

static void note_cpus(const char* name) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  note(name, CPU_COUNT(&cpus));
}
static void cpus_plain(State& state) { note_cpus("plain"); spin(state); }
BENCHMARK(cpus_plain);
static void cpus_threads(State& state) { note_cpus("threads"); spin(state); }
BENCHMARK(cpus_threads)->Threads(2);
static void cpus_undeclared(State& state) {
  note_cpus("undeclared");
  for (auto _ : state) {
    pthread_t thread;
    pthread_create(&thread, nullptr, [](void*) -> void* {
      for (int i = 0; i < 200000; ++i) benchmark::ClobberMemory(), benchmark::DoNotOptimize(i);
      return nullptr;
    }, nullptr);
    pthread_join(thread, nullptr);
  }
}
BENCHMARK(cpus_undeclared);

static void long_setup(State& state) { usleep(60000); take(state, 1e5); }
BENCHMARK(long_setup)->UseManualTime();
static void long_pause(State& state) {
  for (auto _ : state) { state.PauseTiming(); usleep(100); state.ResumeTiming(); state.SetIterationTime(1e-3); }
}
BENCHMARK(long_pause)->UseManualTime();
)code";

constexpr const char* three_backends = R"(
flags = ["-O2"]
[[backend]]
name = "cheap"
defines = ["COST=10"]
env = { FACTOR = "1" }
[[backend]]
name = "dear"
defines = ["COST=20"]
env = { FACTOR = "1" }
[[backend]]
name = "scaled"
defines = ["COST=10"]
env = { FACTOR = "4" }
[source]
files = ["many kinds.cpp"]
run_args = ["--benchmark_min_time=0.01"]
)";

constexpr const char* cheap = "cheap g++ -O2";
constexpr const char* dear = "dear g++ -O2";

constexpr const char* gate = R"(check_command = """
$CXX $CXXFLAGS cost.cpp -o "$BUILD_DIR/cost"; "$BUILD_DIR/cost"; test $FACTOR = 1""")";

user_files suite() {
  return user_files({{"many kinds.cpp", many_kinds},
                     {"cost.cpp", "constinit int cost = COST;\nint main() { return cost != 10; }"},
                     {"m.toml", three_backends},
                     {"gated.toml", std::string(three_backends) + gate}});
}

double mean_ns(const results::row& row) { return row.real_ns.value_or(results::spread()).mean; }

double items_per_slice(const results::row& row) {
  EXPECT_EQ(row.outcome, status::ok) << row.workload << ": " << row.reason;
  return static_cast<double>(row.items) / static_cast<double>(row.samples);
}

TEST(benchmark_source, races_each_instance_under_its_own_name) {
  user_files user = suite();
  const auto tables =
      user.race({"m.toml", "--backend", "cheap", "--filter", "-^(fault|fixed|cpus|long)_"});
  const std::map<std::string, double> expected_ns = {
      {"pair<int, double>", 12}, {"range/4", 4}, {"range/16", 16}, {"named \"x\", <y> & 'z'/5", 5},
      {"fixture/method", 70},    {"prints", 20}, {"switched", 10}, {"twin", 100}};
  for (const auto& [name, ns] : expected_ns) {
    EXPECT_NEAR(mean_ns(row_of(tables, cheap, name + "/manual_time")), ns, 1e-3) << name;
  }
  EXPECT_NEAR(mean_ns(row_of(tables, cheap, "twin/manual_time #2")), 300, 1e-3);
  EXPECT_EQ(tables.rankings.size(), expected_ns.size() + 1);
  EXPECT_FALSE(row_of(tables, cheap).checked);
  EXPECT_TRUE(has(user.last.out, "unchecked"));
  EXPECT_FALSE(contains(user.last.out + user.last.err, "\"benchmarks\""));
  EXPECT_TRUE(has(read_file(user.run_folder / "report.csv"), R"("named ""x"", <y> & 'z'/5/)"));
}

TEST(benchmark_source, takes_backend_entries_as_an_axis) {
  user_files user = suite();
  const auto tables = user.race({"m.toml", "--workload", "switched*"});
  EXPECT_NEAR(mean_ns(row_of(tables, cheap)), 10, 1e-3);
  EXPECT_NEAR(mean_ns(row_of(tables, dear)), 20, 1e-3);
  const results::row scaled = row_of(tables, "scaled g++ -O2");
  EXPECT_NEAR(mean_ns(scaled), 40, 1e-3);
  EXPECT_EQ(scaled.identical_to, "") << "the same code does other things in another environment";
}

TEST(benchmark_source, lists_a_fault_without_ranking_it_or_losing_other_workloads) {
  user_files user = suite();
  const auto tables =
      user.race({"m.toml", "--backend", "cheap", "--backend", "dear", "--filter", "^fault_"});
  const auto expect = [&](const char* variant, const char* name, status outcome, const char* why) {
    const results::row row = row_of(tables, variant, name);
    EXPECT_EQ(row.outcome, outcome) << name;
    EXPECT_TRUE(has(row.reason, why));
    EXPECT_EQ(row.real_ns.has_value(), outcome == status::ok) << name;
  };
  expect(cheap, "fault_error", status::failed, "no data file");
  expect(dear, "fault_crash", status::failed, "SIGABRT");
  expect(cheap, "fault_crash", status::ok, "");
  expect(cheap, "fault_throw", status::failed, "SIGABRT");
  expect(cheap, "fault_no_loop", status::failed, "");
  expect(cheap, "fault_dead_loop", status::skipped, "DoNotOptimize");
  expect(cheap, "fault_absent", status::skipped, "does not register");
  expect(dear, "fault_absent", status::ok, "");
  const bool can_skip = !contains(user.last.out, "benchmark 1.7");
  expect(cheap, "fault_skip", can_skip ? status::skipped : status::failed, "not today");
}

TEST(benchmark_source, is_gated_by_a_check_command_that_sees_the_variant) {
  user_files user = suite();
  const auto tables = user.race({"gated.toml", "--workload", "switched*"});
  EXPECT_TRUE(row_of(tables, cheap).checked && row_of(tables, cheap).outcome == status::ok);
  EXPECT_EQ(row_of(tables, dear).outcome, status::wrong);
  EXPECT_EQ(row_of(tables, "scaled g++ -O2").outcome, status::wrong);
}

TEST(benchmark_source, runs_benchmarks_that_set_their_own_length_as_written) {
  user_files user = suite();
  const auto tables = user.race({"m.toml", "--backend", "cheap", "--filter", "^fixed_"});
  ASSERT_EQ(tables.rankings.size(), 6U);
  for (const results::row& row : tables.rows) EXPECT_EQ(row.outcome, status::ok) << row.reason;
  EXPECT_EQ(items_per_slice(row_of(tables, cheap, "fixed_iterations/iterations:50")), 50);
  EXPECT_GE(items_per_slice(row_of(tables, cheap, "fixed_time/min_time:500.000/manual_time")), 5e5);
  EXPECT_NEAR(mean_ns(row_of(tables, cheap, "fixed_repeats/repeats:3/manual_time")), 1e6, 1);
  EXPECT_EQ(row_of(tables, cheap, "fixed_batch").items % 1000, 0U);
}

TEST(benchmark_source, pins_only_what_runs_on_one_thread) {
  const std::size_t cpus = allowed_cpus().size();
  if (cpus < 2) GTEST_SKIP() << "there is only one CPU";
  const user_files user = suite();
  const scratch_folder notes;
  program what =
      flagrace_program({"run", "m.toml", "--backend", "cheap", "--backend", "dear", "--filter",
                        "^cpus_", "--budget", "10ms", "--out", notes / "run"},
                       user.folder());
  what.environment["NOTES"] = notes.path();
  ASSERT_TRUE(exits_with(0, run_flagrace(what)));
  EXPECT_TRUE(contains(split(read_file(notes / "plain"), "\n"), "1"));
  for (const char* name : {"threads", "undeclared"}) {
    for (const std::string& seen : split(read_file(notes / name), "\n")) {
      ASSERT_EQ(seen, std::to_string(cpus)) << name;
    }
  }
  for (const results::workload_info& work : results::read_run_info(notes / "run").workloads) {
    EXPECT_EQ(work.is_real_time_only, contains(work.name, "/")) << work.name;
  }
}

TEST(benchmark_source, is_not_sliced_where_each_call_has_a_long_set_up) {
  user_files user = suite();
  const auto tables = user.race({"m.toml", "--backend", "cheap", "--filter", "^long_"});
  EXPECT_TRUE(has(tables.rankings.at(0).method.value().reason, "even a short call takes"));
  EXPECT_GE(items_per_slice(row_of(tables, cheap, "long_setup/manual_time")), 100);
  EXPECT_LT(items_per_slice(row_of(tables, cheap, "long_pause/manual_time")), 5);
}

TEST(benchmark_source, runs_a_hand_written_main_with_files_folders_and_libraries) {
  user_files user({{"main.cpp", R"code(
#include <benchmark/benchmark.h>
#include <cstdlib>
#include "cost.hpp"
int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("dropped", [](benchmark::State&) {});
  benchmark::ClearRegisteredBenchmarks();
  const double ns = cost(std::atoi(argv[1]));
  for (const char* name : {"made", "unwanted"}) {
    benchmark::RegisterBenchmark(name, [&ns](benchmark::State& state) {
      for (auto _ : state) state.SetIterationTime(1e-9 * ns);
    })->UseManualTime();
  }
  benchmark::ConsoleReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  std::abort();
}
)code"},
                   {"in $c/cost.hpp", "double cost(int scale);\n"},
                   {"src/co st.cpp", R"code(
#include <cstdio>
#include <zlib.h>
double cost(int scale) {
  int from_file = 0;
  if (std::fscanf(std::fopen("data.txt", "r"), "%d", &from_file) != 1) return 0;
  return scale * from_file * sizeof WORD * adler32(0, nullptr, 0);
}
)code"},
                   {"data.txt", "5\n"},
                   {"m.toml", R"(
flags = ["-O2 -flto"]
[source]
files = ["main.cpp", "src/co st.cpp"]
include_dirs = ["in $c"]
defines = ['WORD="a $b"']
libraries = ["z", "benchmark"]
run_args = ["3", "--benchmark_filter=made|dropped", "--benchmark_repetitions=1000",
            "--benchmark_min_time=0.01"]
)"}});
  const scratch_folder elsewhere;
  ASSERT_TRUE(exits_with(
      0, run_flagrace({"run", user.folder() / "m.toml", "--budget", "10ms", "--out", "run"},
                      elsewhere.path())));
  const auto tables = tables_of(elsewhere / "run");
  ASSERT_EQ(tables.rankings.size(), 1U);
  EXPECT_NEAR(mean_ns(row_of(tables, "g++ -O2 -flto", "made/manual_time")), 3 * 5 * 5, 1e-3);
  EXPECT_TRUE(has(tables.notes.at(0).text, "how main ends is not judged"));
}

TEST(benchmark_source, says_why_nothing_can_be_raced) {
  user_files user({{"broken.cpp", "int broken = missing;\n"},
                   {"unlinked.cpp", "int absent(int);\nint value = absent(1);\n"},
                   {"returns.cpp", "#include <benchmark/benchmark.h>\nint main() { return 3; }\n"},
                   {"none.cpp", "int nothing;\n"}});
  const auto reason_of = [&](const char* file) {
    const results::row row = row_of(user.race({file, "--flags", "-O2"}), "g++ -O2");
    EXPECT_EQ(user.last.status, 1);
    EXPECT_EQ(row.outcome, status::failed);
    return row.reason;
  };
  EXPECT_TRUE(has(reason_of("broken.cpp"), "'missing' was not declared"));
  EXPECT_TRUE(has(reason_of("unlinked.cpp"), "undefined reference to `absent(int)"));
  EXPECT_TRUE(has(reason_of("returns.cpp"), "RunSpecifiedBenchmarks, it exited with status 3"));
  EXPECT_TRUE(has(user.refusal_of({"none.cpp", "--flags", "-O2"}), "no benchmark is registered"));
}

TEST(benchmark_source, refuses_a_bad_table_or_selection) {
  user_files user({{"a.cpp", ""},
                   {"key.toml", "[source]\nfiles = ['a.cpp']\ninclude_dir = ['.']\n"},
                   {"file.toml", "[source]\nfiles = ['b.cpp']\n"},
                   {"library.toml", "[source]\nfiles = ['a.cpp']\nlibraries = ['lib/x.a']\n"},
                   {"empty.toml", "[source]\n"}});
  EXPECT_TRUE(has(user.refusal_of({"key.toml"}), "include_dirs"));
  EXPECT_TRUE(has(user.refusal_of({"file.toml"}), "file.toml:2: there is no file \"b.cpp\""));
  EXPECT_TRUE(has(user.refusal_of({"library.toml"}), "lib/x.a"));
  EXPECT_TRUE(has(user.refusal_of({"empty.toml"}), "names no file"));
  EXPECT_TRUE(has(user.refusal_of({"a.cpp", "--filter", "("}), "--filter"));
  EXPECT_TRUE(has(user.refusal_of({"a.cpp", "--set", "tolerance=1"}), "is for a kernel"));
  EXPECT_TRUE(has(suite().refusal_of({"m.toml", "--backend", "cheap", "--filter", "nowhere"}),
                  "leaves nothing to race"));
}

TEST(benchmark_source, runs_the_example) {
  const scratch_folder out;
  ASSERT_TRUE(exits_with(
      0, run_flagrace({"run", source_path("examples/benchmark/matrix.toml"), "--flags", "-O2",
                       "--filter", "/1024", "--budget", "10ms", "--out", out / "run"})));
  EXPECT_GT(items_per_slice(row_of(tables_of(out / "run"), "g++ -O2", "count_above_cut/1024")), 1);
}

TEST(slow_benchmark_source, gets_the_lanes_of_the_backend_that_is_asked_for) {
  user_files user({{"lanes.cpp", R"code(
#include <benchmark/benchmark.h>
#include <flagrace/lanes.hpp>
static void width(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(1e-6 * flagrace::lanes::width);
}
BENCHMARK(width)->UseManualTime();
)code"}});
  const auto tables = user.race({"lanes.cpp", "--flags", "-O2", "--backend", "scalar", "--backend",
                                 "xsimd", "--backend", "cuda"});
  EXPECT_NEAR(mean_ns(row_of(tables, "scalar g++ -O2")), 1000, 1e-3);
  EXPECT_NEAR(mean_ns(row_of(tables, "xsimd g++ -O2")), 4000, 1e-3);
  EXPECT_EQ(row_of(tables, "cuda g++ -O2").outcome, status::skipped);
}

/// Trains a source on one of its two benchmarks and then on the other, in a cache of its own.
void expect_training_to_shape_the_code(const std::string& compiler, const std::string& flags) {
  user_files user({{"branch.cpp", R"code(
#include <benchmark/benchmark.h>
[[gnu::noinline]] static unsigned step(unsigned x, long way) {
  if (way == 0) return x / (x % 7 + 1) + 12345;
  for (int i = 0; i < 5; ++i) x = x * x + i, benchmark::DoNotOptimize(x);
  return x;
}
static void walk(benchmark::State& state) {
  unsigned x = 1;
  for (auto _ : state) benchmark::DoNotOptimize(x = step(x, state.range(0)));
}
BENCHMARK(walk)->Arg(0)->Arg(1);
static void crash(benchmark::State&) { __builtin_trap(); }
BENCHMARK(crash);
BENCHMARK_MAIN();
)code"},
                   {"m.toml",
                    "pgo = true\n[source]\nfiles = ['branch.cpp']\n"
                    "run_args = ['--benchmark_min_time=0.01']"}});
  const scratch_folder cache;
  const std::string guided = compiler + ' ' + flags + " pgo";
  const auto code_after = [&](const char* filter) {
    const auto tables = user.race({"m.toml", "--compiler", compiler, "--flags", flags, "--variant",
                                   "* pgo", "--filter", filter, "--cache", cache.path()});
    EXPECT_EQ(row_of(tables, guided).outcome, status::ok) << user.last.out;
    EXPECT_EQ(row_of(tables, guided, "crash").outcome, status::failed);
    return build_of(user.run_folder, guided).code_hash;
  };
  const std::string first = code_after("/0|crash");
  EXPECT_TRUE(has(user.last.err, "training"));
  EXPECT_NE(code_after("/1|crash"), first);
  EXPECT_EQ(code_after("/0|crash"), first);
  EXPECT_FALSE(contains(user.last.err, "training") || contains(user.last.err, "compiled"))
      << user.last.err;
}

TEST(pgo, trains_on_the_workloads_and_is_cached) {
  expect_training_to_shape_the_code("g++", "-O2 -Werror=missing-profile");
}

TEST(slow_pgo, works_with_link_time_optimisation) {
  expect_training_to_shape_the_code("g++", "-O2 -flto -Werror=missing-profile");
}

TEST(slow_pgo, works_with_clang) {
  if (!find_program("clang++")) GTEST_SKIP() << "clang++ is not installed";
  expect_training_to_shape_the_code("clang++", "-O2 -flto");
}

TEST(slow_pgo, builds_a_built_in_kernel_that_is_still_right) {
  user_files user({{"m.toml", "pgo = true\n[[workload]]\nkernel = 'particle'\n"}});
  const strings arguments = {"m.toml",
                             "--backend",
                             "scalar",
                             "--variant",
                             "* pgo",
                             "--flags",
                             "-O2 -flto -Werror=missing-profile"};
  const results::row row =
      row_of(user.race(arguments), "scalar g++ -O2 -flto -Werror=missing-profile pgo");
  EXPECT_EQ(row.outcome, status::ok) << row.reason;
  EXPECT_TRUE(row.checked);
  user.race(arguments);
  EXPECT_TRUE(build_of(user.run_folder, row.variant).was_cached);
}

}  // namespace
}  // namespace flagrace::testing
