#include <fmt/core.h>

#include <algorithm>

#include "results/print/printers.hpp"
#include "results/summary/overview.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

using testing::has;

TEST(brief_report, many_workloads_give_the_mean_the_extremes_and_the_faults_on_one_screen) {
  testing::fake_run run({.jitter = 1e-4});
  for (int i = 0; i < 100; ++i) {
    const double time = i == 17 ? 25 : i == 42 ? 200 : i % 2 == 0 ? 50 : 100;
    run.race(fmt::format("w{}", i), {{"base", 100}, {"other", time}, {"broken", 100}}, 10);
  }
  run.set_status("w5", "broken", status::wrong, "it differs");
  const summary tables = run.summarize();
  const overview whole = overview_of(tables);
  EXPECT_EQ(whole.variants.at(0).variant, "other");
  // 49 halvings, one quartering and one doubling.
  EXPECT_NEAR(testing::got(whole.variants[0].mean).value, std::exp2(0.5), 1e-3);
  EXPECT_EQ(whole.variants.back().not_ok, 1U);
  EXPECT_EQ(whole.gains.at(0)->workload, "w17");
  EXPECT_EQ(whole.losses.at(0)->workload, "w42");

  const std::string text = print_console(tables);
  EXPECT_LE(std::ranges::count(text, '\n'), 40) << text;
  for (const char* part : {"1.414x", "w17", "w42", "1 row, such as broken on w5: it differs"})
    EXPECT_TRUE(has(text, part));
  EXPECT_TRUE(has(print_markdown(tables), "w99"));
}

TEST(brief_report, many_variants_give_the_best_the_baseline_and_the_worst) {
  testing::fake_run run({.jitter = 1e-4});
  testing::true_times times = {{"base", 250}};
  for (int i = 100; i < 400; ++i) times.emplace_back(fmt::format("v{}.", i), i);
  run.race("w", times, 10);
  const std::string text = print_console(run.summarize());
  EXPECT_LE(std::ranges::count(text, '\n'), 40) << text;
  for (const char* part : {"v100.", "2.500x", "baseline", "v399."}) EXPECT_TRUE(has(text, part));
  EXPECT_FALSE(has(text, "v200."));
  EXPECT_TRUE(has(print_console(run.summarize({.workloads = {"w"}})), "v200."));
}

}  // namespace
}  // namespace flagrace::results
