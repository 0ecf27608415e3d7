#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "results/data/names.hpp"
#include "results/data/run_folder.hpp"
#include "results/print/document/report.hpp"
#include "results/print/printers.hpp"
#include "support/csv.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

summary stored_example(const summary_options& options = {}) {
  return summarize(load_run(source_path("tests/results/data/format-1")), options);
}

/// With runs of blanks as one, so that a test does not depend on the columns' widths.
std::string squeezed(const std::string& text) { return join(split(text, " "), " "); }

std::string closing_sentence(const true_times& times, disturbance noise = {}) {
  fake_run run(noise);
  run.race("w", times);
  return conclusion(run.summarize());
}

TEST(console, lays_out_the_stored_example) {
  EXPECT_EQ(print_console(stored_example()),
            read_file(source_path("tests/results/print/golden/console.txt")));
}

TEST(console, never_breaks_a_command_that_is_to_be_pasted) {
  summary tables = stored_example();
  const std::string command = '`' + join(strings(30, "make all"), "; ") + '`';
  tables.notes.push_back({.text = "build it with " + command + " next time"});
  EXPECT_TRUE(has(print_console(tables), ' ' + command + '\n'));
}

TEST(console, says_when_a_variant_is_unchecked_and_gathers_equal_reasons) {
  fake_run run;
  run.race("w", {{"a", 100}, {"b", 50}});
  run.records.emplace_back(check_record{"w", "b", "node1", status::ok, "the reference is empty"});
  run.set_status("w", "c", status::skipped, "no GPU");
  run.set_status("w", "d", status::skipped, "no GPU");
  const std::string text = squeezed(print_console(run.summarize()));
  EXPECT_TRUE(has(text, "unchecked b: the reference is empty"));
  EXPECT_TRUE(has(text, "skipped c, d: no GPU"));
}

TEST(console, shows_gpu_time_transfers_throttling_and_the_batch_from_which_the_gpu_wins) {
  fake_run run;
  for (const int batch : {4096, 1, 64}) {
    const std::string name = "net" + std::to_string(batch);
    run.add_workload(name, {{"cpu", 0}, {"gpu", 0}}).params["batch"] = std::to_string(batch);
    for (int block = 0; block < 10; ++block) {
      run.add_samples({{name, "total", "cpu", "", pass::race, 0, 0, 0, {}, 0, 1, 100.0 * batch},
                       {name,
                        "total",
                        "gpu",
                        "",
                        pass::race,
                        0,
                        0,
                        0,
                        {},
                        0,
                        1,
                        5000,
                        900,
                        3000,
                        {},
                        block < 2},
                       {name, "upload", "gpu", "", pass::race, 0, 0, 0, {}, 0, 1, {}, {}, 700}});
    }
  }
  const std::string text = squeezed(print_console(run.summarize()));
  EXPECT_TRUE(has(text, "gpu 3.000 0.000 3.000 3.000 0.700 2 of 10 samples"));
  EXPECT_TRUE(has(text, "The GPU beats the best CPU variant from batch 64"));
  const summary by_gpu = run.summarize({.decided_by = metric::gpu});
  EXPECT_NEAR(got(row_of(by_gpu, "gpu").speedup).value, 409600.0 / 3000, 1e-9);
  EXPECT_FALSE(row_of(by_gpu, "cpu").gpu_ns);
}

TEST(console, has_a_table_by_machine) {
  fake_run run;
  run.race("w", {{"a", 100}, {"b", 50}});
  run.machine = "node2";
  run.race("w", {{"a", 100}, {"b", 200}});
  const std::string text = squeezed(print_console(run.summarize()));
  EXPECT_TRUE(has(text, "b 50.0 ns 2.000x * 200 ns 0.500x"));
  EXPECT_TRUE(has(text, "On w on node1, \"b\" wins"));
}

TEST(conclusion, says_what_won_or_that_the_leaders_cannot_be_told_apart) {
  EXPECT_EQ(closing_sentence({{"a", 100}, {"b", 50}}),
            "\"b\" wins, at 2.000x (2.000-2.000) the speed of \"a\".");
  EXPECT_EQ(closing_sentence({{"a", 100}, {"b", 200}}), "The baseline \"a\" wins.");
  EXPECT_EQ(
      closing_sentence({{"a", 100}, {"b", 100}}),
      "Nothing beats the baseline: \"a\" and \"b\" cannot be told apart (they are within 1%).");
  EXPECT_TRUE(has(closing_sentence({{"a", 200}, {"b", 100}, {"c", 100}}, noisy),
                  "cannot be told apart (about "));
  fake_run once;
  once.race("w", {{"a", 100}, {"b", 50}}, 1);
  EXPECT_EQ(conclusion(once.summarize()),
            "There are too few samples to tell \"b\" and \"a\" apart.");
  EXPECT_EQ(conclusion(summarize({})), "Nothing was timed, so nothing won.");
}

