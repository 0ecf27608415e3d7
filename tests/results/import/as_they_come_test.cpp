// Results as they come from CI, a batch system, a mail or a spreadsheet; and past the limits.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "results/import/import.hpp"
#include "results/print/printers.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

using testing::has;

class in_transit : public ::testing::Test {
 protected:
  std::string saved(const std::string& content, const std::string& name = "result") const {
    write_file(folder / name, content);
    return folder / name;
  }
  summary read(const std::string& content) const {
    return summarize(load_results({saved(content)}));
  }
  std::string refused(const std::string& content) const {
    return testing::refusal([&] { read(content); });
  }

  /// `name=microseconds xsamples` for each variant.
  std::string times_in(const std::string& content) const {
    strings parts;
    for (const row& it : read(content).rows)
      parts.push_back(
          fmt::format("{}={:g} x{}", it.variant, it.real_ns.value().mean / 1e3, it.samples));
    return join(parts, ", ");
  }

  static std::string notes_of(const summary& tables) {
    std::string all;
    for (const note_record& note : tables.notes) all += note.text + '\n';
    return all;
  }

  static std::string time(const std::string& microseconds) {
    return "Average Real Time for Fit: " + microseconds + " microseconds\n";
  }

  const std::string log = "# Vc\n-O2\nTotal number of events : 38951\n" + time("200") + "\n-O3\n" +
                          time("100") + time("110");
  scratch_folder folder;
};

TEST_F(in_transit, a_prefix_on_every_line_of_a_log_changes_nothing) {
  const std::string clean = print_json(read(log));
  for (const char* pattern : {"2026-12-25T15:00:{:02}.1234567Z ", "[12:00:{:02}] ", "> ", "> > ",
                              "{}: ", "  {} ", "\t", "Dec {} 10:00:00 node7 app[31]: ", "app_1  | ",
                              "[INFO] ", "[{}.5s] ", "build\tRun tests\t{}Z "}) {
    std::string prefixed;
    int number = 5;
    for (const std::string& line : split(replaced(log, "\n\n", "\n.\n"), "\n"))
      prefixed += fmt::format(fmt::runtime(pattern), ++number) + (line == "." ? "" : line) + '\n';
    EXPECT_EQ(print_json(read(prefixed)), clean) << prefixed;
  }
}

TEST_F(in_transit, colours_typographic_marks_and_digit_groups_change_nothing) {
  const std::string clean = print_json(read(log));
  const std::pair<const char*, const char*> changes[] = {{"\n", "\x1b[0m\n\x1b[1;32m"},
                                                         {": ", ": \x1b(B\x1b[m"},
                                                         {"-O", "\u2013O"},
                                                         {"-O", "\u2212O"},
                                                         {"-O", "\u2014O"},
                                                         {" ", "\u00a0"},
                                                         {"38951", "38,951"},
                                                         {"38951", "38.951"},
                                                         {"38951", "38 951"},
                                                         {"38951", "38'951"},
                                                         {"38951", "3.8951e4"}};
  for (const auto& [from, to] : changes)
    EXPECT_EQ(print_json(read(replaced(log, from, to))), clean) << to;
}

TEST_F(in_transit, flags_within_a_line_tell_variants_apart_where_nothing_else_does) {
  EXPECT_EQ(times_in("# Vc\ng++ -O2\n" + time("2") + "g++ -O3\n" + time("1") + time("1")),
            "Vc g++ -O2=2 x1, Vc g++ -O3=1 x2");
  EXPECT_EQ(times_in("$ /usr/bin/g++-12 -O2 -c a.cpp\n$ g++-12 a.o -o a\n" + time("2") +
                     "+ clang++ -O2 a.cpp\n" + time("1")),
            "/usr/bin/g++-12 -O2=2 x1, clang++ -O2=1 x1");
  EXPECT_EQ(times_in("CXXFLAGS=\"-O2\"\n" + time("2") + "Flags: -O2 -mavx\n" + time("1")),
            "-O2=2 x1, -O2 -mavx=1 x1");
  EXPECT_EQ(
      times_in("-O2\ng++ -O2 -fPIC a.cpp\n" + time("2") + "-O3\ng++ -O3 -fPIC a.cpp\n" + time("1")),
      "-O2=2 x1, -O3=1 x1");
  EXPECT_TRUE(read("# a\ng++ -Ofast a.cpp\n" + time("1")).context.variants.at(0).is_fast_math);
}

