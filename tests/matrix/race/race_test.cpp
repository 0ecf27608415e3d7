// The racing loop, on simulated variants: who is started, given what, and how often.

#include <fmt/core.h>

#include <csignal>

#include "matrix/race/schedule.hpp"
#include "results/print/printers.hpp"
#include "results/stats/replicates.hpp"
#include "results/summary/summary.hpp"
#include "support/system/signals.hpp"
#include "tests/testing.hpp"

namespace flagrace::matrix {
namespace {

using testing::has;

class simulated_race : public ::testing::Test, public subject {
 protected:
  class simulated_runner : public runner {
   public:
    simulated_runner(simulated_race& race, std::string name) : race_(race), name_(std::move(name)) {
      race_.most_alive = std::max(race_.most_alive, ++race_.alive);
      ++race_.starts[name_];
    }
    ~simulated_runner() override { --race_.alive; }

    readings time(const slice& range) override {
      race_.on_slice(name_, range);
      const double ns =
          race_.item_ns[name_] * (1 + 0.001 * std::normal_distribution()(race_.random));
      const double waited = race_.waited_ns[name_];
      return {{.items = range.items,
               .real_ns = ns * static_cast<double>(range.items) + waited,
               .preempted_ns = waited}};
    }

   private:
    simulated_race& race_;
    std::string name_;
  };

  std::vector<built_module> build(const std::vector<variant>&) override { return {}; }
  std::vector<workload> workloads() const override { return {work}; }
  check_result check(const workload&, const variant&, const runner_options&,
                     const fs::path&) override {
    return {};
  }
  std::unique_ptr<runner> start(const workload&, const variant& which,
                                const runner_options&) override {
    return std::make_unique<simulated_runner>(*this, which.name);
  }

  void enter(const std::string& name, double ns, const std::string& backend = "") {
    info.variants.push_back(
        variants.emplace_back(variant{name, backend, find_backend(backend)}).info());
    item_ns[name] = ns;
  }

  results::summary race(double budget_seconds = 600) {
    info.machines = {{.name = "here"}};
    info.workloads = {work.info};
    info.rules.baseline = info.variants[0].name;
    results::write_run_info(folder.path(), info);
    progress report;
    recorder store(folder.path(), results::samples_file, "here", report, [] {});
    for (const variant& each : variants) store.add_check({.workload = "w", .variant = each.name});
    race_context context{*this, variants, info.rules, {}, store, report, std::mt19937_64(1)};
    context.confirms = confirms;
    race_workloads(context, {work}, budget_seconds);
    return results::summarize(results::load_run(folder.path()));
  }

  std::vector<results::sample_record> stored_samples() const {
    std::vector<results::sample_record> all;
    results::read_records(folder / results::samples_file, [&](const results::record& entry) {
      if (const auto* sample = std::get_if<results::sample_record>(&entry)) all.push_back(*sample);
    });
    return all;
  }

  static std::string notes_of(const results::summary& tables) {
    std::string text;
    for (const results::note_record& note : tables.notes) text += note.text + '\n';
    return text;
  }

