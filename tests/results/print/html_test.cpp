#include <fmt/core.h>

#include <cmath>
#include <random>

#include "results/data/run_folder.hpp"
#include "results/print/html/flame_graph.hpp"
#include "results/print/printers.hpp"
#include "support/system/process.hpp"
#include "tests/testing.hpp"

namespace flagrace::results {
namespace {

using testing::has;

const std::string hostile = "</script><img src=x>'\"&";

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

finding peak(double centre) {
  finding it{"K0s" + hostile, {{"efficiency", 0.9}}, "mass (GeV)", 0.45, 0.55};
  for (int bin = 0; bin < 60; ++bin) {
    it.counts.push_back(
        static_cast<std::uint32_t>(5 + 200 * std::exp(-std::pow(bin - centre, 2) / 30)));
  }
  return it;
}

/// Four backends by `flag_sets`, with something of everything that a report can show. The last
/// variant is the fastest, and times straddle 1 us. The second to fourth are not `ok`.
measurements simulated_run(int flag_sets) {
  std::mt19937 random(3);
  measurements data;
  data.info = {.name = hostile,
               .matrix = hostile,
               .machines = {{.name = "node", .cpu = "Test CPU"}},
               .workloads = {{.name = hostile, .kernel = "particle", .main_timer = "total"}}};
  for (std::uint32_t block = 0; block < 20; ++block) data.blocks.push_back({1, 1.0 + block});
  double time_ns = 1500;
  for (const char* backend : {"scalar", "sse", "vc", "xsimd"}) {
    for (int set = 0; set < flag_sets; ++set) {
      const std::string flags = fmt::format("-O2 -DSET={}", set);
      const std::string name = fmt::format("{} g++ {}", backend, flags);
      const std::size_t index = data.info.variants.size();
      const status outcome = index < 4 ? static_cast<status>(index) : status::ok;
      data.info.variants.push_back({name, backend, "g++", flags});
      data.builds.push_back({.module = "particle",
                             .variant = name,
                             .machine = "node",
                             .seconds = 2,
                             .compile_lines = {fmt::format("g++ {} -c {}", flags, hostile)}});
      data.checks.push_back({.workload = hostile,
                             .variant = name,
                             .machine = "node",
                             .outcome = outcome,
                             .reason = "because " + hostile,
                             .checked = true,
                             .max_error = 1e-6,
                             .findings = {peak(outcome == status::wrong ? 20 : 30)}});
      time_ns *= std::pow(0.3, 0.25 / flag_sets);
      if (backend[0] == 'x' && set == flag_sets - 1) time_ns *= 0.9;
      for (std::uint32_t block = 0; block < 20; ++block) {
        data.measured[{hostile, "total", name, "node"}].paired.push_back(
            {.real_ns = time_ns * std::normal_distribution<>(1, 0.01)(random), .block = block});
      }
      data.measured[{hostile, "layer/conv" + hostile, name, "node"}].unpaired = {{0.75 * time_ns}};
      data.measured[{hostile, "layer/pool", name, "node"}].unpaired = {{0.25 * time_ns}};
    }
  }
  data.profiles.push_back({hostile, "xsimd", "cycles", "main;fit 3\nmain;" + hostile + " 1\n"});
  return data;
}

TEST(report, opens_with_the_recommendation_and_holds_every_section) {
  const std::string page = printer_named("html").print(decide(summarize(simulated_run(4))));
  std::size_t at = page.find("<body");
  for (const char* part :
       {"<h2>xsimd g++ -O2 -DSET=3</h2>", "1 variant gave wrong answers, and 1 variant failed",
        "Backends and flags", "Speedups", "distribution", "over time", "width:75.00%", "mass peaks",
        "which is wrong", "class=\"flame\"", "Wrong, failed and skipped", "because ", "Test CPU",
        "g++ -O2 -DSET=0 -c"}) {
    at = page.find(part, at);
    ASSERT_NE(at, std::string::npos) << part;
  }
}

TEST(report, keeps_names_text_and_refers_to_no_other_file) {
  const std::string page = print_html(decide(summarize(simulated_run(2))));
  EXPECT_EQ(occurrences(page, "</script>"), 1U);
  EXPECT_EQ(occurrences(page, "<img"), 0U);
  EXPECT_EQ(occurrences(page, "url("), 0U);
  EXPECT_EQ(occurrences(page, "href=\""), occurrences(page, "href=\"#") + 1);
  EXPECT_TRUE(has(page, "href=\"data:,\""));
}

TEST(report, says_so_when_nothing_was_timed) {
  measurements data = simulated_run(1);
  data.measured.clear();
  EXPECT_TRUE(has(print_html(decide(summarize(data))), "Nothing was timed"));
  EXPECT_TRUE(has(print_html(decide(summary{})), "Nothing was timed"));
}

TEST(report, shows_the_profiles_of_a_run_folder_and_nothing_outside_it) {
  const scratch_folder folder;
  write_run_info(folder.path(), {});
  write_file(folder / "profiles/a.folded", "main;hot_loop 5\n");
  write_file(folder / "private", "elsewhere 1\n");
  write_file(folder / "profiles/index.json",
             R"([{"workload": "w", "variant": "v", "folded": "a.folded", "event": "cpu-clock"},
                 {"workload": "w", "variant": "u", "folded": "../private"}])");
  const std::string page = print_html(decide(summarize(load_run(folder.path()))));
  EXPECT_TRUE(has(page, "hot_loop (100.0%)"));
  EXPECT_TRUE(has(page, "profiles/private cannot be read"));
  EXPECT_FALSE(has(page, "elsewhere"));
}

TEST(flame_graph, merges_stacks_and_gives_each_frame_its_share) {
  const std::string svg =
      flame_graph_svg("main;b<int> const 2\nmain;a 1\nnoise\nmain;b<int> const;c 1\r\n", "a & b");
  EXPECT_TRUE(has(svg, "a &amp; b"));
  EXPECT_TRUE(has(svg, "main (100.0%)"));
  EXPECT_TRUE(
      has(svg, R"(x="25.000%" y="46" width="75.000%" height="18"><title>b&lt;int&gt; const)"));
  EXPECT_TRUE(has(svg, R"(x="25.000%" y="28" width="25.000%" height="18"><title>c )"));
}

TEST(flame_graph, labels_a_narrow_frame_without_its_namespace) {
  const std::string svg = flame_graph_svg("ns::wide 9\nns::narrow 1\n", "");
  for (const char* part : {">ns::wide</text>", ">narrow</text>", "<title>ns::narrow ("}) {
    EXPECT_TRUE(has(svg, part));
  }
}

TEST(flame_graph, stays_small_for_endless_recursion_slivers_and_nothing) {
  std::string deep;
  for (int depth = 0; depth < 100000; ++depth) deep += "f;";
  EXPECT_LT(flame_graph_svg(deep + "g 1\n", "").size(), 100000U);
  EXPECT_FALSE(has(flame_graph_svg("wide 100000\nsliver 1\n", ""), "sliver"));
  EXPECT_TRUE(has(flame_graph_svg("f nan\nf -1\n", ""), "no samples"));
}

class slow_browser : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"google-chrome", "chromium", "chromium-browser"}) {
      const std::optional<fs::path> found = find_program(name);
      if (found && run_program({{*found, "--version"}}).is_success()) browser_ = *found;
      if (!browser_.empty()) return;
    }
    GTEST_SKIP() << "there is no Chromium or Chrome";
  }

  /// The page after its scripts ran in `out`, and the console in `err`. The report's content policy
  /// turns any attempt at a request into a console error. No host name resolves.
  program_result open(const std::string& page, bool is_dark = false) const {
    write_file(folder_ / "report.html", page);
    return run_program(
        {.arguments = {browser_, "--headless", "--no-sandbox", "--disable-gpu",
                       "--disable-dev-shm-usage", "--disable-background-networking",
                       "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
                       "--enable-logging=stderr", "--window-size=1200,900",
                       fmt::format("--blink-settings=preferredColorScheme={}", is_dark ? 0 : 1),
                       "--user-data-dir=" + (folder_ / "profile").string(), "--dump-dom",
                       "file://" + (folder_ / "report.html").string()},
         .timeout_seconds = 180});
  }

 private:
  // Not in /tmp or a hidden folder, which a browser from a snap cannot see.
  scratch_folder folder_{testing::build_path("tests")};
  fs::path browser_;
};

