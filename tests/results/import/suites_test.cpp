// The files of Catch2 and nanobench.

#include <fmt/core.h>

#include <random>

#include "results/import/import.hpp"
#include "results/summary/summary.hpp"
#include "support/error.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

summary suite_tables(const std::string& text) {
  const scratch_folder folder;
  write_file(folder / "out", text);
  return summarize(load_results({folder / "out"}));
}

text_map means_in(const std::string& text) {
  text_map means;
  for (const row& it : suite_tables(text).rows)
    means[it.workload] = it.real_ns ? fmt::format("{:.6g}", it.real_ns->mean) : it.reason;
  return means;
}

constexpr const char* catch2_test = R"(
<TestCase name="fit &amp; cut" tags="[!benchmark]">
  <Section name="n=8">
    <BenchmarkResults name="kalman" samples="100" iterations="3">
      <!-- All values in nano seconds -->
      <mean value="1.25e+03" lowerBound="1200" upperBound="1300" ci="0.95"/>
      <standardDeviation value="40"/>
    </BenchmarkResults>
    <OverallResults successes="0" failures="0"/>
  </Section>
  <BenchmarkResults name="map"><failed message="no field"/></BenchmarkResults>
  <OverallResult success="true"/>
</TestCase>)";

std::string catch2_3_report(const std::string& tests) {
  return "<?xml version=\"1.0\"?>\n<Catch2TestRun name=\"t\">" + tests + "\n</Catch2TestRun>\n";
}

TEST(catch2_xml, both_versions_give_the_same_rows) {
  const text_map expected = {{"fit & cut/n=8/kalman", "1250"}, {"fit & cut/map", "no field"}};
  EXPECT_EQ(means_in("starting\n" + catch2_3_report(catch2_test)), expected);
  EXPECT_EQ(means_in(std::string("<Catch name=\"t\"><Group>") + catch2_test + "</Group></Catch>"),
            expected);
  const row first = suite_tables(catch2_3_report(catch2_test)).rows.at(0);
  EXPECT_EQ(first.samples, 100U);
  EXPECT_EQ(first.items, 300U);
  EXPECT_EQ(first.real_ns.value().stdev, 40);
}

TEST(catch2_xml, a_failed_assertion_makes_the_file_wrong) {
  const row first =
      suite_tables(catch2_3_report(std::string(catch2_test) + R"(<TestCase name="mass">
<Expression success="false" type="REQUIRE" filename="/src/t.cpp" line="9"><Original>m == 1</Original>
<Expanded>2 == 1</Expanded></Expression><OverallResult success="false"/></TestCase>)"))
          .rows.at(0);
  EXPECT_EQ(first.outcome, status::wrong);
  EXPECT_TRUE(testing::has(first.reason, "t.cpp:9: REQUIRE(m == 1) fails: 2 == 1"));
}

TEST(catch2_xml, a_file_that_is_cut_anywhere_is_refused) {
  const std::string whole = catch2_3_report(catch2_test);
  for (std::size_t size = 1; size + 1 < whole.size(); ++size)
    EXPECT_THROW(suite_tables(whole.substr(0, size)), input_error) << size;
}

TEST(nanobench_files, json_csv_and_the_table_give_the_time_of_one_unit) {
  std::mt19937 random(16);
  for (int round = 0; round < 20; ++round) {
    const double ns = std::pow(10, std::uniform_real_distribution(-1.0, 9.0)(random));
    const int batch = std::uniform_int_distribution(1, 1000)(random);
    const double call_seconds = 1e-9 * ns * batch;
    const strings files = {
        fmt::format(
            R"json({{"results": [{{"title": "fit", "name": "a;b", "unit": "hit", "batch": {0}, "complexityN": -1,
"median(elapsed)": {1}, "measurements": [{{"iterations": 2, "elapsed": {1}}}]}}]}})json",
            batch, call_seconds),
        fmt::format("\"title\";\"name\";\"unit\";\"batch\";\"elapsed\";\"error "
                    "%\"\n\"fit\";\"a;b\";\"hit\";{};{};0.01\n",
                    batch, call_seconds),
        fmt::format("| us/hit | hit/s | err% | fit\n|---:|---:|---:|:---\n| {:.2f} | {:.2f} | 7.0% "
                    "| :wavy_dash: `a;b` (Increase `minEpochIterations`)\n",
                    ns / 1e3, 1e9 / ns)};
    for (const std::string& file : files) {
      const summary tables = suite_tables(file);
      EXPECT_EQ(tables.rows.at(0).workload, "fit/a;b");
      EXPECT_EQ(tables.context.workloads.at(0).item_unit, "hit");
      EXPECT_NEAR(tables.rows.at(0).real_ns.value().mean / ns, 1, 1e-5) << file;
    }
  }
}

TEST(nanobench_files, sizes_namesakes_and_lost_loops_are_told_apart) {
  const text_map means = means_in(R"(
| complexityN | ns/op | op/s | benchmark
|------------:|------:|-----:|:----------
| 1,000 | 2,000,000.00 | 500.00 | `a|``b``'`
| 1,000 | 0.50 | 2,000,000,000.00 | `a|``b``'`
| - | - | - | :boom: `gone` (iterations overflow. Maybe your code got optimized away?)
)");
  EXPECT_EQ(means.at("a|`b`'/1000"), "2e+06");
  EXPECT_EQ(means.at("a|`b`'/1000 #2"), "0.5");
  EXPECT_TRUE(testing::has(means.at("gone"), "removed"));
}

TEST(gbench_counters, are_averaged_over_the_repetitions) {
  const row from_csv =
      suite_tables(
          "name;iterations;real_time;cpu_time;time_unit;bytes_per_second;label;hits;remark\n"
          "a;5;1;1;ns;1e9;7;1,5;good\na;5;1;1;ns;3e9;7;2,5;good\n")
          .rows.at(0);
  EXPECT_EQ(from_csv.counters,
            (std::map<std::string, double>{{"bytes_per_second", 2e9}, {"hits", 2}}));
}

}  // namespace
}  // namespace flagrace::results
