#include "support/system/machine.hpp"
#include "tests/tools/explain/explaining.hpp"

namespace flagrace::testing {
namespace {

const strings gcc_reordering = {"-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"};

class explaining_faults : public explaining {
 protected:
  void write_c_program(const std::string& text) const {
    user.write("main.c", "#include <stdio.h>\n" + text);
    user.write("matrix.toml", "flags = '-O0'\n[source]\nfiles = 'main.c'\n");
  }

  void expect_kahan_blamed() const {
    EXPECT_EQ(told.at("kind"), "wrong");
    EXPECT_EQ(list("files"), (strings{"src/total.cpp", "src/kahan.hpp"})) << text;
    EXPECT_EQ(list("functions"), strings{"kahan::add"}) << text;
    EXPECT_TRUE(has(text,
                    "[[file_flags]]\nmatch = \"src/total.cpp\"\n"
                    "flags = \"-fno-associative-math\"\n"));
  }
};
using slow_explaining_faults = explaining_faults;

TEST_F(explaining_faults, names_a_headers_inlined_function_and_prints_a_repair_that_can_be_pasted) {
  write_kahan_program();
  const std::string code = "[source]\nfiles = ['main.cpp', 'src/total.cpp']\n";
  user.write("matrix.toml", "flags = ['-O2', '-O3 -ffast-math']\n" + code);
  ASSERT_NO_FATAL_FAILURE(explain("*fast*"));
  expect_kahan_blamed();
  EXPECT_EQ(list("flags"), gcc_reordering);
  const std::string report = read_file(user.out / "report.html");
  EXPECT_TRUE(has(report, "the flags only in kahan::add"));
  EXPECT_TRUE(has(report, "the flags in all but kahan::add"));
  EXPECT_EQ(run_flagrace({"collate", user.out, "--format", "html"}).out, report);
  EXPECT_EQ(user.row(told.at("variant").get<std::string>()).outcome, results::status::wrong);

  const std::size_t start = text.find("flags = [");
  user.write("matrix.toml", text.substr(start, text.find("For your build") - start) + code);
  EXPECT_TRUE(
      exits_with(0, user.flagrace("check", {"--flags", "-O2", "--flags", "-O3 -ffast-math"})));
}

TEST_F(explaining_faults, names_flush_to_zero_as_an_effect_of_the_link_and_repairs_it) {
  write_c_program(R"(volatile double least = 3e-308, scale = 1e308;
static double harmless(void) { return scale / 4; }
static double faint(void) { volatile double tiny = least / 64, scaled = tiny * scale; return scaled; }
int main(void) { printf("%g %g\n", harmless(), faint()); })");
  ASSERT_NO_FATAL_FAILURE(explain("-O2 -ffast-math"));
  EXPECT_EQ(list("flags"), strings{"-funsafe-math-optimizations"});
  EXPECT_EQ(told.at("link_time"), true);
  EXPECT_EQ(list("files"), strings{"main.c"});
  EXPECT_EQ(list("functions"), strings{"faint"});
  EXPECT_TRUE(has(text, "flushes subnormal numbers"));
  const strings repair = told.at("repair").at("flags");
  EXPECT_TRUE(contains(repair, "-fassociative-math"));
  EXPECT_FALSE(contains(repair, "-ffast-math"));
}

TEST_F(explaining_faults, shows_the_sanitizers_report_from_the_blamed_function_and_not_the_first) {
  write_c_program(R"(volatile int most = 2147483600, wide = 40, sink;
static void harmless(void) { sink = 1 << wide; }
static int grows(int x) { int y = x + 100; return y > x; }
int main(void) { harmless(); printf("%d\n", grows(most)); })");
  ASSERT_NO_FATAL_FAILURE(explain("-O2"));
  EXPECT_EQ(list("flags"), (strings{"-fstrict-overflow", "-O2"}));
  EXPECT_EQ(list("functions"), strings{"grows"});
  EXPECT_TRUE(has(text, "main.c:4:"));
  EXPECT_TRUE(has(text, "signed integer overflow"));
  EXPECT_TRUE(has(read_file(user.out / "report.html"), "shift exponent"));
}

TEST_F(explaining_faults, refuses_a_variant_that_is_unknown_ambiguous_or_the_baseline) {
  user.write("main.c", "int main(void) {}");
  user.write("matrix.toml", "[source]\nfiles = 'main.c'\n");
  for (const auto& [name, part] : text_map{{"gcc-O3", "nothing is called"},
                                           {"*-O3*", "matches 2 variants"},
                                           {"-O2", "--against"}}) {
    const outcome result = user.flagrace("explain", {"--variant", name});
    EXPECT_TRUE(exits_with(2, result));
    EXPECT_TRUE(has(result.err, part));
  }
  EXPECT_FALSE(fs::exists(user.folder / "flagrace-runs"));
}

TEST_F(slow_explaining_faults, works_through_a_line_that_compiles_and_links_at_once_with_clang) {
  if (!find_program("clang++")) GTEST_SKIP() << "clang++ is not installed";
  write_kahan_program();
  user.write("matrix.toml", R"(compilers = "clang++"
[command]
build = '$CXX $CXXFLAGS -std=c++17 -Werror main.cpp src/total.cpp -o app -lm'
run = './app'
check_stdout = true)");
  ASSERT_NO_FATAL_FAILURE(explain("-Ofast"));
  expect_kahan_blamed();
  EXPECT_EQ(list("flags"), (strings{"-fassociative-math", "-fno-signed-zeros"}));
}

TEST_F(slow_explaining_faults, finds_two_culprits_in_the_libraries_of_a_cmake_project) {
  write_kahan_program();
  user.write("src/valid.c", R"(volatile double zero;
static int is_missing(double x) { return x != x; }
int count_missing(void) { return is_missing(zero / zero) ? 7 : 3; })");
  user.write("report.cpp", R"(#include <cstdio>
extern "C" int count_missing();
static int printed = std::printf("%d\n", count_missing());)");
  user.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.19)
project(app C CXX)
add_library(total STATIC src/total.cpp)
add_library(valid SHARED src/valid.c)
add_executable(app main.cpp report.cpp)
target_link_libraries(app total valid))");
  user.write("matrix.toml", "[cmake]\ntarget = 'app'\n");
  ASSERT_NO_FATAL_FAILURE(explain("-O2 -ffast-math"));
  EXPECT_TRUE(contains(list("flags"), "-ffinite-math-only")) << text;
  EXPECT_TRUE(contains(list("flags"), "-fassociative-math"));
  strings functions = list("functions");
  std::ranges::sort(functions);
  EXPECT_EQ(functions, (strings{"is_missing", "kahan::add"}));
  EXPECT_EQ(told.at("repair").at("file_flags").size(), 2U);
}

