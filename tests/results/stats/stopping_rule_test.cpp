// Intervals, verdicts and the race, on seeded simulated timings.

#include <fmt/core.h>

#include <cmath>

#include "results/stats/stopping_rule.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

strings names_of(const true_times& times) {
  strings names;
  for (const auto& entry : times) names.push_back(entry.first);
  return names;
}

/// Races as a run does: until the rule has decided, or the budget is spent.
stopping_rule run_race(fake_run& run, const true_times& times, std::size_t budget_blocks) {
  stopping_rule rule(names_of(times), run.add_workload("w", times), run.info.rules);
  std::mt19937_64 random(1);
  while (!rule.is_decided() && rule.blocks() < budget_blocks) {
    const strings names = rule.next_entrants(32, random);
    true_times active = times;
    std::erase_if(active, [&](const auto& entry) { return !contains(names, entry.first); });
    rule.add_block(run.add_block("w", active));
  }
  return rule;
}

struct trial {
  true_times times;
  disturbance noise = noisy;
  std::size_t budget_blocks = 60;
  int layouts = 1;
  int blocks_per_worker = 0;
};

/// Shares of the runs.
struct rates {
  /// A variant as fast as the baseline was called faster or slower.
  double false_call = 0;
  /// Every interval held its true value.
  double covered = 0;
  /// Every variant that differs from the baseline was called what it is.
  double found = 0;
  /// The truly fastest variant was among the leaders.
  double best_leads = 0;
  double stopped_early = 0;
};

rates simulate(const trial& setting, int runs) {
  rates seen;
  const double one = 1.0 / runs;
  for (int seed = 0; seed < runs; ++seed) {
    fake_run run(setting.noise, static_cast<std::uint64_t>(seed));
    run.info.rules.layouts = setting.layouts;
    run.blocks_per_worker = setting.blocks_per_worker;
    const stopping_rule rule = run_race(run, setting.times, setting.budget_blocks);
    bool is_false = false;
    bool is_covered = true;
    bool is_found = true;
    auto best = setting.times[0];
    for (const auto& entry : setting.times) {
      const ratio speedup = got(rule.speedup(entry.first));
      const double truth = setting.times[0].second / entry.second;
      const verdict call = judge(speedup, run.info.rules.margin);
      is_false = is_false || (truth == 1 && (call == verdict::faster || call == verdict::slower));
      is_covered = is_covered && got(speedup.low) <= truth && truth <= got(speedup.high);
      is_found =
          is_found && (truth == 1 || call == (truth > 1 ? verdict::faster : verdict::slower));
      if (entry.second < best.second) best = entry;
    }
    seen.false_call += is_false ? one : 0;
    seen.covered += is_covered ? one : 0;
    seen.found += is_found ? one : 0;
    seen.best_leads += contains(rule.leaders(), best.first) ? one : 0;
    const bool has_stopped = rule.is_decided() || rule.active().size() < setting.times.size();
    seen.stopped_early += has_stopped ? one : 0;
  }
  fmt::print(
      "{} runs: false calls {:.1f}%, all covered {:.1f}%, found {:.1f}%, best leads {:.1f}%, "
      "stopped early {:.1f}%\n",
      runs, 100 * seen.false_call, 100 * seen.covered, 100 * seen.found, 100 * seen.best_leads,
      100 * seen.stopped_early);
  return seen;
}

TEST(calibration, twelve_identical_variants_are_rarely_called_different) {
  const rates seen = simulate({identical(12), noisy, 30}, 150);
  EXPECT_LE(seen.false_call, 0.05);
  EXPECT_GE(seen.covered, 0.93);
}

TEST(calibration, intervals_hold_when_races_stop_early) {
  const rates seen = simulate({mixed_field, calm}, 150);
  EXPECT_GE(seen.stopped_early, 0.9);
  EXPECT_GE(seen.covered, 0.93);
  EXPECT_GE(seen.best_leads, 0.95);
}

TEST(calibration, two_percent_is_found_in_150_noisy_blocks) {
  EXPECT_GE(simulate({{{"base", 100}, {"more", 102}}, noisy, 150}, 60).found, 0.9);
}

TEST(calibration, layout_luck_is_not_taken_for_a_difference) {
  disturbance luck = calm;
  luck.layout = 0.02;
  EXPECT_GE(simulate({identical(3), luck, 30, 1}, 40).false_call, 0.5);
  EXPECT_GE(simulate({identical(3), luck, 30, 5}, 150).covered, 0.93);
}

