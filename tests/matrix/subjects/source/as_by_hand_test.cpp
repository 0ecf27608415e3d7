// A raced source is the program that its user would build and run. These benchmarks report what
// they find as a manual time, which no noise can change.

#include "tests/matrix/subjects/source/user_files.hpp"

namespace flagrace::testing {
namespace {

using results::race_method;

double reported_us(const results::summary& tables, const std::string& variant,
                   const std::string& name) {
  const results::row row = row_of(tables, variant, name + "/manual_time");
  EXPECT_EQ(row.outcome, results::status::ok) << row.reason;
  return 1e-3 * row.real_ns.value_or(results::spread()).mean;
}

constexpr const char* self_aware = R"code(
#include <benchmark/benchmark.h>
#include <cstdlib>
#include <locale>
#include <stdexcept>
static void tell(benchmark::State& state, double us) { for (auto _ : state) state.SetIterationTime(1e-6 * us); }
#define TELL(name, us) static void name(benchmark::State& state) { tell(state, us); } BENCHMARK(name)->UseManualTime()

static int own_calls = 0;
void* operator new(std::size_t size) { return ++own_calls, std::malloc(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
static int library_uses_own_new() {
  const int before = own_calls;
  std::runtime_error("the library itself allocates this text");
  return own_calls > before;
}
TELL(own_new, 100 + 100 * library_uses_own_new());

static volatile float tiny = 1e-40F;
static volatile float product;
TELL(flushes, (product = tiny * 0.5F, product == 0 ? 200 : 100));

#if defined(__PIC__) && !defined(__PIE__)
#error this is compiled for a shared library
#endif
TELL(standard, __cplusplus);
extern "C" int size_of_a_letter();
TELL(language, 100 * size_of_a_letter());
extern char __executable_start;
TELL(is_movable, reinterpret_cast<std::size_t>(&__executable_start) >> 32 ? 200 : 100);
)code";

TEST(as_by_hand, a_source_is_an_ordinary_executable_with_the_variants_flags_alone) {
  user_files user(
      {{"aware.cpp", self_aware},
       {"letter.c", "int size_of_a_letter(void) { int class = sizeof 'a'; return class; }\n"},
       {"m.toml", "[source]\nfiles = ['aware.cpp', 'letter.c']\n"}});
  const std::string plain = "g++ -O1";
  const std::string flags = "-O2 -flto -Wall -Werror -ffast-math -no-pie -std=c++14 -fno-rtti";
  const std::string other = "g++ " + flags;
  const auto tables = user.race({"m.toml", "--flags", "-O1", "--flags", flags});
  EXPECT_NEAR(reported_us(tables, plain, "own_new"), 200, 1e-3);
  EXPECT_NEAR(reported_us(tables, plain, "language"), 100 * sizeof(int), 1e-3);
  EXPECT_NEAR(reported_us(tables, plain, "flushes"), 100, 1e-3);
  EXPECT_NEAR(reported_us(tables, other, "flushes"), 200, 1e-3);
  EXPECT_NEAR(reported_us(tables, other, "is_movable"), 100, 1e-3);
  EXPECT_NEAR(reported_us(tables, other, "standard"), 201402, 1e-3);
  const std::string standard =
      run_program({{"sh", "-c", "echo __cplusplus | g++ -E -P -x c++ - | tr -d L"}}).out;
  EXPECT_NEAR(reported_us(tables, plain, "standard"), parse_number(standard).value(), 1e-3);
}

TEST(as_by_hand, its_code_lies_where_it_does_by_hand_and_a_static_link_works_too) {
  user_files user({{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
#include <cstdio>
static void place(benchmark::State& state) {
  const long offset = 4096 + reinterpret_cast<long>(&place) % 4096;
  std::printf("<%ld>", offset);
  for (auto _ : state) state.SetIterationTime(1e-6 * offset);
}
BENCHMARK(place)->UseManualTime();
BENCHMARK_MAIN();
)code"}});
  const auto tables = user.race({"bench.cpp", "--flags", "-O2", "--flags", "-O2 -static-libgcc"});
  const std::string by_hand =
      run_program({{"sh", "-c", "g++ -O2 bench.cpp -lbenchmark -pthread -o by-hand && ./by-hand"},
                   user.folder()})
          .out;
  const double offset = std::stod(by_hand.substr(by_hand.find('<') + 1));
  EXPECT_NEAR(reported_us(tables, "g++ -O2", "place"), offset, 1e-3);
  EXPECT_GE(reported_us(tables, "g++ -O2 -static-libgcc", "place"), 4096);
}

TEST(as_by_hand, a_library_among_the_flags_replaces_malloc) {
  user_files user(
      {{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
#include <cstdlib>
static void who(benchmark::State& state) {
  void* volatile memory = std::malloc(12345);
  for (auto _ : state) state.SetIterationTime(memory == nullptr ? 2e-4 : 1e-4);
}
BENCHMARK(who)->UseManualTime();
)code"},
       {"picky.c",
        "void* __libc_malloc(unsigned long);\n"
        "void* malloc(unsigned long n) { return n == 12345 ? 0 : __libc_malloc(n); }\n"}});
  const scratch_folder library;
  ASSERT_TRUE(run_program({{"gcc", "-shared", "-fPIC", "picky.c", "-o", library / "libpicky.so"},
                           user.folder()})
                  .is_success());
  const std::string flags = "-Wl,--as-needed " + (library / "libpicky.so").string();
  EXPECT_NEAR(reported_us(user.race({"bench.cpp", "--flags", flags}), "g++ " + flags, "who"), 200,
              1e-3);
}

TEST(as_by_hand, a_source_that_needs_cxx20_still_gets_it_and_the_tables_say_so) {
  user_files user({{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
#include <span>
static void sized(benchmark::State& state) {
  int three[3];
  for (auto _ : state) state.SetIterationTime(1e-4 * std::span(three).size());
}
BENCHMARK(sized)->UseManualTime();
)code"}});
  EXPECT_NEAR(reported_us(user.race({"bench.cpp", "--flags", "-O1"}), "g++ -O1", "sized"), 300,
              1e-3);
  user.race({"bench.cpp", "--flags", "-O1"});
  EXPECT_TRUE(build_of(user.run_folder, "g++ -O1").was_cached);
  const bool is_added = contains(build_of(user.run_folder, "g++ -O1").compile_lines.at(0), "-std=");
  EXPECT_EQ(contains(user.last.out, "-std=c++20 was added"), is_added);
}

TEST(as_by_hand, main_runs_to_its_end_and_each_of_its_calls_is_raced) {
  user_files user({{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
#include <unistd.h>
#include <cstdio>
#include <string>
int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::string scratch = "scratch-" + std::to_string(getpid());
  std::fclose(std::fopen(scratch.c_str(), "w"));
  for (const int us : {100, 200}) {
    for (const char* name : {"sum", "caf\xe9\nline", "left out"}) {
      benchmark::RegisterBenchmark(name, [us](benchmark::State& state) {
        for (auto _ : state) state.SetIterationTime(1e-6 * us);
      })->UseManualTime();
    }
    if (benchmark::RunSpecifiedBenchmarks("-left") == 0) return 1;
    benchmark::ClearRegisteredBenchmarks();
  }
  return std::remove(scratch.c_str()) + FAILS * (argc == 1 && getenv("FLAGRACE_CALL") != nullptr);
}
)code"}});
  const auto tables = user.race({"bench.cpp", "--flags", "-DFAILS=0", "--flags", "-DFAILS=1"});
  ASSERT_EQ(tables.rankings.size(), 4U);
  EXPECT_NEAR(reported_us(tables, "g++ -DFAILS=0", "sum"), 100, 1e-3);
  EXPECT_NEAR(row_of(tables, "g++ -DFAILS=0", "sum/manual_time #2").real_ns.value().mean, 2e5, 1);
  EXPECT_NEAR(row_of(tables, "g++ -DFAILS=0", tables.rankings[3].workload).real_ns.value().mean,
              2e5, 1);
  EXPECT_TRUE(has(row_of(tables, "g++ -DFAILS=1").reason, "exited with status 1"));
  for (const auto& entry : fs::directory_iterator(user.folder())) {
    EXPECT_FALSE(entry.path().filename().string().starts_with("scratch-")) << entry.path();
  }
}

TEST(as_by_hand, only_a_benchmark_whose_short_calls_cost_the_same_is_sliced) {
  user_files user({{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
static void steady(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1e-5 / GAIN); }
BENCHMARK(steady)->UseManualTime();
// The first 500 events of each 1000 gain nothing. In the baseline they look like all the others.
static void cycling(benchmark::State& state) {
  int event = 0;
  for (auto _ : state) state.SetIterationTime(event++ % 1000 < 500 ? 1e-5 : 1e-5 / GAIN);
}
BENCHMARK(cycling)->UseManualTime();
static void lasting(benchmark::State& state) {
  static int event = 0;
  for (auto _ : state) state.SetIterationTime(event++ < 5000 ? 1e-5 : 1e-5 / GAIN);
}
BENCHMARK(lasting)->UseManualTime();
)code"}});
  const auto tables = user.race({"bench.cpp", "--flags", "-DGAIN=1", "--flags", "-DGAIN=4"});
  EXPECT_EQ(tables.rankings.at(0).method.value().method, race_method::slices) << user.last.out;
  EXPECT_NEAR(tables.rankings[0].confirmation.value().speedup, 4, 1e-3);
  EXPECT_NEAR(reported_us(tables, "g++ -DGAIN=4", "cycling"), 6.25, 0.05);
  EXPECT_TRUE(has(tables.rankings.at(1).method.value().reason, "10.0 us in short calls"));
  EXPECT_NEAR(reported_us(tables, "g++ -DGAIN=4", "lasting"), 2.5, 0.05);
}

TEST(as_by_hand, a_benchmark_that_waits_for_a_child_is_timed_with_it) {
  user_files user({{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
#include <sys/wait.h>
#include <unistd.h>
#include <ctime>
static void forks(benchmark::State& state) {
  for (auto _ : state) {
    if (fork() != 0) { wait(nullptr); continue; }
    while (std::clock() < CLOCKS_PER_SEC / 20) {}
    _exit(0);
  }
}
BENCHMARK(forks)->Iterations(1);
)code"}});
  const auto tables = user.race({"bench.cpp", "--flags", "-O1", "--flags", "-O2"});
  EXPECT_EQ(tables.rankings.at(0).method.value().method, race_method::whole_runs);
  EXPECT_GE(tables.rows.at(0).real_ns.value().min, 5e7);
}

TEST(as_by_hand, a_main_in_a_static_library_is_the_one_that_runs) {
  user_files user(
      {{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
double seconds = 1e-4;
static void told(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(seconds); }
BENCHMARK(told)->UseManualTime();
)code"},
       {"main.cpp", R"code(
#include <benchmark/benchmark.h>
extern double seconds;
int main() { seconds = 5e-4; benchmark::RunSpecifiedBenchmarks(); }
)code"},
       {"m.toml", "flags = ['-O1']\n[source]\nfiles = ['bench.cpp']\nlibraries = ['libmain.a']"}});
  ASSERT_TRUE(
      run_program({{"sh", "-ec", "g++ -c main.cpp; ar rcs libmain.a main.o"}, user.folder()})
          .is_success());
  EXPECT_NEAR(reported_us(user.race({"m.toml"}), "g++ -O1", "told"), 500, 1e-3);
}

TEST(as_by_hand, a_benchmark_in_turns_has_the_real_time_of_its_turns) {
  // It takes 0.1 s of CPU time, however fast the machine is.
  user_files user({{"bench.cpp", R"code(
#include <benchmark/benchmark.h>
#include <ctime>
static void busy(benchmark::State& state) {
  for (auto _ : state) for (const auto end = std::clock() + CLOCKS_PER_SEC / 10; std::clock() < end;) {}
}
BENCHMARK(busy)->Iterations(1);
)code"}});
  const auto tables = user.race({"bench.cpp", "--flags", "-O1", "--flags", "-O2"});
  expect_turns(tables);
}

}  // namespace
}  // namespace flagrace::testing