TEST_F(in_transit, a_prefix_that_names_a_file_or_a_host_tells_variants_apart) {
  EXPECT_EQ(times_in("O2.log:" + time("2") + "O3.log:" + time("1")), "O2.log=2 x1, O3.log=1 x1");
  // The parts of one program, each with a timer of its own.
  const std::string parts =
      "# a\nfitter: " + time("2") + "finder: Average Real Time for Find: 1 us\n";
  EXPECT_EQ(read(parts).context.variants.size(), 1U);
}

TEST_F(in_transit, the_interleaved_lines_of_ranks_and_containers_stay_with_their_own) {
  const std::string cpu = "Average CP Time for Fit: 1 microseconds\n";
  EXPECT_EQ(
      times_in("0: # a\n1: # b\n0: " + time("2") + "1: " + time("1") + "1: " + cpu + "0: " + cpu),
      "a=2 x1, b=1 x1");
  EXPECT_EQ(times_in("0: # a\n0: " + time("2") + "1: " + time("4") + "0: " + cpu + "1: " + cpu),
            "a=3 x2");
  EXPECT_EQ(times_in("x-1 | # a\ny-1 | # b\nx-1 | " + time("2") + "y-1 | " + time("1")),
            "a=2 x1, b=1 x1");
}

TEST_F(in_transit, markdown_and_the_marks_of_ci_systems_pool_nothing) {
  const std::string clean = print_json(read(log));
  for (const auto& [before, after] : {std::pair("**", "**"),
                                      {"`", "`"},
                                      {"\u201c", "\u201d"},
                                      {"\\", ""},
                                      {"\u200b", ""},
                                      {"#033[1m", "#033[0m"},
                                      {"", "\n##[group]Run"},
                                      {"", "\n# \u2011\u2011"}}) {
    std::string changed = log;
    for (const std::string flag : {"-O2", "-O3"})
      changed = replaced(changed, flag, fmt::format("{}{}{}", before, flag, after));
    EXPECT_EQ(print_json(read(changed)), clean) << changed;
  }
  EXPECT_EQ(
      times_in("# a\n## -O2\n" + time("3") + "## -O3\n" + time("2") + "# b\n## -O2\n" + time("1")),
      "a -O2=3 x1, a -O3=2 x1, b -O2=1 x1");
  EXPECT_EQ(times_in("gcc 12.2 -O2\n" + time("2") + "gcc 14.1 -O2\n" + time("1")),
            "gcc 12.2 -O2=2 x1, gcc 14.1 -O2=1 x1");
}

TEST_F(in_transit, lines_that_may_be_headings_are_named_when_their_times_are_pooled) {
  EXPECT_TRUE(has(notes_of(read("=== Vc ===\n" + time("2") + "=== xsimd ===\n" + time("1"))),
                  R"(after "=== Vc ===" and after "=== xsimd ===" are pooled)"));
  EXPECT_FALSE(has(notes_of(read("run 1\n" + time("2") + "run 2\n" + time("1"))), "pooled"));
}

TEST_F(in_transit, a_comma_in_a_time_is_read_as_the_rest_of_the_log_has_it) {
  const auto with = [&](const char* other) {
    return "# a\n" + time("1,250") + "# b\n" + time(other);
  };
  EXPECT_EQ(times_in(with("987.5")), "a=1250 x1, b=987.5 x1");
  EXPECT_EQ(times_in(with("1,987.5")), "a=1250 x1, b=1987.5 x1");
  EXPECT_EQ(times_in(with("1 987,5")), "a=1.25 x1, b=1987.5 x1");
  EXPECT_TRUE(has(notes_of(read(with("987"))),
                  "result:2: the mark in a time such as 1,234 was read as a decimal one"));
  EXPECT_EQ(times_in("Total number of events : 38,951\n" + with("987")), "a=1250 x1, b=987 x1");
  EXPECT_EQ(times_in("Total number of events : 38.951\n# a\n" + time("1.250")), "a=1250 x1");
  EXPECT_EQ(times_in("# a\n" + time("1.250")), "a=1.25 x1");
}

const std::string gbench_columns = "name,iterations,real_time,cpu_time,time_unit\n";

TEST_F(in_transit, the_rows_of_a_csv_may_be_in_any_order) {
  strings rows;
  for (const char* name : {"a", "b/8"}) {
    for (const char* rest : {",900,10", ",900,20", ",900,90", "_mean,3,40", "_median,3,20",
                             "_stddev,3,43", "_max,3,90"})
      rows.push_back(fmt::format("{}{},1,us\n", name, rest));
  }
  std::mt19937 random(3);
  for (int turn = 0; turn < 50; ++turn) {
    std::shuffle(rows.begin(), rows.end(), random);
    EXPECT_EQ(times_in(gbench_columns + join(rows, "")), "result=40 x3, result=40 x3")
        << join(rows, "");
  }
}

