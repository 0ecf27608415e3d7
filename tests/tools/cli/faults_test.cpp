// Runs that meet crashes, signals, full disks and each other.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>

#include "results/data/run_folder.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

/// A manual time makes short calls agree with plain ones, however busy the machine is.
constexpr const char* benchmarks = R"(
#include <benchmark/benchmark.h>
#include <unistd.h>
#include <csignal>
#include <cstdio>
void work(benchmark::State& state, void (*mishap)()) {
  for (auto _ : state) {
    benchmark::ClobberMemory();
    if (BROKEN) mishap();
    state.SetIterationTime(1e-4 + 1e-9 * (getpid() % 16));
  }
}
BENCHMARK_CAPTURE(work, fine, [] {})->UseManualTime();
BENCHMARK_CAPTURE(work, crashes, [] { std::raise(SIGSEGV); })->UseManualTime();
BENCHMARK_CAPTURE(work, is_killed, [] { std::raise(SIGKILL); })->UseManualTime();
BENCHMARK_CAPTURE(work, floods, [] { for (;;) std::fprintf(stderr, "%9999d", 1); })->UseManualTime();
BENCHMARK_CAPTURE(work, hangs, [] { std::signal(SIGTERM, SIG_IGN); for (;;) pause(); })->UseManualTime();
)";

const std::string manual = "/manual_time";

class faults : public ::testing::Test {
 protected:
  faults() { write_file(folder / "bench.cpp", benchmarks); }

  /// Twins with no margin are never told apart, so this takes all of its budget.
  const std::string twins =
      "run bench.cpp --flags '-O1 -DBROKEN=0' --flags '-O1 -DBROKEN=00' --filter fine --margin 0% ";

  /// Marked, so that `survivors` can find every process that descends from it.
  program flagrace(const std::string& arguments) const {
    program what = flagrace_program(split_words(arguments), folder.path());
    what.environment["FLAGRACE_TEST_MARK"] = folder.path();
    return what;
  }

