#include <fmt/core.h>

#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

class result_commands : public ::testing::Test {
 protected:
  void write_times(const std::string& name, double seconds, int runs = 8) const {
    strings times;
    for (int run = 0; run < runs; ++run) {
      times.push_back(std::to_string(seconds * (1 + 0.002 * run)));
    }
    write_file(folder / name, fmt::format(R"({{"results": [{{"command": "app", "times": [{}]}}]}})",
                                          join(times, ",")));
  }
  outcome run(const strings& arguments) const { return run_flagrace(arguments, folder.path()); }

  scratch_folder folder;
};

TEST_F(result_commands, compare_exits_0_1_or_2_and_writes_markdown) {
  write_times("old.json", 1);
  write_times("slow.json", 1.1);
  write_times("once.json", 1, 1);
  const auto gate = [&](const std::string& file) {
    return run({"compare", "old.json", file, "--fail-if-slower", "3%", "--md", "pr.md"});
  };
  EXPECT_TRUE(exits_with(0, gate("old.json")));
  EXPECT_TRUE(exits_with(2, gate("once.json")));
  EXPECT_TRUE(exits_with(1, gate("slow.json")));
  EXPECT_TRUE(has(read_file(folder / "pr.md"), "| +10.0% |"));
  EXPECT_TRUE(exits_with(0, run({"compare", "old.json", "slow.json"})));
}

TEST_F(result_commands, a_damaged_file_exits_2_and_leaves_the_output_untouched) {
  write_times("good.json", 1);
  ASSERT_TRUE(exits_with(0, run({"collate", "mine=good.json", "-o", "out.html"})));
  const std::string before = read_file(folder / "out.html");
  EXPECT_TRUE(has(before, "<!doctype html>"));
  for (const std::string& content :
       strings{"", R"({"results": [{"comm)", "{\"a\":" + std::string(5000, '['),
               R"({"format_version": 99, "rows": []})"}) {
    write_file(folder / "bad.json", content);
    for (const char* command : {"collate", "compare"}) {
      const outcome result = run({command, "good.json", "bad.json", "-o", "out.html"});
      EXPECT_TRUE(exits_with(2, result));
      EXPECT_TRUE(has(result.err, "bad.json"));
      EXPECT_EQ(read_file(folder / "out.html"), before);
    }
  }
}

TEST_F(result_commands, an_input_is_never_overwritten_by_the_output) {
  write_times("old.json", 1);
  write_times("new.json", 1);
  const std::string before = read_file(folder / "new.json");
  for (const char* command : {"collate", "compare"}) {
    EXPECT_TRUE(exits_with(2, run({command, "old.json", "mine=new.json", "-o", "./new.json"})));
    EXPECT_EQ(read_file(folder / "new.json"), before);
  }
}

TEST_F(result_commands, the_gate_of_run_refuses_a_matrix_without_revisions_before_building) {
  const outcome result = run({"run", "quick", "--fail-if-slower", "3%", "--out", "run"});
  EXPECT_TRUE(exits_with(2, result));
  EXPECT_TRUE(has(result.err, "revisions"));
  EXPECT_FALSE(fs::exists(folder / "run"));
}

/// A chain of dependent multiplications, whose time follows its length.
std::string benchmark_of(int steps) {
  return "#include <benchmark/benchmark.h>\nconstexpr int steps = " + std::to_string(steps) + R"(;
static void chain(benchmark::State& state) {
  unsigned long value = 1;
  for (auto _ : state) {
    for (int step = 0; step < steps; ++step) value = value * value + 12345;
    benchmark::DoNotOptimize(value);
  }
}
BENCHMARK(chain);
BENCHMARK_MAIN();
)";
}

using slow_revision_gate = result_commands;

TEST_F(slow_revision_gate, fails_a_planted_regression_and_passes_an_unchanged_revision) {
  const auto git = [&](strings arguments) {
    arguments.insert(arguments.begin(),
                     {"git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c",
                      "commit.gpgsign=false"});
    ASSERT_TRUE(run_program({arguments, folder.path()}).is_success()) << arguments.back();
  };
  git({"init"});
  for (const std::string name : {"base", "unchanged", "slower"}) {
    write_file(folder / "bench.cpp", benchmark_of(name == "slower" ? 11000 : 10000));
    git({"add", "bench.cpp"});
    git({"commit", "--allow-empty", "-m", name});
    git({"branch", name});
  }
  const auto gate = [&](const std::string& name) {
    write_file(folder / "gate.toml", fmt::format("flags = ['-O2']\nrevisions = ['base', '{}']\n"
                                                 "[source]\nfiles = ['bench.cpp']\n",
                                                 name));
    return run({"run", "gate.toml", "--fail-if-slower", "3%", "--metric", "cpu", "--budget", "20s",
                "--out", name});
  };
  EXPECT_TRUE(exits_with(0, gate("unchanged")));
  EXPECT_TRUE(exits_with(1, gate("slower")));
  EXPECT_TRUE(has(read_file(folder / "slower/compare.md"), "1 row got slower"));
}

}  // namespace
}  // namespace flagrace::testing