TEST_F(in_transit, two_runs_sorted_into_each_other_are_refused) {
  EXPECT_TRUE(
      has(refused(gbench_columns + "a,90,1,1,us\na,80,1,1,us\na_mean,1,1,1,us\na_mean,1,1,1,us\n"
                                   "a_stddev,1,0,0,us\na_stddev,1,0,0,us\n"),
          "out of order"));
}

TEST_F(in_transit, a_header_among_the_rows_and_points_that_may_mark_thousands_are_refused) {
  EXPECT_TRUE(has(refused("a,9,1,1,us\n" + gbench_columns + "z,9,1,1,us\n"),
                  "result:2: the header stands below rows"));
  EXPECT_TRUE(
      has(refused(replaced(gbench_columns, ",", ";") + "a;9;2.589;1;ns\nb;9;2.339.700;1;ns\n"),
          "whether a point, as in 1.234, marks thousands"));
}

TEST_F(in_transit, damaged_iterations_are_refused) {
  for (const char* cell : {"", "#####", "12x4", "-5", "1.5", "#VALUE!"})
    EXPECT_TRUE(
        has(refused(gbench_columns + "a," + cell + ",1,1,us\n"), "result:2: column iterations"))
        << cell;
  EXPECT_TRUE(has(
      refused(
          R"({"context": {}, "benchmarks": [{"name": "a", "iterations": "x", "real_time": 1}]})"),
      "not a count"));
}

TEST_F(in_transit, a_benchmark_that_printed_into_its_json_is_told_of_benchmark_out) {
  EXPECT_TRUE(has(
      refused("{\"context\": {\"num_cpus\": 2}, \"benchmarks\": [\nloading\n{\"name\": \"a\"}]}"),
      "--benchmark_out"));
}

TEST_F(in_transit, threaded_times_from_before_google_benchmark_1_9_are_multiplied_back) {
  const auto file = [&](const std::string& version, double time) {
    return saved(
        fmt::format(
            R"({{"context": {{"library_version": "{}"}}, "benchmarks": [)"
            R"({{"name": "a/threads:4", "iterations": 8, "real_time": {}, "cpu_time": 7}}]}})",
            version, time),
        "gb" + version + ".json");
  };
  const std::string newer = file("v1.9.0", 400);
  for (const std::string& older : {file("", 100), file("v1.8.5", 100)}) {
    const summary both = summarize(load_results({older, newer}));
    EXPECT_EQ(both.rows.at(0).real_ns.value().mean, 400);
    EXPECT_EQ(both.rows.at(0).cpu_ns.value().mean, 7);
    EXPECT_EQ(both.rows.at(1).real_ns.value().mean, 400);
    EXPECT_TRUE(has(notes_of(both), "multiplied back"));
    // Alone, it says what its own tool printed.
    EXPECT_EQ(summarize(load_results({older})).rows.at(0).real_ns.value().mean, 100);
  }
  EXPECT_TRUE(has(
      notes_of(summarize(load_results({saved(gbench_columns + "a/threads:4,8,1,1,us\n"), newer}))),
      "Not all of these results state their version"));
}

std::string repeated(std::string_view part, std::size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

TEST_F(in_transit, a_file_past_a_limit_is_refused_with_that_limit) {
  const std::pair<std::string, const char*> cases[] = {
      {gbench_columns + std::string(2 << 20, ','),
       "result:2: the line is longer than the limit of 1 MiB"},
      {gbench_columns + std::string(20'000, 'a') + ",1,1,1,us\n", "limit of 16 KiB"},
      {time("1") + std::string(5'000'001, '\n'), "limit of 5000000 lines"},
      {"{\"a\":[" + repeated(std::string(4001, ','), 4000), "limit of 16000000 values"},
      {"{" + repeated("\"a\":0,", 10'001), "limit of 10000 members"},
      {repeated("{\"a\":0}\n", 100'001), "limit of 100000 JSON documents"},
      {"<Catch2TestRun>" + std::string(5'000'001, '<'), "limit of 5000000 tags"},
      {"<Catch2TestRun><TestCase>" + repeated("<Section>", 100'000), "more than 64 levels"}};
  for (const auto& [content, limit] : cases) EXPECT_TRUE(has(refused(content), limit));
}

}  // namespace
}  // namespace flagrace::results
