#include "results/import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "results/data/run_folder.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

using testing::has;
using testing::refusal;

std::string entry(const std::string& name, double time, const std::string& more = {},
                  const std::string& unit = "ns") {
  return fmt::format(
      R"({{"name": {}, "iterations": 100, "real_time": {}, "cpu_time": {}, "time_unit": "{}"{}}})",
      nlohmann::json(name).dump(), time, time / 2, unit, more.empty() ? "" : ", " + more);
}

std::string gbench(const strings& entries, const std::string& context = {}) {
  return "{\n\"context\": {" + context + "},\n\"benchmarks\": [\n" + join(entries, ",\n") +
         "\n]}\n";
}

std::string utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

const std::string csv_header =
    "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
    "error_occurred,error_message\n";
const std::string clean_csv = csv_header + R"("fit/8",5000,1.5,1.25,us,,,,,
"fit/8",5000,2.5,2.25,us,,,,,
"fit/8_mean",2,2,1.75,us,,,,,
"fit/8_stddev",2,0.707107,0.707107,us,,,,,
"fit/8_cv",2,176777,202031,us,,,,,
"fit_BigO",,5.16809,5.16813,(1),,,,,
"fit_RMS",,0.021096,0.0211125,,,,,,
"gpu",,,,,,,,true,"no device"
"avx",,,,,,,,false,"not here"
)";
const std::string clean_log = R"(# Vc
# -----
-O2
Total number of events : 100
Average Real Time for FindParticles: 10.5 microseconds
Average CP Time for FindParticles: 9.5 microseconds
Average Real Time for FindParticles: 0.0115 milliseconds
# xsimd
Average Real Time for FindParticles: 8 microseconds
)";
const std::string clean_hyperfine = R"({"results": [{"command": "app", "mean": 2, "user": 1,
  "system": 0.5, "times": [1.5, 2.5], "exit_codes": [0, 0], "parameters": {"n": "4"}}]})";
const std::string clean_nvbench = R"({"devices": [{"name": "T4"}], "benchmarks": [{"name": "copy",
  "states": [{"name": "Device=0", "summaries": [
    {"tag": "nv/cold/sample_size", "data": [{"name": "value", "value": "40"}]},
    {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.002"}]},
    {"tag": "nv/cold/time/gpu/stdev/relative", "data": [{"name": "value", "value": "0.01"}]}]}]}]})";

class imports : public ::testing::Test {
 protected:
  std::string file(const std::string& name, const std::string& content) const {
    write_file(folder / name, content);
    return folder / name;
  }
  summary read(const std::string& content) const {
    return summarize(load_results({file("result", content)}));
  }
  std::string refused(const std::string& content) const {
    return refusal([&] { read(content); });
  }
  static strings variants_of(const strings& paths) {
    strings names;
    for (const variant_info& it : load_results(paths).info.variants) names.push_back(it.name);
    return names;
  }

  scratch_folder folder;
};

TEST_F(imports, non_finite_counters_keep_the_timings_and_our_json_valid) {
  const summary tables = read(gbench(
      {entry("NaN inf", 12, R"("a": NaN, "b": -Infinity, "c": inf, "d": -nan, "e": 1.#INF)")}));
  const auto json = nlohmann::json::parse(print_json(tables));
  EXPECT_EQ(json["rows"][0]["workload"], "NaN inf");
  EXPECT_EQ(json["rows"][0]["real_ns"]["mean"], 12);
}

TEST_F(imports, statistics_and_fits_are_never_samples) {
  for (const std::string type : {"", R"("run_type": "aggregate")"}) {
    strings entries{entry("fit", 10), entry("fit", 20)};
    for (const char* suffix : {"mean", "median", "stddev", "cv", "max", "BigO", "RMS"}) {
      entries.push_back(entry(fmt::format("fit_{}", suffix), 1000, type));
    }
    const summary tables = read(gbench(entries));
    ASSERT_EQ(tables.rows.size(), 1U) << type;
    EXPECT_EQ(tables.rows[0].samples, 2U);
    EXPECT_EQ(tables.rows[0].real_ns.value().mean, 15);
  }
}