TEST(conclusion, a_tie_with_the_baseline_is_no_lead) {
  fake_run run;
  run.race("one", {{"a", 100}, {"b", 50}});
  run.race("two", {{"a", 100}, {"b", 100}});
  EXPECT_TRUE(
      has(conclusion(run.summarize()),
          "\"b\" leads on 1 of 2 workloads, and on the rest cannot be told from the baseline"));
}

TEST(conclusion, sums_up_several_workloads) {
  fake_run run;
  run.race("one", {{"a", 100}, {"b", 50}, {"c", 50}});
  run.race("two", {{"a", 100}, {"b", 25}, {"c", 80}});
  EXPECT_EQ(conclusion(run.summarize()),
            "\"b\" leads on both workloads, at 2.000x to 4.000x the baseline's speed.");
  run.race("three", {{"a", 100}, {"b", 200}, {"c", 200}});
  EXPECT_EQ(conclusion(run.summarize()),
            "No variant leads everywhere: \"b\" leads on 2 of 3 workloads.");
}

TEST(printers, names_stay_text) {
  fake_run run;
  run.race("=1+1", {{"BM<int, '\"'>", 100}, {"a|b", 50}, {"<script>\x1b[2J\n*x*", 70}});
  const summary results = run.summarize();
  for (const char* format : {"console", "md", "csv", "json", "txt"}) {
    EXPECT_FALSE(contains(printer_named(format).print(decide(results)), "\x1b")) << format;
  }
  EXPECT_TRUE(has(print_markdown(results), "| a\\|b |"));
  EXPECT_TRUE(has(print_markdown(results), "| &lt;script&gt;\\\\x1b\\[2J\\\\x0a\\*x\\* |"));
  csv_reader rows(print_csv(results), "out.csv", {"workload", "variant"});
  ASSERT_TRUE(rows.next());
  EXPECT_EQ(rows.text(rows.column("workload")), "'=1+1");
  EXPECT_EQ(rows.text(rows.column("variant")), "BM<int, '\"'>");
  EXPECT_EQ(rows.size(), rows.header().size());
}

TEST(printers, a_mistyped_format_names_the_nearest) {
  EXPECT_TRUE(has(refusal([] { printer_named("phase-csv"); }), "\"phases-csv\""));
}

TEST(csv, leaves_blank_what_was_not_measured) {
  csv_reader rows(print_csv(stored_example()), "out.csv", {"workload"});
  const auto cell = [&](const char* name) { return rows.text(rows.column(name)); };
  ASSERT_TRUE(rows.next() && rows.next());
  EXPECT_EQ(cell("real_ns_mean"), "250");
  EXPECT_EQ(cell("cpu_ns_max"), "240");
  EXPECT_EQ(cell("gpu_ns_mean"), "");
  EXPECT_EQ(cell("share_of_peak"), "0.32");
  ASSERT_TRUE(rows.next());
  EXPECT_EQ(cell("status"), "skipped");
  for (const char* name : {"real_ns_mean", "speedup", "samples", "verdict"})
    EXPECT_EQ(cell(name), "");
}

TEST(json, has_the_promised_fields_and_null_for_what_was_not_measured) {
  const std::string text = join(split(print_json(stored_example()), " \n"), " ");
  EXPECT_TRUE(has(text, R"({ "format_version": 1, "context": {)"));
  EXPECT_TRUE(has(text, R"("leaders": { "tagger": [ "vc g++ -O3" ] })"));
  EXPECT_TRUE(has(text,
                  R"({ "workload": "tagger", "timer": "evaluate", "variant": "vc g++ -O3", )"
                  R"("backend": "vc", "compiler": "g++", "flags": "-O3", "cuda_flags": null, )"
                  R"("revision": null, "commit": null, "precision": null, "machine": "node1", )"
                  R"("params": { "batch": "1" }, )"
                  R"("status": "ok", "reason": null, "checked": true, "max_error": 2e-06, )"
                  R"("precise_error": null, "caveat": null, )"
                  R"("identical_to": null, "blocks": 3, "samples": 3, "items": 24, )"
                  R"("item_unit": "evaluation", "real_ns": { "mean": 250.0, "stdev": 31.25, )"
                  R"("min": 218.75, "median": 250.0, "max": 281.25 }, "cpu_ns": {)"));
  EXPECT_TRUE(
      has(text,
          R"("real_ns": null, "cpu_ns": null, "gpu_ns": null, "speedup": null, "verdict": null)"));
}