  scratch_folder folder;
  std::vector<variant> variants;
  results::run_info info;
  workload work{.info = {.name = "w", .main_timer = "total"}};
  std::function<void(const std::string&, const slice&)> on_slice = [](const std::string&,
                                                                      const slice&) {};
  bool confirms = false;
  std::map<std::string, double> item_ns;
  std::map<std::string, double> waited_ns;
  std::map<std::string, int> starts;
  int alive = 0;
  int most_alive = 0;
  std::mt19937 random{3};
};

TEST_F(simulated_race, a_round_gives_every_variant_the_same_new_range_in_a_new_order) {
  for (const char* name : {"a", "b", "c"}) enter(name, 100);
  race();
  const auto samples = stored_samples();
  std::set<std::string> orders;
  std::set<std::uint64_t> ranges;
  for (std::size_t i = 0; i < samples.size(); i += 3) {
    EXPECT_EQ(samples[i].first_item, samples.at(i + 2).first_item);
    EXPECT_TRUE(ranges.insert(samples[i].first_item).second);
    orders.insert(samples[i].variant + samples[i + 1].variant + samples[i + 2].variant);
  }
  EXPECT_EQ(orders.size(), 6U);
  EXPECT_GT(starts["a"], samples.back().block) << "a fresh worker for each block";
}

TEST_F(simulated_race, five_hundred_variants_race_with_few_workers_alive) {
  for (int i = 0; i < 500; ++i) enter(fmt::format("v{}", i), i == 321 ? 50 : 100 + i);
  const results::summary tables = race();
  EXPECT_LE(most_alive, 32);
  EXPECT_EQ(tables.rankings.at(0).leaders, strings{"v321"});
  for (const results::row& row : tables.rows) {
    if (row.variant == "v0") continue;
    EXPECT_EQ(results::checkpoint_after(row.blocks - 1), row.blocks)
        << row.variant << " is off a look";
  }
}

TEST_F(simulated_race, the_minimum_is_taken_past_the_budget_and_the_tables_say_so) {
  enter("a", 100);
  enter("b", 100);
  const results::summary tables = race(1e-9);
  EXPECT_EQ(tables.rows.at(1).blocks, results::minimum_blocks);
  EXPECT_TRUE(has(notes_of(tables), "was exceeded"));
}

TEST_F(simulated_race, a_baseline_that_fails_midway_is_replaced) {
  enter("a", 100);
  enter("b", 100);
  enter("c", 50);
  on_slice = [&](const std::string& name, const slice& /*range*/) {
    if (name == "a" && starts[name] > 4) throw variant_fault("it crashed", "its last words");
  };
  const results::summary tables = race();
  EXPECT_EQ(tables.rankings.at(0).baseline, "b");
  EXPECT_EQ(tables.rows.at(0).outcome, results::status::failed);
  EXPECT_EQ(read_file(folder / tables.rows[0].log), "its last words");
  EXPECT_NEAR(tables.rows.at(2).speedup.value().value, 2, 0.01);
}

TEST_F(simulated_race, a_suspend_costs_the_block_that_it_fell_in) {
  handle_signals();
  enter("a", 100);
  enter("b", 50);
  on_slice = [&](const std::string& name, const slice& /*range*/) {
    if (name != "b") return;
    item_ns[name] = starts[name] == 4 ? 1e12 : 50;
    if (starts[name] == 4) std::raise(SIGCONT);
  };
  const results::summary tables = race();
  EXPECT_LT(tables.rows.at(1).real_ns.value().max, 60);
  EXPECT_EQ(tables.rows[1].blocks, static_cast<std::uint64_t>(stored_samples().back().block));
  EXPECT_TRUE(has(notes_of(tables), "suspended"));
}

TEST_F(simulated_race, waiting_for_the_cpu_is_in_the_times_and_not_in_the_speedups) {
  work.granule = 2'000'000'000;
  enter("a", 8);
  enter("b", 1);
  waited_ns["a"] = 16e9;
  const results::summary tables = race();
  EXPECT_NEAR(tables.rows.at(0).real_ns.value().mean, 16, 0.1);
  EXPECT_NEAR(tables.rows.at(1).speedup.value().value, 8, 0.1);
  EXPECT_TRUE(has(notes_of(tables), "held the CPU for 47%"));
}

TEST_F(simulated_race, a_gpu_worker_serves_several_blocks_and_at_least_five_are_used) {
  enter("cpu", 100, "scalar");
  enter("gpu", 10, "cuda");
  race(1e-9);
  std::set<std::int64_t> workers;
  for (const results::sample_record& sample : stored_samples()) {
    EXPECT_EQ(sample.worker.has_value(), sample.variant == "gpu");
    if (sample.worker) workers.insert(*sample.worker);
  }
  EXPECT_GE(workers.size(), 5U);
  EXPECT_LT(2 * starts["gpu"], starts["cpu"]);
}

TEST_F(simulated_race, blocks_are_spread_over_every_layout) {
  enter("a", 100);
  enter("b", 50, "cuda");
  info.rules.layouts = 12;
  race(1e-9);
  std::set<int> layouts;
  for (const results::sample_record& sample : stored_samples()) layouts.insert(sample.layout);
  EXPECT_EQ(layouts.size(), 12U);
}

TEST_F(simulated_race, a_gain_is_confirmed_alone_once_and_those_runs_enter_no_table) {
  confirms = true;
  enter("a", 100);
  enter("b", 50);
  race();
  const int starts_before = starts["b"];
  const results::summary tables = race();
  EXPECT_EQ(starts["b"], starts_before + 1) << "resumed, it only sizes its slices";
  const results::confirmation_record alone = tables.rankings.at(0).confirmation.value();
  EXPECT_EQ(alone.outcome, results::agreement::confirmed);
  EXPECT_EQ(alone.variant, "b");
  EXPECT_NEAR(alone.speedup, 2, 0.02);
  EXPECT_EQ(tables.rows.at(1).samples, 6 * tables.rows[1].blocks);
  EXPECT_TRUE(has(results::print_console(tables), R"(alone, "b" ran at)"));
}

TEST_F(simulated_race, nothing_is_confirmed_where_nothing_gains) {
  confirms = true;
  enter("a", 100);
  enter("b", 200);
  EXPECT_FALSE(race().rankings.at(0).confirmation.has_value());
}

TEST_F(simulated_race, a_gain_that_vanishes_alone_is_raced_again_in_whole_runs) {
  confirms = true;
  enter("a", 100);
  enter("b", 0);
  on_slice = [&](const std::string& /*name*/, const slice& /*range*/) {
    item_ns["b"] = alive > 1 ? 50 : 125;
  };
  race();
  const results::summary tables = race();
  const results::ranking& where = tables.rankings.at(0);
  EXPECT_EQ(where.confirmation.value().outcome, results::agreement::contradicted);
  EXPECT_NEAR(where.confirmation.value().raced_speedup, 2, 0.02);
  EXPECT_EQ(where.method.value().method, results::race_method::whole_runs);
  EXPECT_TRUE(has(where.method.value().reason, "contradicted"));
  EXPECT_EQ(where.leaders, strings{"a"});
  EXPECT_NEAR(tables.rows.at(1).speedup.value().value, 0.8, 0.01);
  EXPECT_GT(tables.rows[1].real_ns.value().min, 120) << "no sample of the first race is left";
}

TEST(slice_plan, fits_items_of_two_nanoseconds_and_of_a_second) {
  const slice_plan fast = plan_slices({1e-9, 2e-9, 8e-9}, {});
  EXPECT_EQ(fast.items, 1'000'000U);
  EXPECT_EQ(fast.rounds, 6);
  const slice_plan slow = plan_slices({1, 2}, {});
  EXPECT_EQ(slow.items, 1U);
  EXPECT_EQ(slow.lead_in, 0U);
  EXPECT_EQ(slow.rounds, 1);
  EXPECT_EQ(plan_slices({3e-5}, {.granule = 16}).items, 64U);
  EXPECT_EQ(plan_slices({1e-6, 1e-6, 1e-4}, {}).items, 500U) << "the slowest is held to 50 ms";
}

TEST(slice_plan, live_workers_are_bounded_by_memory_and_by_open_files) {
  constexpr std::uint64_t gib = 1 << 30;
  EXPECT_EQ(most_live_workers(gib, 10 * gib, 1024), 5U);
  EXPECT_EQ(most_live_workers(1000, 10 * gib, 40), 8U);
  EXPECT_EQ(most_live_workers(20 * gib, 10 * gib, 1024), 2U);
}

}  // namespace
}  // namespace flagrace::matrix