TEST_F(imports, a_benchmark_may_be_called_mean) {
  const summary tables = read(gbench(
      {entry("running_mean", 1), entry("x", 2), entry("x_mean", 3, R"("run_type": "iteration")")}));
  ASSERT_EQ(tables.rows.size(), 3U);
  EXPECT_EQ(tables.rows[0].workload, "running_mean");
  EXPECT_EQ(tables.rows[2].samples, 1U);
}

TEST_F(imports, aggregates_alone_give_the_mean_and_no_samples) {
  const summary tables =
      read(gbench({entry("fit_cv", 0.02), entry("fit_mean", 50), entry("fit_stddev", 1)}));
  ASSERT_EQ(tables.rows.size(), 1U);
  const spread times = tables.rows[0].real_ns.value();
  EXPECT_EQ(times.mean, 50);
  EXPECT_EQ(times.stdev, 1);
  EXPECT_FALSE(times.min);
  EXPECT_EQ(tables.rows[0].samples, 0U);
}

TEST_F(imports, units_are_converted_and_one_sample_is_unsure) {
  const summary tables =
      summarize(load_results({file("a.json", gbench({entry("fit", 1.8)})),
                              file("b.json", gbench({entry("fit", 0.0022, "", "us")}))}));
  const row& second = tables.rows.at(1);
  EXPECT_EQ(second.variant, "b");
  EXPECT_NEAR(1 / second.speedup.value().value, 1.222, 0.0005);
  EXPECT_EQ(second.verdict, verdict::unsure);
  EXPECT_TRUE(has(print_console(tables), "not interleaved"));
  EXPECT_TRUE(has(refused(gbench({entry("fit", 1, "", "ticks")})), "ticks"));
}

TEST_F(imports, errored_and_skipped_rows_are_listed_and_never_ranked) {
  const summary tables = summarize(load_results(
      {file("a.json",
            gbench({entry("fit", 9),
                    entry("fit", 0, R"("error_occurred": true, "error_message": "oom")")})),
       file("b.json", gbench({entry("fit", 0, R"("skipped": true, "skip_message": "no GPU")")})),
       file("c.json", gbench({entry("fit", 10)}))}));
  EXPECT_EQ(tables.rankings.at(0).leaders, strings{"c"});
  EXPECT_EQ(tables.rows.at(0).outcome, status::failed);
  EXPECT_EQ(tables.rows[0].reason, "oom");
  EXPECT_EQ(tables.rows.at(1).outcome, status::skipped);
  EXPECT_FALSE(tables.rows[0].real_ns || tables.rows[1].real_ns);
}

TEST_F(imports, families_with_one_name_are_kept_apart) {
  for (const std::string& content :
       {gbench({entry("fit", 217000, R"("family_index": 0)"),
                entry("fit", 52, R"("family_index": 1)")}),
        gbench({entry("fit", 217, "", "us"), entry("fit", 52)}),
        csv_header + "fit,3000,217000,1,ns,,,,,\nfit,9000000,52,1,ns,,,,,\n"}) {
    const summary tables = read(content);
    ASSERT_EQ(tables.rows.size(), 2U) << content;
    EXPECT_EQ(tables.rows[0].real_ns.value().mean, 217000);
    EXPECT_EQ(tables.rows[1].workload, "fit #2");
    EXPECT_EQ(tables.rows[1].real_ns.value().mean, 52);
  }
}

TEST_F(imports, hyperfine_exit_status_132_is_a_failure_by_sigill) {
  EXPECT_EQ(read(clean_hyperfine).rows.at(0).cpu_ns.value().mean, 1.5e9);
  const row failed = read(replaced(clean_hyperfine, "[0, 0]", "[0, 132]")).rows.at(0);
  EXPECT_EQ(failed.outcome, status::failed);
  EXPECT_TRUE(has(failed.reason, "SIGILL"));
  EXPECT_FALSE(failed.real_ns);
}

TEST_F(imports, nvbench_is_ranked_by_gpu_time_with_its_noise_as_a_deviation) {
  const summary tables = read(clean_nvbench);
  EXPECT_EQ(tables.rankings.at(0).decided_by, metric::gpu);
  EXPECT_NEAR(tables.rows.at(0).gpu_ns.value().stdev.value(), 2e4, 1e-6);
}