TEST(txt, counts_one_pass_and_gives_microseconds) {
  EXPECT_EQ(print_txt(stored_example({.variants = {"scalar*", "cuda*"}})),
            "# scalar g++ -O2\n"
            "Total number of events : 64\n"
            "Average Real Time for evaluate: 1.00000 microseconds\n"
            "Average CP Time for evaluate: 0.960000 microseconds\n"
            "\n"
            "# cuda g++ -O3\n"
            "Status : skipped (no CUDA device)\n");
}

TEST(console, a_phase_shows_its_median_beside_a_mean_that_one_busy_moment_inflated) {
  fake_run run;
  run.race("w", {{"a", 100}});
  for (const double ms : {0.1, 0.1, 6.28}) {
    run.add_samples({{.workload = "w",
                      .timer = "load",
                      .variant = "a",
                      .purpose = pass::phases,
                      .real_ns = ms * 1e6}});
  }
  EXPECT_TRUE(has(print_console(run.summarize()), "2.16 ms  100 us"));
}

TEST(check, shows_statuses_and_findings_and_no_times) {
  const std::string text = squeezed(print_check(stored_example()));
  EXPECT_TRUE(has(text, "vc g++ -O3 ok 2.0e-06"));
  EXPECT_TRUE(has(text, "output 5"));
  EXPECT_TRUE(has(text, "skipped cuda g++ -O3: no CUDA device"));
  EXPECT_TRUE(text.ends_with("2 ok, 1 skipped."));
  EXPECT_FALSE(contains(text, "speedup"));
}

TEST(trackers, get_one_time_for_each_raced_variant_in_their_own_layout) {
  fake_run run;
  run.race("w", {{"a \"1\"", 100}, {"b", 50}});
  run.set_status("w", "c", status::failed, "it crashed");
  const auto bencher = nlohmann::json::parse(print_bencher(run.summarize()));
  ASSERT_EQ(bencher.size(), 2U);
  for (const char* field : {"value", "lower_value", "upper_value"}) {
    EXPECT_NEAR(bencher.at("w: a \"1\"").at("latency").at(field).get<double>(), 100, 1e-6);
  }
  const auto action = nlohmann::json::parse(
      print_github_action_benchmark(run.summarize({.decided_by = metric::cpu})));
  ASSERT_EQ(action.size(), 2U);
  EXPECT_EQ(action[1].at("name"), "w: b");
  EXPECT_EQ(action[1].at("unit"), "ns");
  EXPECT_NEAR(action[1].at("value").get<double>(), 37.5, 1e-6);
  EXPECT_EQ(action[1].at("range"), "\u00b1 0.000");
}

TEST(frames_csv, is_pinned_to_the_byte) {
  fake_run run;
  run.race("w", {{"gpu", 100}, {"cpu", 100}}).frame_budget_ns = 250e3;
  run.records.emplace_back(
      frames_record{"w", "total", "gpu", "node1", {100e3, 300e3, 200e3}, {50e3, 25e3}});
  run.records.emplace_back(frames_record{"w", "total", "cpu", "node1", {1500}});
  const auto golden = [](const std::string& name) {
    return read_file(source_path("tests/results/print/golden/" + name));
  };
  EXPECT_EQ(print_frames_csv(run.summarize({.variants = {"gpu"}})), golden("frames-gpu.csv"));
  EXPECT_TRUE(has(refusal([&] { print_frames_csv(run.summarize()); }), "--variant \"gpu\""));
  run.info.workloads[0].frame_budget_ns.reset();
  EXPECT_EQ(print_frames_csv(run.summarize({.variants = {"cpu"}})), golden("frames-no-budget.csv"));
  run.records.resize(run.records.size() - 2);
  EXPECT_TRUE(has(refusal([&] { print_frames_csv(run.summarize()); }), "frame_budget"));
}

const strings all_phases{"load", "session creation", "first bind",
                         "bind", "first evaluate",   "evaluate"};
const strings memory_kinds{"working set", "dedicated", "shared"};

/// A number of its own for each phase and quantity: 0 is time, and 1 to 3 are the kinds of memory.
double base_value(std::size_t phase, std::size_t quantity) {
  return static_cast<double>(101 + 10 * phase + quantity);
}

