// Rankings of seeded simulated timings.

#include "results/decide/choose.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

TEST(summary, a_variant_that_stopped_before_the_machine_slowed_does_not_look_fast) {
  fake_run run;
  run.race("w", {{"base", 100}, {"loser", 150}}, 12);
  run.slowdown = 3;
  run.race("w", {{"base", 100}}, 84);
  const summary results = run.summarize();
  const row& loser = row_of(results, "loser");
  EXPECT_NEAR(got(loser.real_ns).mean / got(row_of(results, "base").real_ns).mean, 1.5, 0.1);
  EXPECT_NEAR(got(loser.speedup).value, 1 / 1.5, 1e-9);
  EXPECT_GT(got(loser.drift_correction), 2);
  EXPECT_FALSE(row_of(results, "base").drift_correction);
  // It was never timed at anything else.
  EXPECT_DOUBLE_EQ(got(got(loser.real_ns).min), 150);
  EXPECT_DOUBLE_EQ(got(got(loser.real_ns).max), 150);
}

TEST(summary, runs_that_share_no_variant_are_unpaired_and_warn_of_drift) {
  fake_run monday(calm, 1);
  fake_run tuesday(calm, 2);
  monday.race("w", {{"a", 100}, {"b", 90}});
  tuesday.race("w", {{"c", 80}, {"d", 70}});
  const summary results = summarize(pool({monday.data(), tuesday.data()}));
  EXPECT_FALSE(results.rankings[0].is_paired);
  ASSERT_EQ(results.notes.size(), 1U);
  EXPECT_TRUE(has(results.notes[0].text, "drift"));
  EXPECT_TRUE(has(join(got(choose(results).overall).warnings, " "), "drift"));

  tuesday.race("w", {{"a", 100}, {"c", 80}, {"d", 70}});
  EXPECT_TRUE(summarize(pool({monday.data(), tuesday.data()})).rankings[0].is_paired);
}

TEST(summary, unpaired_intervals_count_layouts_and_workers_as_paired_ones_do) {
  // Twins, each in its own run, with 40 blocks but only 5 draws of luck.
  const auto false_calls = [](disturbance luck, int layouts, int blocks_per_worker) {
    int count = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      std::vector<measurements> runs;
      for (const char* name : {"a", "b"}) {
        fake_run run(luck, 2 * seed + runs.size());
        run.info.rules.layouts = layouts;
        run.blocks_per_worker = blocks_per_worker;
        run.race("w", {{name, 100}}, 40);
        runs.push_back(run.data());
      }
      const auto call = row_of(summarize(pool(runs)), "b").verdict;
      count += call == verdict::faster || call == verdict::slower ? 1 : 0;
    }
    return count;
  };
  EXPECT_LE(false_calls({.jitter = 0.005, .layout = 0.03}, 5, 0), 10);
  EXPECT_LE(false_calls({.jitter = 0.005, .process = 0.03}, 1, 8), 10);
}

TEST(summary, leaders_are_separated_by_their_own_pairs_however_noisy_the_baseline) {
  fake_run run(calm);
  run.add_workload("w", {{"base", 0}, {"a", 0}, {"b", 0}});
  for (int block = 0; block < 20; ++block) {
    run.add_block("w", {{"base", block % 2 == 0 ? 100 : 200}, {"a", 52}, {"b", 50}});
  }
  const summary results = run.summarize();
  EXPECT_GT(got(got(row_of(results, "a").speedup).high), got(row_of(results, "b").speedup).value);
  EXPECT_EQ(results.rankings[0].leaders, strings{"b"});
}

TEST(summary, variants_that_never_met_are_compared_through_the_baseline) {
  fake_run run(calm);
  run.race("w", {{"base", 100}, {"a", 50}});
  run.slowdown = 2;
  run.race("w", {{"base", 100}, {"b", 40}});
  const summary results = run.summarize();
  EXPECT_EQ(results.rankings[0].leaders, strings{"b"});
  EXPECT_NEAR(got(row_of(results, "a").against_leader).value, 0.8, 0.01);
}

TEST(summary, says_how_much_longer_close_leaders_would_take) {
  fake_run run(noisy);
  run.race("w", {{"base", 200}, {"a", 100}, {"b", 100}});
  const ranking open = run.summarize().rankings[0];
  ASSERT_EQ(open.leaders.size(), 2U);
  EXPECT_FALSE(open.is_settled);
  // A block of the fake run takes half a second.
  run.race("w", {{"base", 200}, {"a", 100}, {"b", 100}},
           static_cast<int>(got(open.seconds_to_settle) * 2));
  const summary later = run.summarize();
  EXPECT_LT(got(half_width_of(got(row_of(later, later.rankings[0].leaders.back()).against_leader))),
            0.02);
}

TEST(summary, warns_when_only_the_long_slices_are_interrupted) {
  fake_run run(noisy);
  run.race("w", {{"slow", 700}, {"fast", 100}});
  EXPECT_TRUE(run.summarize().notes.empty());
  for (record& entry : run.records) {
    auto* sample = std::get_if<sample_record>(&entry);
    if (sample != nullptr && sample->variant == "slow") sample->real_ns = 2 * got(sample->real_ns);
  }
  EXPECT_TRUE(has(run.summarize().notes.at(0).text, "use --metric cpu"));
  EXPECT_TRUE(run.summarize({.decided_by = metric::cpu}).notes.empty());
}