TEST_F(slow_explaining_faults, repairs_the_raced_program_where_a_test_has_shown_a_headers_fault) {
  write_kahan_program();
  user.write("test.cpp", R"(#include "src/kahan.hpp"
int main() {
  kahan k{large};
  for (int i = 0; i < 64; ++i) k.add(small);
  volatile double sum = k.sum;
  return sum - large == 32 ? 0 : 1;
})");
  const std::string code = R"([source]
files = ["main.cpp", "src/total.cpp"]
check_stdout = false
check_command = '$CXX $CXXFLAGS test.cpp -o "$BUILD_DIR/t" && "$BUILD_DIR/t"'
)";
  user.write("matrix.toml", code);
  ASSERT_NO_FATAL_FAILURE(explain("-O2 -ffast-math"));
  EXPECT_EQ(list("files"), (strings{"test.cpp", "src/kahan.hpp"})) << text;
  EXPECT_TRUE(has(text, "-fno-associative-math in src/total.cpp, test.cpp"));
  const std::size_t start = text.find("flags = [");
  user.write("matrix.toml", text.substr(start, text.find("For your build") - start) + code);
  EXPECT_TRUE(exits_with(0, user.flagrace("check")));

  // Without a function that they share, nothing says which of the program's files are safe.
  user.write("test.cpp",
             "volatile double zero;\nint main() { double x = zero / zero; return x == x; }");
  user.write("matrix.toml", code);
  ASSERT_NO_FATAL_FAILURE(explain("-O2 -ffast-math"));
  EXPECT_EQ(told.at("repair").at("variant"), "g++ -O2 -ffast-math -fno-finite-math-only");
}

TEST_F(slow_explaining_faults, blames_the_function_without_a_return_and_wants_a_rival_that_works) {
  user.write("main.cpp", R"(#include <cstdio>
volatile int count = 3;
int cells[8];
static int fill() { for (int i = 0; i < count; ++i) cells[i] = i; }
int main() { fill(); std::printf("%d\n", cells[2]); })");
  user.write("matrix.toml", "[source]\nfiles = 'main.cpp'\n");
  const outcome result = user.flagrace("explain", {"--variant", "-O3", "--timeout", "1s"});
  EXPECT_TRUE(exits_with(2, result));
  EXPECT_TRUE(has(result.err, "\"g++ -O2\" does not work either"));
  if (!contains(user.call({"g++", "-dumpversion"}), "12")) GTEST_SKIP() << "GCC 13 traps at -O0";
  ASSERT_NO_FATAL_FAILURE(explain("-O2", {"--against", "-O0", "--timeout", "1s"}));
  EXPECT_EQ(list("functions"), strings{"fill"}) << text;
  EXPECT_TRUE(has(text, "undefined behaviour"));
}

