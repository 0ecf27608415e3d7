#include <fmt/core.h>

#include <cmath>
#include <random>

#include "matrix/subjects/programs/compare_output.hpp"
#include "matrix/subjects/project/flag_audit.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

std::string conflict(const char* line, const char* wanted) {
  return matrix::find_flag_conflict(split(line, " "), split(wanted, " "), "g++");
}

TEST(flag_audit, the_last_flag_of_a_kind_counts) {
  EXPECT_EQ(conflict("g++ -O3 -DA=2 -O2 -DA=1 -Wall", "-O2 -DA=1"), "");
  EXPECT_EQ(conflict("g++ -O2 -O3 -flto -flto=auto", "-O2 -O3 -flto"), "");
  EXPECT_TRUE(has(conflict("g++ -O2 -O3 -O2", "-O2 -O3"), "-O2, which overrides -O3"));
  EXPECT_TRUE(has(conflict("g++ -flto -fno-lto", "-flto"), "-fno-lto, which overrides -flto"));
  EXPECT_TRUE(has(conflict("g++ -DA -UA", "-DA"), "-UA, which overrides -DA"));
  EXPECT_TRUE(has(conflict("g++ -O2", "-O2 -funroll-loops"), "without -funroll-loops"));
}

TEST(flag_audit, flags_that_guard_correctness_are_never_overridden) {
  EXPECT_TRUE(has(conflict("g++ -fno-finite-math-only -Ofast", "-Ofast"), "not safe"));
  EXPECT_TRUE(has(conflict("g++ -fwrapv -fno-wrapv", "-fno-wrapv"), "not safe"));
  EXPECT_EQ(conflict("g++ -fno-fast-math -fwrapv -O3", "-O3"), "");
}

TEST(flag_audit, instruction_sets_are_compared_by_what_they_allow) {
#ifndef __x86_64__
  GTEST_SKIP() << "these are x86 flags";
#endif
  EXPECT_TRUE(has(conflict("g++ -m64 -mavx2 -march=x86-64", "-march=x86-64"), "with -mavx2"));
  EXPECT_TRUE(has(conflict("g++ -march=haswell -msse4.2", "-msse4.2"), "with -march=haswell"));
  EXPECT_EQ(conflict("g++ -march=haswell -march=x86-64", "-march=x86-64"), "");
  EXPECT_EQ(conflict("g++ -msse4.2 -march=haswell", "-march=haswell"), "");
  EXPECT_EQ(matrix::unasked_flags(split("g++ -O3 -mavx2 -fPIC -O2", " "), {"-O2"}),
            strings{"-mavx2"});
}

bool agree(const std::string& a, const std::string& b, matrix::output_tolerance tolerance = {}) {
  return matrix::compare_output(a, b, tolerance).reason.empty();
}

TEST(compare_output, text_and_counts_are_exact_and_other_numbers_are_not) {
  EXPECT_TRUE(agree("m=1.000001GeV, (-0.0) nan", "m=1.0GeV,   (0) -nan"));
  EXPECT_FALSE(agree("1.0", "nan"));
  EXPECT_FALSE(agree("1.0", "-1.0"));
  EXPECT_FALSE(agree("1 2", "1"));
  EXPECT_FALSE(agree("a\nb", "a"));
  EXPECT_FALSE(agree("sum 12345678901234567890", "sum 12345678901234567891"));
  EXPECT_FALSE(agree("hash 123456789a", "hash 123456788a", {1e-3}));
  EXPECT_TRUE(agree("1000000", "1000001", {1e-3}));
  EXPECT_FALSE(agree("1e-17", "-2e-17"));
  EXPECT_TRUE(agree("1e-17", "-2e-17", {.absolute = 1e-12}));
}

TEST(compare_output, of_a_long_line_it_shows_the_part_that_differs) {
  const std::string start = join(strings(50, "1.25"), " ");
  const std::string reason =
      matrix::compare_output(start + " 7.01 2", start + " 7.02 2", {}).reason;
  EXPECT_TRUE(has(reason, R"(1.25 7.01 2" in place of "... 1.25)"));
  EXPECT_TRUE(has(reason, "1.25 7.02 2"));
}

TEST(compare_output, the_tolerance_holds_at_every_magnitude_and_in_every_notation) {
  std::mt19937 random(1);
  for (int i = 0; i < 500; ++i) {
    const double x =
        (i % 2 != 0 ? 1 : -1) * std::exp(std::uniform_real_distribution(-9., 40.)(random));
    const std::string expected = fmt::format("x={:+.9e};", x);
    EXPECT_TRUE(agree(fmt::format("x={:.15f};", x * (1 + 0.9e-4)), expected, {1e-4})) << x;
    EXPECT_FALSE(agree(fmt::format("x={:.15f};", x * (1 + 1.1e-4)), expected, {1e-4})) << x;
  }
}

}  // namespace
}  // namespace flagrace::testing