TEST_F(slow_browser, sorts_filters_and_zooms_200_variants_without_an_error_or_a_request) {
  const std::string page = print_html(decide(summarize(simulated_run(50)))) + "<script>" +
                           read_file(testing::source_path("tests/results/print/probe.js")) +
                           "</script>";
  for (const bool is_dark : {false, true}) {
    const program_result result = open(page, is_dark);
    ASSERT_TRUE(result.is_success()) << result.problem << result.err;
    EXPECT_FALSE(contains(result.err, ":CONSOLE")) << result.err;
    const std::size_t at = result.out.find("<pre id=\"probe\">");
    ASSERT_NE(at, std::string::npos);
    const std::string seen = result.out.substr(at);
    for (const char* line :
         {"rows=197\n", "least speedup=scalar\n", "most speedup=xsimd g++ -O2 -DSET=49\n",
          "by name=0,4,5,6,7,8,9,10\n", "longest layer=2.00 us\n", "filtered=11\n", "zoomed=100%\n",
          "too wide=false\n", "requests=0\n"}) {
      EXPECT_TRUE(has(seen, line));
    }
    EXPECT_EQ(contains(seen, "background=rgb(255, 255, 255)"), !is_dark);
  }
}

TEST_F(slow_browser, would_notice_an_error_or_a_request) {
  const std::string page = print_html(decide(summarize(simulated_run(1))));
  const std::string console = open(page + "<img src='logo.png'><script>missing()</script>").err;
  EXPECT_TRUE(has(console, ":CONSOLE"));
  EXPECT_TRUE(has(console, "logo.png"));
  EXPECT_TRUE(has(console, "missing is not defined"));
}

}  // namespace
}  // namespace flagrace::results
