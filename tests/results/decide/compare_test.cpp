#include "results/decide/compare.hpp"

#include <cmath>
#include <random>

#include "results/print/printers.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

using testing::has;

const compare_options three_percent{.fail_if_slower = 0.03};

std::string text_of(const comparison& it) { return print_comparison_text(it, gate(it)); }
std::string markdown_of(const comparison& it) { return print_comparison_markdown(it, gate(it)); }

class comparing : public ::testing::Test {
 protected:
  double noisy(double value, double noise) {
    return value * std::exp(std::normal_distribution<>(0, noise)(random));
  }

  /// Another tool's file, with these mean times by workload.
  measurements file(const std::string& variant, const std::map<std::string, double>& means,
                    int samples = 10, double noise = 0.01) {
    measurements data{.info = {.variants = {{.name = variant}}}, .is_imported = true};
    for (const auto& mean : means) {
      series& runs = data.measured[{mean.first, "total", variant, {}}];
      for (int at = 0; at < samples; ++at) runs.unpaired.push_back({noisy(mean.second, noise)});
    }
    return data;
  }

  /// A race of `name @revision` variants, on a machine whose speed changes from block to block.
  measurements race(const std::vector<std::pair<std::string, double>>& means, double drift = 0.01,
                    std::uint32_t blocks = 30) {
    measurements data;
    for (const auto& mean : means) {
      const std::size_t at = mean.first.find('@');
      data.info.variants.push_back(
          {.name = mean.first,
           .revision = at == std::string::npos ? "" : mean.first.substr(at + 1)});
    }
    for (std::uint32_t block = 0; block < blocks; ++block) {
      data.blocks.push_back({1, 1.0 + block});
      const double speed = noisy(1, drift);
      for (const auto& mean : means) {
        const double process = noisy(mean.second * speed, 0.01);
        for (int round = 0; round < 4; ++round) {
          data.measured[{"fit", "total", mean.first, {}}].paired.push_back(
              {.real_ns = noisy(process, 0.01), .block = block, .round = round});
        }
      }
    }
    return data;
  }

  static int status_of(const measurements& was, const measurements& is) {
    return gate(compare_runs(was, is, three_percent)).exit_status;
  }

  std::mt19937 random{7};
};

TEST_F(comparing, a_planted_regression_fails_and_a_change_within_the_limit_passes) {
  const measurements was = file("old", {{"a", 100}, {"b", 100}});
  const comparison changes =
      compare_runs(was, file("new", {{"a", 100}, {"b", 110}}), three_percent);
  EXPECT_EQ(gate(changes).exit_status, 1);
  EXPECT_EQ(changes.changes.at(0).kind, change_kind::same);
  EXPECT_NEAR(changes.changes.at(1).slowdown.value().value, 1.1, 0.015);
  EXPECT_EQ(status_of(was, file("new", {{"a", 102}, {"b", 50}, {"added", 1}})), 0);
}

TEST_F(comparing, without_a_limit_a_regression_is_shown_and_does_not_fail) {
  const comparison changes = compare_runs(file("old", {{"a", 100}}), file("new", {{"a", 110}}));
  EXPECT_EQ(changes.changes.at(0).kind, change_kind::slower);
  EXPECT_EQ(gate(changes).exit_status, 0);
}

TEST_F(comparing, noise_seldom_fails_the_gate_however_many_benchmarks_there_are) {
  std::map<std::string, double> means;
  for (int at = 0; at < 20; ++at) means[std::to_string(at)] = 100;
  int failures = 0;
  for (int trial = 0; trial < 100; ++trial) {
    failures += status_of(file("old", means, 10, 0.1), file("new", means, 10, 0.1)) != 0;
  }
  EXPECT_LE(failures, 6);
}

TEST_F(comparing, too_few_samples_or_nothing_in_common_is_undecided) {
  EXPECT_EQ(status_of(file("old", {{"a", 100}}, 1), file("new", {{"a", 100}}, 1)), 2);
  EXPECT_EQ(status_of(file("old", {{"a", 100}}, 1), file("new", {{"a", 200}})), 2);
  EXPECT_EQ(status_of(file("old", {{"a", 100}}, 2, 0.2), file("new", {{"a", 105}}, 2, 0.2)), 2);
  EXPECT_EQ(status_of(file("old", {{"a", 100}}, 3, 0.001), file("new", {{"a", 100}}, 3, 0.001)), 0);
  EXPECT_EQ(status_of(file("old", {{"a", 100}}), file("new", {{"b", 100}})), 2);
  EXPECT_EQ(status_of(race({{"-O2", 100}}), race({{"-O3", 100}})), 2);
}

TEST_F(comparing, a_vanished_workload_fails) {
  EXPECT_EQ(status_of(file("old", {{"a", 100}, {"b", 100}}), file("new", {{"a", 100}})), 1);
}

TEST_F(comparing, a_workload_that_vanishes_from_one_variant_fails_and_a_dropped_variant_does_not) {
  const measurements gcc = file("gcc", {{"a", 100}, {"b", 100}});
  const measurements was = pool({gcc, file("clang", {{"a", 100}, {"b", 100}})});
  EXPECT_EQ(status_of(was, pool({gcc, file("clang", {{"a", 100}})})), 1);
  EXPECT_EQ(status_of(was, gcc), 0);
}