TEST_F(slow_explaining_faults, blames_nothing_for_a_fault_that_does_not_come_back) {
  write_c_program(R"(int main(void) {
#ifdef __OPTIMIZE__
  if (remove("once") == 0) puts("unlucky");
#endif
  puts("1");
})");
  user.write("once", "");
  ASSERT_NO_FATAL_FAILURE(explain("-O2"));
  EXPECT_TRUE(list("flags").empty()) << text;
  EXPECT_TRUE(list("functions").empty());
  EXPECT_TRUE(has(text, "comes and goes"));
}

TEST_F(slow_explaining_faults, takes_march_apart_for_a_fused_multiply_add) {
  if (isa_level(cpu_features()) < "x86-64-v3") GTEST_SKIP() << "this CPU lacks FMA";
  write_c_program(R"(volatile double side = 1.1;
static double rest(void) { volatile double square = side * side; return side * side - square; }
int main(void) { printf("%g\n", 1e18 * rest()); })");
  ASSERT_NO_FATAL_FAILURE(explain("-O3 -march=x86-64-v3", {"--against", "-O2"}));
  EXPECT_EQ(list("flags"), strings{"-mfma"});
  EXPECT_EQ(list("undo"), strings{"-ffp-contract=off"});
  EXPECT_EQ(list("functions"), strings{"rest"});
}

TEST_F(slow_explaining_faults, explains_a_crash_and_says_that_sanitizers_miss_aliasing) {
  write_c_program(R"(int cell; void *volatile one = &cell, *volatile other = &cell;
static int pun(int *a, float *b) { *a = 5; *b = 0; return *a; }
int main(void) { if (pun(one, other) != 0) __builtin_trap(); puts("1"); })");
  ASSERT_NO_FATAL_FAILURE(explain("-O2"));
  EXPECT_EQ(list("flags"), (strings{"-fstrict-aliasing", "-O2"}));
  EXPECT_EQ(list("functions"), strings{"pun"});
  EXPECT_TRUE(has(text, "SIGILL"));
  EXPECT_TRUE(has(text, "wrong type"));
}

TEST_F(slow_explaining_faults, blames_no_flag_for_a_backend_that_is_wrong_with_any) {
  user.write("main.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", ANSWER); }");
  user.write("matrix.toml", R"(flags = ["-O1", "-O2"]
backend = [{name = "a", defines = ["ANSWER=1"]}, {name = "b", defines = ["ANSWER=2"]}]
[source]
files = "main.c")");
  ASSERT_NO_FATAL_FAILURE(explain("b g++ -O2"));
  EXPECT_EQ(told.at("kind"), "wrong");
  EXPECT_TRUE(list("flags").empty());
  EXPECT_TRUE(told.at("repair").is_null());
  EXPECT_TRUE(has(text, "no flag was shown to be the cause"));
}

TEST_F(slow_explaining_faults, names_the_function_of_a_lane_kernel) {
  user.write("round.hpp", R"(#include <flagrace/kernel.hpp>
using namespace flagrace::lanes;
FLAGRACE_FN floats nearest(floats x) { return (x + floats(12582912.f)) - floats(12582912.f); }
struct rounding {
  static constexpr int inputs = 1, outputs = 1;
  static void input(flagrace::input_rows& rows) { for (int i = 0; i < 99; ++i) rows.add({rows.uniform(1, 9)}); }
  static FLAGRACE_FN void compute(const floats* in, floats* out) {
    out[0] = nearest(in[0] * floats(9.f));
  }
};
FLAGRACE_KERNEL(rounding);
)");
  user.write("matrix.toml", "backends = 'xsimd'\nflags = '-O2'\n[source]\nfiles = 'round.hpp'\n");
  ASSERT_NO_FATAL_FAILURE(explain("-O2 -ffast-math"));
  EXPECT_EQ(list("flags"), gcc_reordering);
  EXPECT_EQ(list("functions"), strings{"nearest"}) << text;
}

TEST_F(slow_explaining_faults, names_xsimds_sine_in_the_particle_kernel) {
  if (isa_level(cpu_features()) < "x86-64-v3") GTEST_SKIP() << "this CPU lacks AVX2";
  user.write("matrix.toml", R"(backends = "xsimd"
flags = "-O3 -march=native"
common_flags = "-DNDEBUG"
[[workload]]
kernel = "particle")");
  ASSERT_NO_FATAL_FAILURE(explain("-O3 -march=native -ffast-math"));
  if (told.at("kind") == "speed") GTEST_SKIP() << "this xsimd and compiler survive -ffast-math";
  EXPECT_EQ(list("flags"), strings{"-fno-signed-zeros"});
  EXPECT_EQ(list("functions").at(0), "xsimd::kernel::sincos");
}

}  // namespace
}  // namespace flagrace::testing