TEST(calibration, five_workers_count_as_five_and_still_find_a_fifth) {
  const rates seen = simulate({{{"base", 100}, {"twin", 100}, {"fast", 80}}, noisy, 30, 1, 6}, 150);
  EXPECT_GE(seen.covered, 0.93);
  EXPECT_GE(seen.found, 0.9);
}

TEST(slow_calibration, twelve_identical_variants_on_a_noisy_machine) {
  const rates seen = simulate({identical(12), noisy, 60}, 400);
  EXPECT_LE(seen.false_call, 0.05);
  EXPECT_GE(seen.covered, 0.93);
}

TEST(slow_calibration, twelve_identical_variants_that_stop_early) {
  const rates seen =
      simulate({identical(12), {.jitter = 0.005, .process = 0.005, .drift = 0.01}, 400}, 400);
  EXPECT_GE(seen.stopped_early, 0.9);
  EXPECT_LE(seen.false_call, 0.05);
  EXPECT_GE(seen.covered, 0.93);
}

TEST(slow_calibration, a_mixed_field_on_a_noisy_machine) {
  const rates seen = simulate({mixed_field, noisy, 100}, 400);
  EXPECT_GE(seen.covered, 0.93);
  EXPECT_GE(seen.best_leads, 0.95);
}

TEST(slow_calibration, two_percent_on_a_noisy_machine) {
  const rates seen = simulate({{{"base", 100}, {"more", 102}}, noisy, 150}, 400);
  EXPECT_GE(seen.found, 0.9);
  EXPECT_GE(seen.covered, 0.93);
}

TEST(slow_calibration, a_hundred_and_three_hundred_identical_variants) {
  for (const int count : {100, 300}) {
    // Long enough for three checkpoints, and for a few blocks after the last.
    const auto blocks = 50 * static_cast<std::size_t>((count + 29) / 31);
    const rates seen = simulate({identical(count), noisy, blocks}, 100);
    EXPECT_LE(seen.false_call, 0.05);
    EXPECT_GE(seen.covered, 0.93);
  }
}

TEST(statistics, verdicts_follow_the_interval_and_the_margin) {
  EXPECT_EQ(judge({1.02, 1.001, 1.04}, 0.01), verdict::faster);
  EXPECT_EQ(judge({0.98, 0.96, 0.999}, 0.01), verdict::slower);
  EXPECT_EQ(judge({1.005, 1.002, 1.008}, 0.01), verdict::same);
  EXPECT_EQ(judge({1.008, 1.002, 1.014}, 0.01), verdict::unsure);
  EXPECT_EQ(judge({1.5, 0.99, 2.3}, 0.01), verdict::unsure);
  EXPECT_EQ(judge({2}, 0.01), verdict::unsure);
}

TEST(statistics, the_error_shares_that_one_race_can_meet_sum_to_at_most_one) {
  double sum = error_share(13);
  for (std::size_t checkpoint = checkpoint_after(0); checkpoint < 1'000'000'000;
       checkpoint = checkpoint_after(checkpoint)) {
    sum += error_share(checkpoint);
  }
  EXPECT_LE(sum, 1);
  EXPECT_GT(sum, 0.999);
}

TEST(statistics, welch_interval_matches_a_worked_example) {
  // Both relative variances are 0.01 / 6, so there are 10 degrees of freedom: t = 2.228139.
  const ratio speedup = unpaired_ratio({200, 20, 6}, {100, 10, 6}, 1);
  EXPECT_DOUBLE_EQ(speedup.value, 2);
  EXPECT_NEAR(got(half_width_of(speedup)), 2.228139 * std::sqrt(0.02 / 6), 1e-6);
  EXPECT_FALSE(unpaired_ratio({200, std::nullopt, 1}, {100, 10, 6}, 1).low);
}

TEST(stopping_rule, gives_the_summary_of_the_same_blocks) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    fake_run run(seed % 2 == 0 ? calm : noisy, seed);
    const stopping_rule rule = run_race(run, mixed_field, 50);
    const summary results = run.summarize();
    EXPECT_EQ(results.rankings[0].leaders, rule.leaders());
    for (const row& it : results.rows) {
      EXPECT_EQ(got(it.speedup).value, got(rule.speedup(it.variant)).value);
      EXPECT_EQ(got(it.speedup).low, got(rule.speedup(it.variant)).low);
    }
  }
}

