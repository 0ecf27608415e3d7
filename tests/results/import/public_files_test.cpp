// Files that other people published, and the figures that they hold.

#include <algorithm>

#include "results/import/import.hpp"
#include "results/summary/summary.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

class public_files : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT(folder); }

  void load(const std::string& name) { tables = summarize(load_results({folder / name})); }

  void expect_counts(std::size_t samples, std::size_t benchmarks) const {
    std::size_t found = 0;
    for (const row& it : tables.rows) found += it.samples;
    EXPECT_EQ(found, samples);
    EXPECT_EQ(tables.rows.size(), benchmarks);
    EXPECT_EQ(count(status::ok), benchmarks);
  }

  std::size_t count(status outcome) const {
    return static_cast<std::size_t>(std::ranges::count(tables.rows, outcome, &row::outcome));
  }

  /// The published means have ten digits.
  void expect_row(const std::string& workload, std::uint64_t samples, double real_ns,
                  double other_ns, metric other = metric::cpu) const {
    const auto it = std::ranges::find(tables.rows, workload, &row::workload);
    ASSERT_NE(it, tables.rows.end()) << workload;
    EXPECT_EQ(it->samples, samples) << workload;
    EXPECT_NEAR(it->real_ns.value().mean / real_ns, 1, 1e-9) << workload;
    EXPECT_NEAR(it->time(other).value().mean / other_ns, 1, 1e-9) << workload;
  }

  const fs::path folder = testing::shared_path("result-files");
  summary tables;
};

TEST_F(public_files, google_benchmarks_own_fixtures_mix_units) {
  load("gbench-google-test1_run1.json");
  expect_counts(14, 14);
  expect_row("BM_SameTimes", 1, 10, 10);
  expect_row("BM_NotBadTimeUnit", 1, 400000000, 500000000);
  load("gbench-google-test1_run2.json");
  expect_counts(14, 14);
  expect_row("BM_DifferentTimeUnit", 1, 1, 1);
  expect_row("BM_NotBadTimeUnit", 1, 40000000, 600000000);
}

TEST_F(public_files, aggregates_of_2018_are_known_by_their_suffix) {
  load("gbench-2018-scope-cuda-manual.json");
  expect_counts(130, 26);
  expect_row("UM_Coherence_GPUToGPU/8/0/1/min_time:0.100/manual_time", 5, 105869.0135, 332984.4737);
  expect_row("UM_Coherence_GPUToGPU/33/0/1/min_time:0.100/manual_time", 5, 414306821, 557275753.7);
}

TEST_F(public_files, complexity_fits_are_not_benchmarks) {
  load("gbench-2022-ssciwr-bigo.json");
  expect_counts(65, 65);
  expect_row("bench_map<cppbench::vec_map<KeyType, KeyType>>/1", 1, 5165.296626, 5165.325749);
  expect_row("bench_map<absl::flat_hash_map<KeyType, KeyType>>/4096", 1, 11491.61714, 11491.70933);
}

TEST_F(public_files, user_counters_do_not_disturb_the_times) {
  load("gbench-2023-ecs-entt.json");
  expect_counts(39, 39);
  expect_row("BM_SystemsUpdate_NoEntities", 1, 19.3606055, 19.2740267);
  expect_row("BM_SystemsUpdateMixedEntities/2097152", 1, 184869801.3, 184384732.5);
}

TEST_F(public_files, hyperfine_gives_wall_samples_and_a_mean_cpu_time) {
  load("hyperfine-bencher-two.json");
  expect_row("sleep 0.1", 27, 107534464.424, 2068380.74074);
  expect_row("sleep 0.2", 13, 208513999.105, 3100101.53846);
}

TEST_F(public_files, nvbench_before_its_format_had_a_version) {
  load("nvbench-2021-throughput.json");
  expect_counts(47755 + 46734, 2);
  expect_row("throughput_bench/Device=0", 47755, 270938.3869, 264787.3902, metric::gpu);
  expect_row("throughput_bench/Device=1", 46734, 280471.3199, 275772.725, metric::gpu);
}

TEST_F(public_files, nvbench_lists_its_skipped_states) {
  load("nvbench-1.0.0-excerpt.json");
  EXPECT_EQ(count(status::ok), 36U);
  EXPECT_EQ(count(status::skipped), 38U);
  EXPECT_TRUE(std::ranges::all_of(tables.rows, [](const row& it) { return it.course.empty(); }));
  expect_row("simple/Device=0", 499, 1009445.872, 1003471.585, metric::gpu);
  expect_row("copy_type_conversion_sweep/Device=1 In=F64 Out=I64", 1910, 266562.401, 261890.2958,
             metric::gpu);
}

TEST_F(public_files, a_physicists_notes_become_variants) {
  load("kfparticle-results.txt");
  const ranking& where = tables.rankings.at(0);
  EXPECT_EQ(where.timers, (strings{"ReconstructParticles", "FindParticles"}));
  strings variants;
  std::uint64_t events = 0;
  for (const row* it : tables.rows_of(where)) {
    variants.push_back(it->variant);
    events += it->items;
  }
  ASSERT_EQ(variants, (strings{"KFPSimd -O2", "Without Switch -O2", "Without Switch -O3", "Vc -O2",
                               "Vc -O3"}));
  EXPECT_EQ(events, 6U * 38951);
  const row& repeated = *tables.find(where, "ReconstructParticles", "Vc -O2");
  EXPECT_EQ(repeated.samples, 2U);
  EXPECT_NEAR(repeated.real_ns.value().mean, 200709.66, 0.005);
  EXPECT_NEAR(tables.find(where, "FindParticles", "Vc -O3")->cpu_ns.value().mean, 152756.03, 0.005);
}

TEST_F(public_files, the_whole_folder_reads_at_once) {
  load("");
  EXPECT_EQ(tables.sources, 9);
}

}  // namespace
}  // namespace flagrace::results
