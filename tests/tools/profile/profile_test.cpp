#include "support/error.hpp"
#include "support/system/machine.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"
#include "tools/profile/hot_spots.hpp"
#include "tools/profile/instructions.hpp"
#include "tools/profile/symbols.hpp"

namespace flagrace::testing {
namespace {

using namespace matrix;
using namespace tools;

TEST(profile_reading, instructions_are_classed_by_the_data_that_they_compute_on) {
  const std::pair<const char*, int> cases[] = {
      {"mulss  %xmm1,%xmm0", scalar_bits}, {"vfmadd231sd (%rax),%xmm1,%xmm0", scalar_bits},
      {"sqrtps %xmm1,%xmm0", 128},         {"vcmplt_oqps %ymm2,%ymm1,%ymm0", 256},
      {"vpaddd %zmm2,%zmm1,%zmm0", 512},   {"xorps  %xmm0,%xmm0", 0},
      {"vmovups (%rax),%ymm0", 0},         {"add    $0x20,%rax", 0},
      {"fmla\tv0.4s, v1.4s, v2.4s", 128},  {"fadd\ts0, s1, s2", scalar_bits}};
  for (const auto& [text, bits] : cases) EXPECT_EQ(arithmetic_bits(text), bits) << text;
}

TEST(profile_reading, function_names_lose_their_arguments) {
  EXPECT_EQ(short_function_name(
                "std::pair<int, int> a::(anonymous namespace)::f<b<3> >(float) [clone .isra.0]"),
            "a::f");
  EXPECT_EQ(short_function_name("a::g(int)::{lambda(int)#1}::operator()(int) const"),
            "a::g::{lambda#1}::operator()");
  EXPECT_EQ(short_function_name("a::operator<(a::b, a::b)"), "a::operator<");
}

TEST(profile_reading, the_loop_at_a_place_is_the_shortest_that_jumps_back_over_it) {
  const std::vector<instruction> code = parse_disassembly(
      "  100:\tnop\n  101:\tnop\n  102:\tcall   100 <f>\n  107:\tjne    101 <f+0x1>\n"
      "  109:\tb.ne\t100 <f>  // b.any\n  10b:\tjmp    50 <g>\n",
      {0x100, 0x10});
  EXPECT_EQ(machine_loop_at(code, 2).size(), 3U);
  EXPECT_EQ(machine_loop_at(code, 2).back().text, "jne    1");
  EXPECT_EQ(machine_loop_at(code, 0).size(), 5U);
  EXPECT_TRUE(machine_loop_at(code, 0xb).empty());
}

TEST(profile_reading, counters_give_ipc_and_miss_rates_where_the_machine_has_them) {
  hot_spots profile{.workload = "w", .variant = "v", .event = "cycles:u"};
  profile.counters = parse_counts(
      "# started\n\n1000;;cpu_core/cycles/u;5;100.00;;\n<not counted>;;cpu_atom/cycles/u;0;0.00;;\n"
      "2500;;instructions:u;5;100.00;2.50;insn per cycle\n400;;branches:u;5;100.00;;\n"
      "7;;branch-misses:u;5;100.00;;\n<not supported>;;cache-misses:u;0;100.00;;\n");
  const std::string text = print_hot_spots({profile}, {});
  for (const char* part : {"IPC", "2.50", "1.8%"}) EXPECT_TRUE(has(text, part));
  EXPECT_FALSE(has(text, "cache misses"));
}

TEST(profile_reading, stacks_that_stop_short_are_counted) {
  const hot_spots found =
      find_hot_spots(parse_stacks("cpu-clock:u: \n\t 10 _Z1fv+0x4 (/no such (1)/a.so)\n\t 20 "
                                  "main+0x9 (/no such (1)/a.so)\n\n"
                                  "cpu-clock:u: \n\t 30 [unknown] (/no/libm.so.6)\n\n"),
                     {});
  EXPECT_EQ(found.event, "cpu-clock:u");
  EXPECT_EQ(found.cut_stacks, 1);
  EXPECT_EQ(found.folded, "[libm.so.6] 1\nmain;f 1\n");
}

class profile : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      require_perf();
    } catch (const error& problem) {
      GTEST_SKIP() << problem.what();
    }
  }

  std::string run(const std::string& arguments) {
    const outcome result = run_flagrace(
        split_words("profile --out r --budget 0.1s --duration 0.4s " + arguments), folder.path());
    EXPECT_TRUE(exits_with(0, result));
    return read_file(folder / "r/profiles/profile.txt");
  }

  std::string stored(const std::string& name, const std::string& extension) const {
    return read_file(folder / "r/profiles" / (file_safe(name) + extension));
  }

  static std::string line_after(const std::string& text, std::string_view start,
                                std::size_t skipped) {
    return split(text.substr(text.find(start)), "\n").at(skipped);
  }

  void expect_planted_function_on_top(const std::string& compiler, const std::string& arguments) {
    write_file(folder / "planted.cpp", R"(
#include <benchmark/benchmark.h>
#include <cmath>
[[gnu::noinline]] void set_up(float* x) {
  for (int i = 0; i < 20'000'000; ++i) benchmark::DoNotOptimize(x[i % 64] = 2);
}
static inline float planted(float x) {
  for (int i = 0; i < 300; ++i) x = 1 + 1 / x;
  return x;
}
[[gnu::noinline]] void holder(float* x) {
  for (int i = 0; i < 64; i += 16) benchmark::DoNotOptimize(x[i] = planted(x[i]));
}
void work(benchmark::State& state) {
  float x[64];
  set_up(x);
  for (auto _ : state) holder(x);
}
BENCHMARK(work);
)");
    text = run("planted.cpp --flags -O2 --compiler " + compiler + ' ' + arguments);
    EXPECT_TRUE(line_after(text, "Time in each function", 3).starts_with("planted ")) << text;
    EXPECT_TRUE(has(line_after(text, "Time in each function", 3), "scalar"));
    EXPECT_TRUE(has(line_after(text, "Hot loops", 1), "planted.cpp:8"));
    const std::string name = "work " + compiler + " -O2";
    EXPECT_TRUE(has(stored(name, ".folded"), "work;holder;planted "));
    EXPECT_FALSE(has(stored(name, ".folded"), "set_up"));
    EXPECT_TRUE(has(stored(name, ".svg"), "planted"));
    EXPECT_TRUE(stored(name, ".perf.data").starts_with("PERFILE"));
    EXPECT_TRUE(has(read_file(folder / "r/report.html"), "holder"));
  }

  scratch_folder folder;
  std::string text;
};
using slow_profile = profile;

