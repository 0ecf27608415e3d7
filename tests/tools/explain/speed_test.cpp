// Nothing here asserts a time. Each difference is many times over, in the work that is done.

#include "results/print/html/flame_graph.hpp"
#include "support/error.hpp"
#include "tests/tools/explain/explaining.hpp"
#include "tools/profile/perf.hpp"

namespace flagrace::testing {
namespace {

class slow_explaining_speed : public explaining {
 protected:
  void SetUp() override {
    try {
      tools::require_perf();
    } catch (const error& problem) {
      GTEST_SKIP() << problem.what();
    }
    user.write("main.c", R"(#include <stdio.h>
unsigned char a[4096], b[4096];
volatile int count = 4096;
__attribute__((noinline)) void blend(unsigned char* to, const unsigned char* from, int n) {
  for (int i = 0; i < n; ++i)
    to[i] = to[i] + from[i] + 1; /* <b> */
}
int main(void) { for (int i = 0; i < 12000; ++i) blend(a, b, count); printf("%d\n", a[9]); })");
    user.write("matrix.toml", "flags = '-O2'\n[source]\nfiles = 'main.c'\n");
  }
};

TEST_F(slow_explaining_speed, names_the_part_of_o3_the_function_and_the_loop) {
  ASSERT_NO_FATAL_FAILURE(explain("-O3 -fno-plt", {}, "1s"));
  EXPECT_EQ(told.at("kind"), "speed");
  EXPECT_EQ(list("flags"), strings{"-fvect-cost-model=dynamic"}) << text;
  EXPECT_EQ(list("functions"), strings{"blend"});
  EXPECT_EQ(list("files"), strings{"main.c"});
  EXPECT_EQ(told.at("shares").size(), 3U);
  const nlohmann::json& loop = told.at("loops").at(0);
  EXPECT_EQ(loop.at("against").at("place"), "main.c:5");
  EXPECT_EQ(loop.at("variant").at("width"), "128-bit");
  EXPECT_TRUE(has(text, "at -O2, GCC leaves out"));
  const std::string report = read_file(user.out / "report.html");
  for (const char* part : {"paddb", "movzbl", "/* &lt;b&gt; */", "% in the faster variant"})
    EXPECT_TRUE(has(report, part));
}

TEST_F(slow_explaining_speed, races_the_flag_that_a_remark_suggests_and_blames_nothing_for_twins) {
  ASSERT_NO_FATAL_FAILURE(explain("-O2 -DUNUSED", {}, "1s"));
  EXPECT_TRUE(has(text, "the very same code"));
  EXPECT_TRUE(list("flags").empty());
  EXPECT_TRUE(list("functions").empty());
  const nlohmann::json& advice = told.at("advice").at(0);
  EXPECT_EQ(advice.at("flags"), "-fvect-cost-model=dynamic");
  EXPECT_TRUE(advice.contains("speedup"));
}

TEST(differential_flame_graph, compares_times_and_not_shares) {
  const std::string svg = results::differential_flame_graph_svg(
      "main;fit 80\nmain;read 20\n", "main;fit 50\nmain;read 50\n", 0.4, "slow");
  EXPECT_TRUE(has(svg, "fit (80.0%; -75% in"));
  EXPECT_TRUE(has(svg, "read (20.0%; +0% in"));
  EXPECT_TRUE(has(svg, "main (100.0%; -60% in"));
}

}  // namespace
}  // namespace flagrace::testing