/// Each phase has three samples, of 1, 2 and 6 times its base values.
summary model_with_phases(const text_map& meta = {{"site", "CERN, \"hall\" 1"}}) {
  fake_run run;
  run.info.meta = meta;
  workload_info& model = run.add_workload("net", {{"vc g++ -O3", 0}});
  model.kernel = "model";
  model.main_timer = "evaluate";
  for (std::size_t phase = 0; phase < all_phases.size(); ++phase) {
    for (const double factor : {2, 6, 1}) {
      const auto bytes = [&](std::size_t kind) {
        return factor * base_value(phase, kind) * (1 << 20);
      };
      sample_record sample{"net", all_phases[phase], "vc g++ -O3", "", pass::phases};
      sample.items = phase + 1;
      sample.real_ns = factor * base_value(phase, 0) * 1e6 * static_cast<double>(sample.items);
      sample.memory = {bytes(1), bytes(2), bytes(3)};
      run.add_samples({sample});
    }
  }
  run.set_status("net", "cuda g++ -O3", status::skipped);
  run.variant("cuda g++ -O3");
  return run.summarize();
}

TEST(phases_csv, each_column_holds_its_own_value) {
  csv_reader rows(print_phases_csv(model_with_phases()), "out.csv", {"model name"});
  const auto cell = [&](const std::string& name) { return rows.text(rows.column(name)); };
  ASSERT_EQ(rows.header().size(), 104U + 2);
  ASSERT_TRUE(rows.next());
  const std::pair<const char*, double> statistics[] = {
      {"average", 3}, {"standard deviation", 2.6457513111}, {"min", 1}, {"max", 6}};
  for (std::size_t phase = 0; phase < all_phases.size(); ++phase) {
    for (const auto& statistic : statistics) {
      for (std::size_t quantity = 0; quantity < 4; ++quantity) {
        const std::string name = quantity == 0
                                     ? fmt::format("{} {} (ms)", statistic.first, all_phases[phase])
                                     : fmt::format("{} {} {} memory (MB)", all_phases[phase],
                                                   statistic.first, memory_kinds[quantity - 1]);
        EXPECT_NEAR(rows.number(rows.column(name)), statistic.second * base_value(phase, quantity),
                    1e-5)
            << name;
      }
    }
  }
  const text_map others{{"model name", "net"},
                        {"device type", "CPU"},
                        {"input binding", "CPU"},
                        {"input type", "Tensor"},
                        {"device creation location", ""},
                        {"iterations", "18"},
                        {"load iterations", "3"},
                        {"session creation iterations", "6"},
                        {"variant", "vc g++ -O3"},
                        {"site", "CERN, \"hall\" 1"}};
  for (const auto& entry : others) EXPECT_EQ(cell(entry.first), entry.second);
  ASSERT_TRUE(rows.next());
  EXPECT_EQ(cell("device type"), "GPU");
  for (std::size_t at = 5; at < 104; ++at) EXPECT_EQ(rows.text(at), "");
}

TEST(phases_csv, has_the_published_columns_in_order) {
  const fs::path published = shared_path("models/phases-csv-columns.txt");
  SKIP_WITHOUT(published);
  const std::string text = print_phases_csv(model_with_phases());
  EXPECT_EQ(text.substr(0, text.find('\n')),
            join(split(read_file(published), "\n"), ",") + ",variant,site");
}

TEST(phases_csv, appending_writes_the_header_once_and_refuses_another) {
  const scratch_folder folder;
  const fs::path file = folder / "phases.csv";
  const printer& format = printer_named("phases-csv");
  const std::string once = format.print(decide(model_with_phases()));
  const std::string rows = once.substr(once.find('\n') + 1);
  append_to_file(format, decide(model_with_phases()), file);
  append_to_file(format, decide(model_with_phases()), file);
  EXPECT_EQ(read_file(file), once + rows);
  EXPECT_TRUE(has(refusal([&] { append_to_file(format, decide(model_with_phases({})), file); }),
                  "phases.csv:1"));
  EXPECT_TRUE(
      has(refusal([&] { append_to_file(printer_named("json"), {}, file); }), "cannot be appended"));
  EXPECT_EQ(read_file(file), once + rows);

  write_file(file, "\xEF\xBB\xBF" + join(split(once, "\n"), "\r\n"));
  append_to_file(format, decide(model_with_phases()), file);
  EXPECT_EQ(read_file(file), "\xEF\xBB\xBF" + once + rows);
}

}  // namespace
}  // namespace flagrace::testing
