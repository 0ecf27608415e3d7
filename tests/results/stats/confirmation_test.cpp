#include "results/stats/confirmation.hpp"

#include <cmath>

#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

/// The share of seeded confirmations that meet a contradiction at any count from 4 to 24 pairs.
double share_contradicted(double raced, double truth, double noise) {
  std::mt19937 random(5);
  std::normal_distribution<double> pair(std::log(truth), noise);
  constexpr int tries = 300;
  int contradicted = 0;
  for (int i = 0; i < tries; ++i) {
    std::vector<double> logs = {pair(random), pair(random), pair(random)};
    bool is_found = false;
    while (!is_found && logs.size() < 24) {
      logs.push_back(pair(random));
      is_found =
          results::compare_alone(logs, results::ratio_of(std::log(raced), 0.005), 0.01).outcome ==
          results::agreement::contradicted;
    }
    contradicted += is_found ? 1 : 0;
  }
  return static_cast<double>(contradicted) / tries;
}

TEST(confirmation, seldom_contradicts_a_true_race_and_nearly_always_a_false_one) {
  EXPECT_LT(share_contradicted(1.02, 1.02, 0.07), 0.03);
  EXPECT_LT(share_contradicted(4.5, 4.45, 0.001), 0.01);
  EXPECT_GT(share_contradicted(1.2, 1, 0.07), 0.97);
  EXPECT_GT(share_contradicted(1.03, 1, 0.005), 0.97);
}

TEST(confirmation, needs_the_runs_themselves_to_show_the_gain) {
  const auto outcome = [](const std::vector<double>& logs, double raced) {
    return results::compare_alone(logs, results::ratio_of(raced, 0.005), 0.01).outcome;
  };
  EXPECT_EQ(outcome({0.02, 0.021, 0.019}, 0.02), results::agreement::confirmed);
  EXPECT_EQ(outcome({0.08, -0.05, 0.03}, 0.02), results::agreement::inconclusive);
  EXPECT_EQ(outcome({0.02}, 0.02), results::agreement::inconclusive);
  EXPECT_EQ(outcome({1.5}, 1.5), results::agreement::confirmed);
}

TEST(method, blocks_of_a_replaced_one_do_not_count_in_whatever_order_shards_were_merged) {
  using results::race_method;
  for (const bool is_plain_first : {false, true}) {
    fake_run run;
    run.add_workload("w", {{"a", 1}, {"b", 1}});
    for (const bool is_plain : {is_plain_first, !is_plain_first}) {
      const race_method method = is_plain ? race_method::whole_runs : race_method::slices;
      results::method_record chosen{"w", run.machine, method};
      if (is_plain) chosen.replaces = race_method::slices;
      run.records.emplace_back(chosen);
      for (int block = 0; block < 12; ++block) {
        run.add_block("w", {{"a", 100}, {"b", is_plain ? 200 : 50}});
        std::get<results::block_end_record>(run.records.back()).method = method;
      }
    }
    const results::summary tables = run.summarize();
    EXPECT_EQ(row_of(tables, "b").blocks, 12U);
    EXPECT_NEAR(got(row_of(tables, "b").speedup).value, 0.5, 1e-9);
    EXPECT_EQ(got(tables.rankings.at(0).method).method, race_method::whole_runs);

    for (results::record& entry : run.records) {
      if (auto* chosen = std::get_if<results::method_record>(&entry)) chosen->replaces.reset();
    }
    EXPECT_EQ(row_of(run.summarize(), "b").blocks, 24U) << "shards may just choose differently";
  }
}

TEST(busy_machine, is_named_with_its_remedy_where_only_cpu_time_can_decide) {
  fake_run run({.jitter = 0.002});
  run.race("w", {{"a", 100}, {"b", 95}});
  EXPECT_TRUE(run.summarize().notes.empty());
  std::mt19937 random(1);
  for (results::record& entry : run.records) {
    auto* sample = std::get_if<results::sample_record>(&entry);
    if (sample != nullptr)
      sample->real_ns = got(sample->real_ns) * std::uniform_real_distribution(1.0, 4.0)(random);
  }
  EXPECT_TRUE(has(run.summarize().notes.at(0).text, "too busy: use --metric cpu"));
}

}  // namespace
}  // namespace flagrace::testing
