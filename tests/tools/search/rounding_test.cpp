#include "support/system/process.hpp"
#include "support/words.hpp"
#include "tests/testing.hpp"
#include "tools/search/catalogue.hpp"

namespace flagrace::testing {
namespace {

/// Sums of the kinds that vectorisers and loop optimisers like, whose bits depend on their order.
constexpr const char* sums = R"(
extern "C" int printf(const char*, ...);
constexpr int n = 96;
float a[n][n], b[n][n], c[n][n], rows[n], columns[n];
__attribute__((noinline)) float dot(const float* x, const float* y, int count) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += x[i] * y[i] / 3;
  return sum;
}
__attribute__((noinline)) float total(const float* x, int count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; ++i) sum += x[i];
  return sum;
}
__attribute__((noinline)) void nests() {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      rows[i] += a[i][j];
      columns[j] += b[i][j];
      for (int k = 0; k < n; ++k) c[i][j] += a[i][k] * b[k][j];
    }
}
int main(int count, char**) {
  for (int i = 0; i < n * n; ++i) {
    a[i / n][i % n] = 1.0F / float(i + count);
    b[i / n][i % n] = float(i % 89) / 7 - 6;
  }
  nests();
  for (int i = 0; i < n; ++i)
    printf("%a %a %a %a\n", dot(a[i], b[i], n - count), total(c[i], n - count), rows[i], columns[i]);
}
)";

class search_flags_with : public ::testing::TestWithParam<const char*> {
 protected:
  std::string output_with(const strings& flags) const {
    program build{{GetParam(), "sums.cpp", "-o", "sums"}, folder.path()};
    append(build.arguments, flags);
    build.arguments.emplace_back("-ffp-contract=off");
    EXPECT_TRUE(run_program(build).is_success());
    return run_program({{folder / "sums"}, folder.path()}).out;
  }

  scratch_folder folder;
};

TEST_P(search_flags_with, change_no_bit_of_a_sum_unless_unsafe_maths_is_asked_for) {
  if (!find_program(GetParam())) GTEST_SKIP() << GetParam() << " is not installed";
  write_file(folder / "sums.cpp", sums);
  const matrix::matrix_spec spec{.folder = folder.path()};
  matrix::build_cache cache(folder / "cache");
  progress silent;
  const matrix::variant toolchain{.compiler = GetParam()};
  const tools::flag_space space = tools::make_space(
      toolchain, toolchain.compiler == "clang++", {.isa = "x86-64-v2"}, [&](const auto& options) {
        return tools::known_choices(options, toolchain, {spec, {}, cache, silent});
      });

  const std::string expected = output_with({"-O0"});
  ASSERT_NE(output_with({"-O3", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"}),
            expected);
  for (std::size_t option = 0; option < space.options.size(); ++option) {
    for (std::size_t choice = 1; choice < space.options[option].choices.size(); ++choice) {
      const matrix::variant tried =
          space.variant_at(space.changed(space.start(), {{option, choice}}));
      EXPECT_TRUE(output_with(tried.flags) == expected) << tried.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(slow_compiler, search_flags_with, ::testing::Values("g++", "clang++"),
                         [](const auto& it) { return it.index == 0 ? "gcc" : "clang"; });

}  // namespace
}  // namespace flagrace::testing