TEST_F(imports, names_stay_text_in_every_format) {
  const summary tables = read(gbench({entry("BM<int, '\"'>", 1), entry("=1+1", 2), entry("a|b", 3),
                                      entry("<script>x", 4), entry("\x1b[2J", 5)}));
  EXPECT_TRUE(has(print_csv(tables), "\"BM<int, '\"\"'>\""));
  EXPECT_TRUE(has(print_csv(tables), "'=1+1"));
  EXPECT_TRUE(has(print_markdown(tables), "a\\|b"));
  EXPECT_TRUE(has(print_html(decide(tables)), "BM&lt;int, &#39;&quot;&#39;&gt;"));
  EXPECT_TRUE(has(print_console(tables), "BM<int, '\"'>"));
  const auto print = [&](const char* format) {
    return printer_named(format).print(decide(tables));
  };
  for (const char* format : {"md", "html"}) {
    EXPECT_TRUE(has(print(format), "&lt;script&gt;x"));
    EXPECT_FALSE(has(print(format), "<script>x"));
  }
  for (const char* format : {"console", "md", "html"}) EXPECT_FALSE(has(print(format), "\x1b"));
}

TEST_F(imports, csv_tells_samples_from_statistics_errors_and_skips) {
  const summary tables = read(clean_csv);
  ASSERT_EQ(tables.rows.size(), 3U);
  EXPECT_EQ(tables.rows[0].samples, 2U);
  EXPECT_EQ(tables.rows[0].cpu_ns.value().mean, 1750);
  EXPECT_EQ(tables.rows[1].outcome, status::failed);
  EXPECT_EQ(tables.rows[2].outcome, status::skipped);
}

TEST_F(imports, files_as_people_save_them_read_as_the_clean_ones) {
  const std::string console = "Running ./bench\nLoad Average: 0.1, 0.2, 0.3\n{seed} [1/2]\n";
  for (const std::string& clean :
       {gbench({entry("fit", 1.5)}), clean_csv, clean_log, clean_hyperfine, clean_nvbench}) {
    const std::string expected = print_json(read(clean));
    const std::string crlf = replaced(clean, "\n", "\r\n");
    for (const std::string& saved :
         {console + clean, clean + "\ndone\n", "\xEF\xBB\xBF" + clean, crlf, utf16(crlf)}) {
      EXPECT_EQ(print_json(read(saved)), expected) << saved;
    }
  }
  const std::string spreadsheet = replaced(replaced(clean_csv, ",", ";"), ".", ",");
  EXPECT_EQ(print_json(read(replaced(replaced(spreadsheet, "true", "WAHR"), "false", "FALSCH"))),
            print_json(read(clean_csv)));
  EXPECT_EQ(read(replaced(spreadsheet, "5000", "5.000")).rows.at(0).items, 10000U);
  EXPECT_EQ(read(gbench({entry("fit", 1)}, R"("executable": "C:\users\x.exe")")).rows.size(), 1U);
}

TEST_F(imports, runs_appended_to_one_file_are_more_samples) {
  for (const std::string& once : {gbench({entry("fit", 1), entry("fit", 2)}), clean_csv}) {
    EXPECT_EQ(read(once + once).rows.at(0).samples, 4U);
  }
}

TEST_F(imports, damaged_files_are_refused_with_the_cause) {
  const std::string json = gbench({entry("fit", 1)});
  EXPECT_TRUE(has(refused(" \n"), "result: the file is empty"));
  EXPECT_TRUE(has(refused(json.substr(0, 60)), "result:4: the JSON is truncated"));
  EXPECT_TRUE(has(refused(json + json.substr(0, 60)), "truncated"));
  EXPECT_TRUE(has(refused(replaced(json, "100,", "100")), "result:4: this is not valid JSON"));
  EXPECT_TRUE(has(refused("{\"a\":" + std::string(100000, '[')), "nested"));
  EXPECT_TRUE(has(refused(std::string(100000, '[')), "not a kind of result file"));
  EXPECT_TRUE(has(refused(gbench({})), "no benchmarks"));
  EXPECT_TRUE(has(refused(csv_header + "fit,100,1.5,1.5,n"), "result:2: the file is truncated"));
  EXPECT_TRUE(has(refused(csv_header + "fit,100,fast,1,ns,,,,,\n"), "fast"));
  EXPECT_TRUE(has(refused(clean_log.substr(0, clean_log.size() - 6)), "result:9"));
  EXPECT_TRUE(has(refusal([&] { load_results({folder / "absent"}); }), "no such file"));
}