TEST_F(comparing, a_variant_that_stops_being_ok_fails_and_one_that_never_was_does_not) {
  const measurements good = race({{"-O2", 100}, {"-O3", 90}});
  for (const status outcome : {status::wrong, status::failed, status::skipped}) {
    measurements bad = good;
    bad.checks.push_back({"fit", "-O3", {}, outcome, "the reason"});
    EXPECT_EQ(status_of(good, bad), 1);
    EXPECT_TRUE(has(text_of(compare_runs(good, bad)), "the reason"));
    EXPECT_EQ(status_of(bad, bad), 0);
    EXPECT_EQ(status_of(bad, good), 0);
  }
}

TEST_F(comparing, runs_match_by_variant_and_count_blocks_not_rounds) {
  EXPECT_EQ(status_of(race({{"-O2", 100}, {"-O3", 50}}), race({{"-O3", 50}, {"-O2", 100}})), 0);
  EXPECT_EQ(status_of(race({{"-O2", 100}, {"-O3", 50}}), race({{"-O2", 100}, {"-O3", 55}})), 1);
  EXPECT_EQ(status_of(race({{"-O2", 100}}, 0.01, 1), race({{"-O2", 150}}, 0.01, 1)), 2);
}

TEST_F(comparing, another_machine_or_compiler_is_warned_of_and_drift_is_named) {
  measurements was = race({{"-O2", 100}});
  measurements is = was;
  was.info.compilers["g++"] = is.info.compilers["g++"] = "12.2";
  EXPECT_TRUE(compare_runs(was, is).warnings.empty());
  is.info.compilers["g++"] = "14.1";
  was.info.machines = {{.cpu = "Xeon"}};
  is.info.machines = {{.cpu = "EPYC"}};
  const std::string text = markdown_of(compare_runs(was, is));
  for (const char* part : {"machine differs", "EPYC", "compiler differs", "14.1", "drift"}) {
    EXPECT_TRUE(has(text, part));
  }
}

TEST_F(comparing, revisions_pair_with_their_twins_through_heavy_drift) {
  int false_alarms = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const auto status_with = [&](double head_ns) {
      const measurements data =
          race({{"-O2 @main", 200}, {"-O2 @HEAD", 200}, {"-O3 @main", 100}, {"-O3 @HEAD", head_ns}},
               0.3);
      return gate(compare_revisions(data, three_percent)).exit_status;
    };
    EXPECT_EQ(status_with(110), 1);
    false_alarms += status_with(100) != 0;
  }
  EXPECT_EQ(false_alarms, 0);
}

TEST_F(comparing, a_gate_in_doubt_is_undecided_and_never_passed) {
  const auto with = [](ratio slowdown, change_kind kind, bool fails_if_unsure = false) {
    return comparison{.threshold = 0.03,
                      .is_gated = true,
                      .fails_if_unsure = fails_if_unsure,
                      .changes = {{.kind = kind, .slowdown = slowdown}}};
  };
  const comparison doubtful = with({1.058, 0.992, 1.129}, change_kind::unsure);
  EXPECT_TRUE(has(text_of(doubtful), "Undecided: 1 row may or may not be slower"));
  EXPECT_FALSE(contains(text_of(doubtful), "Passed"));
  EXPECT_EQ(gate(doubtful).exit_status, 0);
  EXPECT_EQ(gate(with({1.058, 0.992, 1.129}, change_kind::unsure, true)).exit_status, 1);
  EXPECT_EQ(unsettled_workloads(doubtful).size(), 1U);

  const comparison safe = with({0.98, 0.94, 1.02}, change_kind::unsure, true);
  EXPECT_TRUE(has(text_of(safe), "Passed"));
  EXPECT_EQ(gate(safe).exit_status, 0);
  EXPECT_TRUE(unsettled_workloads(safe).empty());
  EXPECT_EQ(unsettled_workloads(with({1.05, 1.01, 1.09}, change_kind::slower)).size(), 1U);
  EXPECT_TRUE(unsettled_workloads(with({1.05, 1.04, 1.06}, change_kind::slower)).empty());
}

TEST_F(comparing, a_revision_that_breaks_or_drops_a_benchmark_fails) {
  const measurements good = race({{"-O2 @main", 100}, {"-O2 @HEAD", 100}});
  measurements broken = good;
  broken.checks.push_back({"fit", "-O2 @HEAD", {}, status::failed, "does not build"});
  EXPECT_EQ(gate(compare_revisions(broken, three_percent)).exit_status, 1);
  measurements dropped = good;
  dropped.measured[{"other", "total", "-O2 @main", {}}] = good.measured.begin()->second;
  EXPECT_EQ(gate(compare_revisions(dropped, three_percent)).exit_status, 1);
  EXPECT_TRUE(has(testing::refusal([&] { compare_revisions(race({{"-O2", 1}})); }), "revisions"));
}

TEST_F(comparing, markdown_leads_with_the_outcome_folds_quiet_rows_and_keeps_names_text) {
  std::map<std::string, double> means{{"a|b <img> @someone", 100}};
  for (int at = 0; at < 230; ++at) means["quiet" + std::to_string(at)] = 100;
  const measurements was = file("old", means);
  means.begin()->second = 120;
  const std::string text = markdown_of(compare_runs(was, file("new", means), three_percent));
  const std::string visible = text.substr(0, text.find("<details>"));
  EXPECT_TRUE(has(visible, "Failed: 1 row got slower by more than 3%"));
  EXPECT_TRUE(has(visible, "a\\|b &lt;img&gt; @&#8203;someone"));
  EXPECT_FALSE(has(visible, "quiet"));
  EXPECT_TRUE(has(text, "230 other rows"));
  EXPECT_TRUE(has(text, "lists all 230"));
}

}  // namespace
}  // namespace flagrace::results