  std::unique_ptr<child_process> start(const std::string& arguments) const {
    const unique_fd log(
        ::open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    return std::make_unique<child_process>(flagrace(arguments), std::vector{log.get(), log.get()});
  }

  std::size_t survivors() const {
    std::size_t count = 0;
    for (const auto& process : fs::directory_iterator("/proc")) {
      if (contains(read_start(process.path() / "environ", 1 << 20),
                   "MARK=" + folder.path().string()))
        ++count;
    }
    return count;
  }

  std::string samples() const { return read_start(folder / "r/samples.jsonl", 1 << 30); }
  bool has_a_block() const { return contains(samples(), "block_end"); }

  scratch_folder folder;
};
using slow_faults = faults;

TEST_F(faults, a_crash_a_kill_a_flood_and_a_hang_each_cost_one_variant_on_one_workload) {
  const outcome run =
      run_flagrace(flagrace("run bench.cpp --flags '-O1 -DBROKEN=0' --flags '-O1 -DBROKEN=1' "
                            "--timeout 5s --budget 0.1s --out r"));
  ASSERT_TRUE(exits_with(0, run));
  const results::summary tables = tables_of(folder / "r");
  const std::pair<const char*, const char*> cases[] = {{"work/crashes", "SIGSEGV"},
                                                       {"work/is_killed", "memory"},
                                                       {"work/floods", "flooded"},
                                                       {"work/hangs", "timed out"}};
  for (const auto& [workload, reason] : cases) {
    const results::row row = row_of(tables, "g++ -O1 -DBROKEN=1", workload + manual);
    EXPECT_EQ(row.outcome, results::status::failed);
    EXPECT_TRUE(has(row.reason, reason));
    EXPECT_LT(fs::file_size(folder / "r" / row.log), 100'000U);
    EXPECT_GT(row_of(tables, "g++ -O1 -DBROKEN=0", workload + manual).blocks, 0U);
  }
  EXPECT_GT(row_of(tables, "g++ -O1 -DBROKEN=1", "work/fine" + manual).blocks, 0U);
  EXPECT_EQ(survivors(), 0U);
}

TEST_F(faults, ctrl_c_leaves_a_partial_report_and_no_process_and_the_run_resumes) {
  const auto running = start(twins + "--budget 10m --out r");
  ASSERT_TRUE(eventually([&] { return has_a_block(); }));
  const outcome second = run_flagrace(flagrace("run --resume --out r"));
  EXPECT_TRUE(exits_with(2, second));
  EXPECT_TRUE(has(second.err, "another flagrace is writing"));

  ::kill(running->id(), SIGINT);
  ASSERT_TRUE(running->ends_within(60));
  EXPECT_EQ(survivors(), 0U);
  EXPECT_EQ(running->stop().code, 130);
  EXPECT_TRUE(has(read_file(folder / "log"), "flagrace run --resume --out r"));
  EXPECT_TRUE(has(read_file(folder / "r/report.md"), "BROKEN=00"));
  EXPECT_TRUE(tables_of(folder / "r").is_partial);

  const std::string before = samples();
  const auto refusal_of = [&](const std::string& arguments) {
    const outcome result = run_flagrace(flagrace(arguments));
    EXPECT_TRUE(exits_with(2, result));
    EXPECT_EQ(samples(), before);
    return result.err;
  };
  EXPECT_TRUE(has(refusal_of(twins + "--flags -O2 --resume --out r"), "the flags changed"));
  write_file(folder / "bench.cpp", benchmarks + std::string("int more;"));
  EXPECT_TRUE(has(refusal_of("run --resume --out r"), "the sources changed"));
  write_file(folder / "bench.cpp", benchmarks);
  const results::run_info info = results::read_run_info(folder / "r");
  results::run_info elsewhere = info;
  elsewhere.fingerprints.at("machine") = "another";
  results::write_run_info(folder / "r", elsewhere);
  EXPECT_TRUE(has(refusal_of("run --resume --out r"), "the machine changed"));
  results::write_run_info(folder / "r", info);

  program from_elsewhere = flagrace("run --resume --out . --budget 0.1s --margin 5%");
  from_elsewhere.directory = folder / "r";
  const outcome resumed = run_flagrace(from_elsewhere);
  EXPECT_TRUE(exits_with(0, resumed));
  EXPECT_TRUE(has(resumed.err, "keeps the baseline, margin"));
  EXPECT_TRUE(samples().starts_with(before));
  EXPECT_FALSE(tables_of(folder / "r").is_partial);
}

TEST_F(faults, after_kill_9_not_even_a_deaf_worker_lives_on) {
  write_file(folder / "m.toml",
             "flags = \"-O2\"\n[command]\nrun = '''trap '' TERM; sleep 100 & touch "
             "\"$FLAGRACE_TEST_MARK/began\"; wait'''");
  const auto running = start("run m.toml --out r");
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "began"); }));
  EXPECT_GT(survivors(), 2U);
  ::kill(running->id(), SIGKILL);
  for (int tries = 0; tries < 1000 && survivors() > 0; ++tries) ::usleep(10'000);
  EXPECT_EQ(survivors(), 0U);
}

TEST_F(faults, a_full_disk_is_named_and_loses_nothing_stored) {
  ASSERT_TRUE(exits_with(0, run_flagrace(flagrace(twins + "--budget 0.01s --out r"))));
  const std::string before = samples();
  program limited = flagrace("run --resume --out r --budget 10m");
  limited.arguments.insert(limited.arguments.begin(),
                           {"prlimit", fmt::format("--fsize={}", before.size() + 9000)});
  const outcome result = run_flagrace(limited);
  EXPECT_TRUE(exits_with(1, result));
  for (const char* part : {"samples.jsonl", "free some space", "--resume"})
    EXPECT_TRUE(has(result.err, part));
  EXPECT_TRUE(samples().starts_with(before) && samples().ends_with("}\n"));
  EXPECT_TRUE(exits_with(0, run_flagrace(flagrace("run --resume --out r --budget 0.01s"))));
}

TEST_F(faults, two_runs_that_share_a_cold_cache_both_succeed_and_compile_once) {
  const auto first = start(twins + "--budget 0.1s --cache c --out r");
  const auto second = start(twins + "--budget 0.1s --cache c --out s");
  ASSERT_TRUE(first->ends_within(300) && second->ends_within(300));
  EXPECT_TRUE(first->stop().is_success() && second->stop().is_success())
      << read_file(folder / "log");
  int compiled = 0;
  for (const char* run : {"r", "s"}) {
    for (const results::build_record& build : results::load_run(folder / run).builds) {
      EXPECT_EQ(build.outcome, results::status::ok);
      compiled += build.was_cached ? 0 : 1;
    }
  }
  EXPECT_EQ(compiled, 2);
}