TEST_F(imports, newer_formats_are_refused) {
  for (const std::string& content :
       {std::string(R"({"format_version": 2, "tables": []})"),
        gbench({entry("fit", 1)}, R"("json_schema_version": 2)"),
        R"({"schema_version": 2,)" + clean_hyperfine.substr(1),
        R"({"meta": {"version": {"json": {"major": 2}}},)" + clean_nvbench.substr(1)}) {
    EXPECT_TRUE(has(refused(content), "is newer"));
  }
}

TEST_F(imports, a_logs_flags_stay_in_force_and_a_repeated_timer_is_another_sample) {
  const summary tables = read(clean_log);
  ASSERT_EQ(tables.rows.size(), 2U);
  EXPECT_EQ(tables.rows[0].variant, "Vc -O2");
  EXPECT_DOUBLE_EQ(tables.rows[0].real_ns.value().mean, 11000);
  EXPECT_EQ(tables.rows[1].variant, "xsimd -O2");
}

TEST_F(imports, a_logs_flags_tell_fast_math_and_native_builds) {
  const std::string time = "\nAverage Real Time for fit: 1 ms\n";
  const summary tables = read("-O2" + time + "-Ofast -march=native" + time);
  EXPECT_FALSE(tables.context.variants.at(0).is_fast_math);
  EXPECT_TRUE(tables.context.variants.at(1).is_fast_math);
  EXPECT_TRUE(tables.context.variants.at(1).is_native);
}

TEST_F(imports, variants_are_named_by_label_stem_or_path) {
  const std::string content = gbench({entry("fit", 1)});
  const std::string o2 = file("old/O2.json", content);
  const std::string other_o2 = file("new/O2.json", content);
  const std::string native = file("old/-march=native.json", content);
  file("old/README", "Notes\n");
  EXPECT_EQ(variants_of({native, "-mtune=x=" + o2}), (strings{"-march=native", "-mtune=x"}));
  EXPECT_EQ(variants_of({o2, other_o2}), (strings{folder / "old/O2", folder / "new/O2"}));
  EXPECT_EQ(variants_of({"mine=" + file("log", clean_log)}).at(0), "mine Vc -O2");
  const summary pooled = summarize(load_results({folder / "old", folder / "new", o2}));
  EXPECT_EQ(pooled.rows.at(1).variant, "O2");
  EXPECT_EQ(pooled.rows[1].samples, 2U);
  EXPECT_TRUE(has(print_console(pooled), "README"));
}

TEST_F(imports, files_from_different_hosts_stay_apart) {
  const std::string a = file("a/O2.json", gbench({entry("fit/8", 1)}, R"("host_name": "a")"));
  const std::string b = file("b/O2.json", gbench({entry("fit/8", 9)}, R"("host_name": "b")"));
  const summary tables = summarize(load_results({a, b}));
  ASSERT_EQ(tables.rankings.size(), 2U);
  EXPECT_EQ(tables.rows.at(1).machine, "b");
  EXPECT_TRUE(has(print_console(tables), "By machine"));
  EXPECT_EQ(summarize(load_results({a, file("O3.csv", clean_csv)})).context.machines.size(), 1U);
}

/// Twelve blocks of two workloads, in which `fast` takes half the time and `bad` is wrong.
void write_run(const fs::path& folder, double start) {
  write_run_info(folder, {.machines = {{.name = "node"}},
                          .variants = {{.name = "slow"}, {.name = "fast"}, {.name = "bad"}},
                          .workloads = {{.name = "u"}, {.name = "v"}}});
  sample_log log(folder / samples_file);
  for (int block = 0; block < 24; ++block) {
    const std::string workload = block % 2 == 0 ? "u" : "v";
    for (const double ns : {100.0, 200.0}) {
      log.append(sample_record{.workload = workload,
                               .timer = "total",
                               .variant = ns == 100 ? "fast" : "slow",
                               .machine = "node",
                               .block = block,
                               .real_ns = ns + block % 3});
    }
    log.append(block_end_record{workload, "node", block, 1, start + block});
    log.append(check_record{workload, "bad", "node", status::wrong, "off by (1)"});
  }
}