TEST(stopping_rule, every_variant_of_a_large_matrix_reaches_a_checkpoint_with_the_same_blocks) {
  fake_run run({.jitter = 0.005});
  true_times times = identical(40);
  for (std::size_t at = 1; at < times.size(); ++at) times[at].second = 300;
  EXPECT_TRUE(run_race(run, times, 500).is_decided());
  for (const row& it : run.summarize().rows) EXPECT_EQ(it.blocks, it.variant == "v0" ? 24U : 12U);
}

TEST(speedups, two_that_seldom_met_spend_only_a_checkpoints_share_at_a_checkpoint) {
  // Each has had 12 blocks with the baseline, and 8 of those with the other.
  fake_run run(noisy);
  run.race("w", {{"base", 100}, {"a", 50}, {"b", 60}}, 8);
  run.race("w", {{"base", 100}, {"a", 50}}, 4);
  run.race("w", {{"base", 100}, {"b", 60}}, 4);
  const measurements data = run.data();
  const paired_estimate met =
      pair_up(data.measured.at({"w", "total", "a", "node1"}).paired,
              data.measured.at({"w", "total", "b", "node1"}).paired, metric::real);
  EXPECT_NEAR(got(half_width_of(got(row_of(run.summarize(), "b").against_leader))),
              t_multiplier(7, error_rate / 12 / 2) * met.standard_error, 1e-9);
}

TEST(stopping_rule, drops_a_clear_loser_but_never_the_baseline) {
  fake_run run(calm);
  const stopping_rule rule = run_race(run, {{"base", 100}, {"slow", 300}, {"fast", 50}}, 500);
  EXPECT_TRUE(rule.is_decided());
  EXPECT_EQ(rule.blocks(), 12U);
  EXPECT_EQ(rule.active(), (strings{"base", "fast"}));
}

TEST(stopping_rule, under_a_gate_nobody_stops_and_revisions_stay_together) {
  fake_run run(calm);
  run.info.rules.fail_if_slower = 0.03;
  const true_times times = {{"a @old", 100}, {"a @new", 100}, {"b @old", 300},
                            {"b @new", 300}, {"c @old", 50},  {"c @new", 50}};
  stopping_rule rule = run_race(run, times, 500);
  EXPECT_EQ(rule.blocks(), 12U);
  EXPECT_EQ(rule.active().size(), 6U);
  rule.go_on();
  EXPECT_FALSE(rule.is_decided());
  std::mt19937_64 random(1);
  EXPECT_EQ(rule.next_entrants(5, random), (strings{"a @old", "a @new", "b @old", "b @new"}));
}

TEST(stopping_rule, wants_ten_blocks_every_layout_and_five_workers) {
  const auto has_minimum = [](std::size_t blocks, int layouts, int blocks_per_worker) {
    fake_run run(calm);
    run.info.rules.layouts = layouts;
    run.blocks_per_worker = blocks_per_worker;
    const stopping_rule rule = run_race(run, {{"a", 100}, {"b", 50}}, blocks);
    EXPECT_TRUE(rule.has_minimum_blocks() || !rule.is_decided());
    return rule.has_minimum_blocks();
  };
  EXPECT_FALSE(has_minimum(9, 1, 0));
  EXPECT_TRUE(has_minimum(10, 1, 0));
  EXPECT_FALSE(has_minimum(15, 16, 0));
  EXPECT_TRUE(has_minimum(16, 16, 0));
  EXPECT_FALSE(has_minimum(16, 1, 4));
  EXPECT_TRUE(has_minimum(17, 1, 4));
}

TEST(stopping_rule, races_the_dropped_again_when_the_leader_or_the_baseline_fails) {
  fake_run run(calm);
  stopping_rule rule = run_race(run, {{"base", 100}, {"slow", 300}, {"fast", 50}}, 500);
  rule.withdraw("fast");
  EXPECT_FALSE(rule.is_decided());
  EXPECT_EQ(rule.active(), (strings{"base", "slow"}));
  rule.withdraw("base");
  EXPECT_EQ(rule.baseline(), "slow");
  rule.withdraw("slow");
  EXPECT_TRUE(rule.is_decided());
  EXPECT_TRUE(rule.active().empty());
}

}  // namespace
}  // namespace flagrace::testing