TEST_F(faults, inherited_flags_change_nothing_and_are_named) {
  program run = flagrace(twins + "--budget 0.01s --out r");
  run.environment.insert({{"CXXFLAGS", "-fno-such-flag"}, {"BENCHMARK_LIST_TESTS", "true"}});
  const outcome result = run_flagrace(run);
  EXPECT_TRUE(exits_with(0, result));
  EXPECT_TRUE(has(result.out, "BENCHMARK_LIST_TESTS, CXXFLAGS"));
}

TEST_F(faults, a_noexec_cache_is_named_as_the_cause) {
  fs::create_directory(folder / "c");
  const strings mounted = {
      "unshare", "-rm", "sh", "-c", R"(mount -t tmpfs -o noexec none c && exec "$@")", "sh"};
  program run = flagrace(twins + "--cache c");
  program trial{mounted, folder.path()};
  if (!find_program("unshare") || !run_program(trial).is_success()) {
    GTEST_SKIP() << "a private mount is not allowed here";
  }
  run.arguments.insert(run.arguments.begin(), mounted.begin(), mounted.end());
  const outcome result = run_flagrace(run);
  EXPECT_TRUE(exits_with(1, result));
  EXPECT_TRUE(has(result.err, "noexec"));
}

TEST_F(slow_faults, fifty_kills_at_random_moments_lose_and_duplicate_no_stored_sample) {
  ASSERT_TRUE(exits_with(0, run_flagrace(flagrace(twins + "--budget 0.01s --out warm"))));
  std::mt19937 random(11);
  std::string kept;
  for (int kill = 0; kill < 50; ++kill) {
    const std::size_t size_before = samples().size();
    const auto running = start(twins + "--budget 10m --resume --out r");
    // Every other kill falls in the race, however slow the machine; the rest mostly before it.
    if (kill % 2 == 1) {
      ASSERT_TRUE(eventually([&] { return samples().size() > size_before + 2000; }));
    }
    ::usleep(static_cast<unsigned>(random() % 200'000));
    ::kill(running->id(), SIGKILL);
    ASSERT_EQ(running->stop().signal, SIGKILL) << read_file(folder / "log");
    ASSERT_TRUE(eventually([&] { return survivors() == 0; }));

    const std::string now = samples();
    ASSERT_TRUE(now.starts_with(kept));
    kept = now.substr(0, now.rfind('\n') + 1);
    if (kill % 5 == 4) {
      write_file(folder / "r/samples.jsonl", kept + R"({"type":"sample","worklo)");
      ASSERT_TRUE(exits_with(0, run_flagrace(flagrace("collate r"))));
    }
  }
  ASSERT_TRUE(exits_with(0, run_flagrace(flagrace("run --resume --out r --budget 0.01s"))));
  EXPECT_TRUE(samples().starts_with(kept));

  const results::summary tables = tables_of(folder / "r");
  std::set<std::tuple<std::int64_t, int, std::string>> seen;
  std::map<std::int64_t, std::uint64_t> samples_in;
  std::uint64_t in_ended_blocks = 0;
  results::read_records(folder / "r/samples.jsonl", [&](const results::record& entry) {
    if (const auto* sample = std::get_if<results::sample_record>(&entry)) {
      EXPECT_TRUE(seen.emplace(sample->block, sample->round, sample->variant).second);
      ++samples_in[sample->block];
    } else if (const auto* end = std::get_if<results::block_end_record>(&entry)) {
      if (enters_tables(*end, tables.rankings.at(0))) in_ended_blocks += samples_in.at(end->block);
    }
  });
  EXPECT_EQ(tables.rows.at(0).samples + tables.rows.at(1).samples, in_ended_blocks);
  EXPECT_LT(in_ended_blocks, seen.size()) << "no kill fell within a block";
}

}  // namespace
}  // namespace flagrace::testing