TEST_F(imports, runs_of_one_matrix_pool_and_one_run_reads_as_it_is) {
  write_run(folder / "runs/1", 100);
  write_run(folder / "runs/2", 200);
  EXPECT_EQ(summarize(load_results({folder / "runs"})).rows.at(0).blocks, 24U);
  EXPECT_EQ(print_html(decide(summarize(load_results({folder / "runs/1/run.json"})))),
            print_html(decide(summarize(load_run(folder / "runs/1")))));
}

TEST_F(imports, our_own_json_and_txt_tables_read_back) {
  write_run(folder / "run", 100);
  const summary written = summarize(load_run(folder / "run"));
  for (const auto print : {print_json, print_txt}) {
    const summary back = read(print(written));
    ASSERT_EQ(back.rows.size(), written.rows.size());
    for (std::size_t at = 0; at < back.rows.size(); ++at) {
      const row& it = back.rows[at];
      EXPECT_EQ(it.workload + it.variant, written.rows[at].workload + written.rows[at].variant);
      EXPECT_EQ(it.reason, written.rows[at].reason);
      EXPECT_NEAR(it.real_ns.value_or(spread{}).mean,
                  written.rows[at].real_ns.value_or(spread{}).mean, 1e-3);
    }
  }
  EXPECT_EQ(read(print_json(written)).rows.at(1).verdict, verdict::faster);
}

TEST_F(imports, any_names_and_times_survive_json_and_csv) {
  std::mt19937 random(9);
  const strings pieces = {"a", "NaN", "inf", "\"", "\\", ",", ";", "{", "]", "\u00b5", "/8", " x"};
  for (int trial = 0; trial < 60; ++trial) {
    std::map<std::string, std::vector<double>> truth;
    strings entries;
    std::string csv = csv_header;
    for (int benchmark = 0; benchmark < 4; ++benchmark) {
      std::string name = fmt::format("b{}", benchmark);
      for (int count = 0; count < 5; ++count) name += pieces[random() % pieces.size()];
      for (auto runs = 1 + random() % 4; runs > 0; --runs) {
        const double time_us = std::lognormal_distribution<>(0, 6)(random);
        truth[name].push_back(time_us * 1e3);
        entries.push_back(entry(name, time_us, R"("counter": NaN)", "us"));
        csv += fmt::format("\"{}\",100,{},1,us,,,,,\n", replaced(name, "\"", "\"\""), time_us);
      }
    }
    for (const std::string& content : {gbench(entries), csv}) {
      std::map<std::string, std::vector<double>> found;
      for (const auto& it : load_results({file("result", content)}).measured) {
        for (const timing& run : it.second.unpaired)
          found[it.first.workload].push_back(run.real_ns);
      }
      ASSERT_EQ(found, truth) << content;
    }
  }
}

TEST_F(imports, json_cut_anywhere_is_refused) {
  for (const std::string& whole : {gbench({entry("a\\}", 1)}), clean_hyperfine, clean_nvbench}) {
    for (std::size_t size = 0; size < trim(whole).size(); ++size) {
      EXPECT_THROW(read(whole.substr(0, size)), input_error) << whole.substr(0, size);
    }
  }
}

TEST_F(imports, any_damage_gives_a_refusal_or_tables_that_print) {
  std::mt19937 random(4);
  const strings noise = {"",     "-", "0", "e999", "\"", ",", "\n",
                         "null", "[", "}", "\xff", "\\", "#"};
  int readable = 0;
  for (const std::string& clean : {gbench({entry("a", 1), entry("a", 2), entry("a_mean", 2)}),
                                   clean_csv, clean_log, clean_hyperfine, clean_nvbench}) {
    for (int trial = 0; trial < 100; ++trial) {
      std::string damaged = clean;
      damaged.replace(random() % clean.size(), random() % 4, noise[random() % noise.size()]);
      try {
        const summary tables = read(damaged);
        EXPECT_TRUE(nlohmann::json::accept(print_json(tables))) << damaged;
        EXPECT_FALSE(has(print_html(decide(tables)), "nan%")) << damaged;
        ++readable;
      } catch (const input_error& problem) {
        EXPECT_TRUE(has(problem.what(), "result")) << damaged;
      }
    }
  }
  EXPECT_GT(readable, 100);
}

}  // namespace
}  // namespace flagrace::results
