#include "results/print/document/search.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

/// What a search says whose last race had these times, and whose find is the last of them.
std::string ending_of(const true_times& times, double noise, std::uint64_t seed = 1) {
  fake_run run({.process = noise}, seed);
  run.race("w", times, 12);
  run.info.search = search_info{.variant = times.back().first, .seconds = 60};
  return join(outcome_lines(decide(run.data()), "my run"), "\n");
}

TEST(search_outcome, ships_a_clear_winner_and_gives_its_gain_over_each_rival) {
  const std::string text =
      ending_of({{"vc g++ -O2", 100}, {"vc g++ -O3", 80}, {"vc g++ -O3 -flto", 40}}, 1e-5);
  EXPECT_EQ(text,
            "Ship \"vc g++ -O3 -flto\". On fresh samples:\n"
            "  2.500x (2.500-2.500) the speed of -O2: faster\n"
            "  2.000x (2.000-2.000) the speed of -O3: faster");
}

TEST(search_outcome, says_that_nothing_helps_only_where_a_gain_is_ruled_out) {
  const true_times times = {{"vc g++ -O2", 100}, {"vc g++ -O3", 100}};
  EXPECT_TRUE(ending_of(times, 0.002).starts_with("Nothing beat the baseline: keep"));
  const std::string open = ending_of(times, 0.2);
  EXPECT_TRUE(has(open, "inconclusive"));
  EXPECT_TRUE(has(open, "flagrace search --resume --out 'my run' --budget "));
}

TEST(search_outcome, warns_that_a_small_gain_in_one_layout_can_be_luck) {
  const auto is_warned = [](double time, int layouts) {
    fake_run run({.process = 1e-4}, 1);
    run.race("w", {{"vc g++ -O2", 100}, {"vc g++ -O3", time}}, 12);
    run.info.search = search_info{.variant = "vc g++ -O3"};
    run.info.rules.layouts = layouts;
    return contains(search_text(decide(run.data()), "run", 10), "had one layout");
  };
  EXPECT_TRUE(is_warned(98, 1));
  EXPECT_FALSE(is_warned(98, 10));
  EXPECT_FALSE(is_warned(90, 1));
  EXPECT_FALSE(is_warned(100, 1));
}

TEST(search_outcome, never_ships_on_unsure) {
  std::map<bool, int> endings;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const std::string text =
        ending_of({{"vc g++ -O2", 100}, {"vc g++ -O3", 94}, {"vc g++ -O3 -flto", 90}}, 0.03, seed);
    ++endings[text.starts_with("Ship")];
    EXPECT_FALSE(text.starts_with("Ship") && contains(text, "unsure")) << text;
  }
  EXPECT_GT(endings[true], 5);
  EXPECT_GT(endings[false], 5);
}

}  // namespace
}  // namespace flagrace::testing