TEST_F(profile, finds_a_planted_inlined_function_on_top_and_no_set_up_code) {
  expect_planted_function_on_top("g++", "");
  EXPECT_FALSE(has(text, "not identical"));
  EXPECT_TRUE(contains(text, "IPC") || contains(text, "no hardware counters")) << text;
}

TEST_F(slow_profile, does_so_with_clang_and_says_that_frame_pointers_were_added) {
  if (!find_program("clang++")) GTEST_SKIP() << "clang++ is not installed";
  expect_planted_function_on_top("clang++", "--call-graph fp");
  EXPECT_TRUE(has(text, "Frame pointers were added"));
}

TEST_F(slow_profile, records_the_whole_process_of_a_command) {
  write_file(folder / "app/main.cpp",
             "[[gnu::noinline]] void spin() { for (volatile int i = 0; i < 30000000; i = i + 1) {} "
             "}\nint main() { spin(); }");
  write_file(folder / "app/m.toml", R"(flags = "-O2"
[command]
build = '$CXX $CXXFLAGS main.cpp -o "$BUILD_DIR/app"'
run = '"$BUILD_DIR/app"')");
  text = run("app/m.toml");
  EXPECT_TRUE(line_after(text, "Time in each function", 3).starts_with("spin ")) << text;
  EXPECT_TRUE(has(text, "The whole process was recorded"));
}

TEST_F(slow_profile, fills_the_duration_with_a_short_command_and_takes_a_wrong_variant) {
  write_file(folder / "app/main.c", R"(#include <stdio.h>
volatile double zero; volatile int count = 999; int a[999], b[999];
__attribute__((noipa)) void add(int* to, int* from, int n) { for (int i = 0; i < n; ++i) to[i] += from[i]; }
int main(void) { for (int i = 0; i < 4000; ++i) add(a, b, count); double x = zero / zero;
  printf("%d\n", x != x); fputs(__FILE__, stderr); })");
  write_file(folder / "app/m.toml", R"(flags = ["-O2", "-O2 -ffast-math"]
[command]
build = '$CC $CFLAGS "$PWD/main.c" -o app'
run = './app'
check_stdout = true)");
  text = run("app/m.toml --variant '*fast*'");
  EXPECT_EQ(row_of(tables_of(folder / "r"), "g++ -O2 -ffast-math").outcome, results::status::wrong);
  const strings words = split(line_after(text, "[1]  g++ -O2 -ffast-math", 0), " ");
  EXPECT_GT(parse_number(words.at(5)), 100) << text;
  EXPECT_FALSE(has(text, "not identical"));
  for (const std::string& report : {text, read_file(folder / "r/report.html")})
    EXPECT_TRUE(has(report, "-fvect-cost-model=dynamic"));
}

TEST_F(slow_profile, gives_no_shares_from_a_handful_of_samples) {
  const outcome result = run_flagrace(
      split_words("profile --run 'sleep 0.3' --flags -O2 --budget 0.1s --duration 0.1s"),
      folder.path());
  EXPECT_TRUE(exits_with(1, result));
  EXPECT_TRUE(has(result.err, "too few for shares"));
}

TEST_F(slow_profile, shows_scalar_against_256_bit_code_on_the_particle_kernel) {
  if (isa_level(cpu_features()) < "x86-64-v3") GTEST_SKIP() << "this CPU lacks AVX2";
  text = run(
      "quick --backend scalar --backend xsimd --flags '-O2 -march=x86-64-v3' --workload particle");
  EXPECT_TRUE(has(line_after(text, "[1]  scalar", 0), "  scalar  "));
  EXPECT_TRUE(has(line_after(text, "[2]  xsimd", 0), "256-bit"));
  EXPECT_FALSE(has(text, "not identical"));
}

TEST(profile_refusal, a_missing_or_forbidden_perf_gets_its_remedy_before_anything_is_built) {
  const scratch_folder folder;
  program call = flagrace_program({"profile", "quick"}, folder.path());
  call.environment["PATH"] = folder.path();
  EXPECT_TRUE(has(run_flagrace(call).err, "try: install linux-perf"));
  write_file(
      folder / "perf",
      "#!/bin/sh\necho 'Consider adjusting /proc/sys/kernel/perf_event_paranoid' >&2; exit 255");
  fs::permissions(folder / "perf", fs::perms::owner_all);
  EXPECT_TRUE(has(run_flagrace(call).err, "try: sudo sysctl kernel.perf_event_paranoid=2"));
  write_script(folder / "perf", "#!/bin/sh\ncase \"$*\" in *--control*) exit 129 ;; esac");
  call.environment["PATH"] += ":/usr/bin";
  EXPECT_TRUE(has(run_flagrace(call).err, "try: install perf 5.10 or later"));
  EXPECT_FALSE(fs::exists(folder / "flagrace-runs"));
}

}  // namespace
}  // namespace flagrace::testing