TEST(summary, a_wrong_baseline_is_unranked_and_visibly_replaced) {
  fake_run run;
  run.race("w", {{"a", 10}, {"b", 100}, {"c", 50}});
  run.set_status("w", "a", status::wrong, "sin(1) is negative");
  const summary results = run.summarize();
  EXPECT_EQ(results.rankings[0].baseline, "b");
  EXPECT_EQ(results.rankings[0].leaders, strings{"c"});
  EXPECT_FALSE(row_of(results, "a").real_ns);
  EXPECT_FALSE(row_of(results, "a").verdict);
  EXPECT_TRUE(has(results.notes.at(0).text, "in place of \"a\" (wrong)"));
}

TEST(summary, selecting_variants_changes_no_interval) {
  fake_run run(noisy);
  run.race("w", mixed_field);
  const summary some = run.summarize({.variants = {"slow*"}});
  ASSERT_EQ(some.rows.size(), 2U);
  EXPECT_EQ(got(some.rows[0].speedup).low, got(row_of(run.summarize(), "slower").speedup).low);
  EXPECT_EQ(some.rankings[0].leaders, strings{"slower"});
}

TEST(summary, options_replace_the_stored_rules_and_mistyped_ones_are_refused) {
  fake_run run;
  run.race("loop", {{"plain", 100}, {"tuned", 97}});
  EXPECT_EQ(row_of(run.summarize(), "tuned").verdict, verdict::faster);
  EXPECT_EQ(row_of(run.summarize({.margin = 0.05}), "tuned").verdict, verdict::same);
  EXPECT_EQ(row_of(run.summarize({.baseline = "tuned"}), "plain").verdict, verdict::slower);
  EXPECT_TRUE(has(refusal([&] { run.summarize({.variants = {"tunde"}}); }), "\"tuned\""));
  EXPECT_TRUE(has(refusal([&] { run.summarize({.workloads = {"lop"}}); }), "\"loop\""));
  EXPECT_TRUE(has(refusal([&] { run.summarize({.timer = "totl"}); }), "\"total\""));
  EXPECT_TRUE(has(refusal([&] { run.summarize({.decided_by = metric::gpu}); }), "no gpu times"));
}

TEST(summary, one_imported_sample_is_unsure_and_aggregates_invent_none) {
  measurements data{.is_imported = true};
  data.measured[{"w", "total", "a", ""}].unpaired = {
      {.real_ns = 100}, {.real_ns = 101}, {.real_ns = 99}};
  data.measured[{"w", "total", "b", ""}].unpaired = {{.real_ns = 50}};
  data.measured[{"w", "total", "c", ""}].reported = {{30, spread{200, 1}}};
  const summary results = summarize(data);
  EXPECT_FALSE(results.rankings[0].is_paired);
  EXPECT_EQ(row_of(results, "b").verdict, verdict::unsure);
  EXPECT_EQ(row_of(results, "c").verdict, verdict::slower);
  EXPECT_EQ(row_of(results, "c").samples, 0U);
  EXPECT_FALSE(got(row_of(results, "c").real_ns).min);
}

TEST(summary, equal_hashes_mark_identical_code) {
  fake_run run;
  run.race("w", identical(4));
  const strings code{"x", "x", "y", ""};
  const strings device_code{"d", "d", "d", ""};
  for (std::size_t at = 0; at < code.size(); ++at) {
    run.records.emplace_back(build_record{.module = "source",
                                          .variant = run.info.variants[at].name,
                                          .code_hash = code[at],
                                          .device_code_hash = device_code[at]});
  }
  const summary results = run.summarize();
  EXPECT_EQ(row_of(results, "v1").identical_to, "v0");
  EXPECT_EQ(row_of(results, "v2").identical_to, "");
  EXPECT_EQ(row_of(results, "v2").device_identical_to, "v0");
  EXPECT_EQ(row_of(results, "v3").device_identical_to, "");
  EXPECT_TRUE(has(results.notes.at(0).text, "leave CUDA device code identical"));
}

TEST(summary, shows_failed_builds_when_no_workload_is_known) {
  fake_run run;
  run.records.emplace_back(build_record{"source", "g++ -O9x", "node1", status::failed, "bad flag"});
  EXPECT_EQ(row_of(run.summarize(), "g++ -O9x").reason, "bad flag");
}

TEST(pool, joins_runs_keeps_machines_apart_and_counts_a_run_once) {
  const auto run_on = [](const std::string& cpu, std::uint64_t seed) {
    fake_run run(calm, seed);
    run.info.machines = {{"node1", cpu}};
    run.race("w", {{"a", 100}, {"b", 50}}, 10);
    return run.data();
  };
  const summary results =
      summarize(pool({run_on("Zen", 1), run_on("Zen", 2), run_on("Zen", 2), run_on("Xeon", 3)}));
  ASSERT_EQ(results.rankings.size(), 2U);
  EXPECT_EQ(row_of(results, "b").blocks, 20U);
  EXPECT_EQ(results.rankings[1].machine, "node1 (Xeon)");
  EXPECT_EQ(results.rankings[1].blocks, 10U);
}

TEST(pool, a_variant_that_was_wrong_in_one_run_stays_wrong) {
  fake_run first(calm, 1);
  fake_run second(calm, 2);
  first.race("w", {{"a", 100}, {"b", 50}});
  second.race("w", {{"a", 100}, {"b", 50}});
  first.set_status("w", "b", status::wrong);
  EXPECT_EQ(row_of(summarize(pool({first.data(), second.data()})), "b").outcome, status::wrong);
}

}  // namespace
}  // namespace flagrace::testing
