#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <set>

#include "results/data/run_folder.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"
#include "tests/tools/slurm/private_slurm.hpp"
#include "tools/slurm/node_type.hpp"
#include "tools/slurm/plan.hpp"
#include "tools/slurm/queue.hpp"

namespace flagrace::testing {
namespace {

using results::status;

TEST(node_type, is_named_after_what_its_options_ask_for) {
  EXPECT_EQ(tools::request_labels({"--partition=short --time=5", "-p long -Cicelake", "--mem=1G"}),
            (strings{"short", "long+icelake", ""}));
  EXPECT_EQ(tools::request_labels({"-p gpu --gpus=a100:1", "-p gpu --gpus=h100:1"}),
            (strings{"-p gpu --gpus=a100:1", "-p gpu --gpus=h100:1"}));
  EXPECT_TRUE(has(refusal([] { tools::request_labels({"-p a", " -p  a"}); }), "given twice"));
}

TEST(node_type, tells_cpu_generations_apart_even_if_a_hypervisor_hides_the_model) {
  using tools::short_cpu_name;
  EXPECT_EQ(short_cpu_name("Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", "6-79"), "Xeon E5-2680 v4");
  EXPECT_EQ(short_cpu_name("AMD EPYC 7763 64-Core Processor", "25-1"), "EPYC 7763");
  EXPECT_EQ(short_cpu_name("Intel(R) Xeon(R) Processor @ 2.10GHz", "6-143"), "Xeon 6-143");
}

TEST(slurm_queue, takes_the_active_or_else_the_latest_task_of_each_shard) {
  tools::task_states states = tools::parse_queue(
      "CLUSTER: farm\n9|0|PENDING|Resources\n7|0|PREEMPTED|None\n"
      "10|1|TIMEOUT|TimeLimit\n9|1|NODE_FAIL|NodeDown\n99|2|FAILED|None\n3|2|COMPLETING|None\n");
  EXPECT_EQ(states.size(), 3U);
  EXPECT_EQ(states[0].reason, "Resources");
  EXPECT_TRUE(states[0].is_active());
  EXPECT_EQ(states[1].state, "TIMEOUT");
  EXPECT_FALSE(states[1].is_active());
  EXPECT_TRUE(states[2].is_active());
}

TEST(shards, a_fault_in_one_is_not_hidden_by_the_success_of_a_later_one) {
  const scratch_folder run;
  results::write_run_info(run.path(), {});
  for (const int shard : {0, 1}) {
    results::sample_log log(tools::shard_files(run.path(), shard).records);
    log.append(results::check_record{"w", "v", "m", status::ok});
    if (shard == 0) log.append(results::check_record{"w", "v", "m", status::failed, "crashed"});
  }
  EXPECT_EQ(results::load_run(run.path()).checks.at(0).reason, "crashed");
  results::merge_shards(run.path());
  EXPECT_EQ(results::load_run(run.path()).checks.at(0).reason, "crashed");
}

TEST(cluster_options, that_cannot_work_are_refused_before_anything_is_built) {
  const scratch_folder here;
  const std::pair<strings, const char*> cases[] = {
      {{"--shards", "3"}, "--shards needs --slurm"},
      {{"--slurm", "short"}, "not an option of sbatch"},
      {{"--slurm", "-p short --array=1-4"}, "use --shards N"},
      {{"--slurm", "-p a", "--slurm", "-p b", "--shards", "600"}, "limit of 1000"},
      {{"--slurm", "-p short", "--shard", "3"}, "did you mean --shards?"},
      {{"--slurm", "-p short"}, "needs sbatch"}};
  for (const auto& [options, message] : cases) {
    program what = flagrace_program({"run", "quick"}, here.path());
    append(what.arguments, options);
    what.environment["PATH"] = "";
    const outcome result = run_flagrace(what);
    EXPECT_TRUE(exits_with(2, result));
    EXPECT_TRUE(has(result.err, message));
  }
  EXPECT_TRUE(fs::is_empty(here.path()));
}

// Once shard 1 has ended a block, its workers wait for as long as the file `hold` exists.
constexpr const char* holding_benchmark = R"cpp(
#include <benchmark/benchmark.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
  static void work(benchmark::State& state) {
    const char* shard = std::getenv("SLURM_ARRAY_TASK_ID");
    if (shard != nullptr && std::strcmp(shard, "1") == 0 && access("hold", F_OK) == 0 &&
        std::system("grep -q block_end 'run 100%a/shards/1.jsonl'") == 0) {
      std::fclose(std::fopen("held", "w"));
      while (access("hold", F_OK) == 0) usleep(50000);
    }
    for (auto _ : state) benchmark::DoNotOptimize(getppid());
  }
  BENCHMARK(work);
)cpp";

class slow_slurm : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = private_slurm::obstacle(); !why.empty()) GTEST_SKIP() << why;
    slurm.emplace();
    write_file(here / "bench.cpp", holding_benchmark);
  }

  program client(const strings& arguments) const {
    return slurm->client(flagrace_program(arguments, here.path()));
  }

  program race(const strings& more) const {
    program what = client({"run", "bench.cpp", "--flags", "-O1", "--flags", "-O2", "--out", name,
                           "--budget", "1.5s", "--timeout", "10m"});
    append(what.arguments, more);
    return what;
  }

  /// Starts a run of three shards, and returns once shard 1 is stuck in the middle of its race.
  void start_held_run() {
    write_file(here / "hold", "");
    const unique_fd log(::open((here / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    program what = race({"--slurm", "--partition=short", "--shards", "3"});
    what.environment["SCANCEL_PARTITION"] = "long";
    head.emplace(what, std::vector{log.get(), log.get()});
    eventually([&] { return fs::exists(here / "held") || head->ends_within(0); }, 300);
    ASSERT_TRUE(fs::exists(here / "held")) << read_file(here / "log");
  }

  outcome end_of_run() {
    EXPECT_TRUE(head->ends_within(300));
    return {head->stop().code, "", read_file(here / "log")};
  }

  /// When each block of a file ended, which no two blocks share.
  static std::multiset<double> block_times(const fs::path& file) {
    std::multiset<double> times;
    results::read_records(file, [&](const results::record& entry) {
      if (const auto* end = std::get_if<results::block_end_record>(&entry)) times.insert(end->time);
    });
    return times;
  }

  static std::size_t counted_blocks(const fs::path& file, const results::ranking& where) {
    std::size_t count = 0;
    results::read_records(file, [&](const results::record& entry) {
      const auto* end = std::get_if<results::block_end_record>(&entry);
      if (end != nullptr && enters_tables(*end, where)) ++count;
    });
    return count;
  }

  void expect_complete_with_each_block_once() const {
    std::multiset<double> of_shards;
    for (int shard = 0; shard < 3; ++shard) {
      const auto times = block_times(tools::shard_files(folder, shard).records);
      EXPECT_GE(times.size(), 10U);
      of_shards.insert(times.begin(), times.end());
    }
    EXPECT_EQ(std::set(of_shards.begin(), of_shards.end()).size(), of_shards.size());
    EXPECT_EQ(block_times(folder / "samples.jsonl"), of_shards);
    const results::summary tables = tables_of(folder);
    EXPECT_FALSE(tables.is_partial);
    EXPECT_EQ(tables.rankings.size(), 1U);
    EXPECT_EQ(row_of(tables, "g++ -O1").blocks,
              counted_blocks(folder / "samples.jsonl", tables.rankings.at(0)));
    EXPECT_TRUE(row_of(tables, "g++ -O2").verdict);
  }

  scratch_folder here;
  /// Slurm reads `%a` in a file name as the array index.
  std::string name = "run 100%a";
  fs::path folder = here / name;
  std::optional<private_slurm> slurm;
  std::optional<child_process> head;
};

TEST_F(slow_slurm, a_killed_shard_is_reported_and_resumed_alone_and_no_block_counts_twice) {
  ASSERT_NO_FATAL_FAILURE(start_held_run());
  const strings arrays = split(slurm->ask({"squeue", "--noheader", "--format=%F"}), "\n");
  slurm->ask({"scancel", "--signal=KILL", arrays.at(0) + "_1"});
  const outcome first = end_of_run();
  EXPECT_TRUE(exits_with(1, first));
  EXPECT_TRUE(has(first.err, "shard 1 was lost (CANCELLED)"));
  EXPECT_TRUE(has(first.err, "flagrace run --resume --out"));
  EXPECT_TRUE(tables_of(folder).is_partial);
  const std::string finished_shard = read_file(folder / "shards/0.jsonl");
  const auto before_the_kill = block_times(folder / "shards/1.jsonl");
  ASSERT_FALSE(before_the_kill.empty());

  fs::remove(here / "hold");
  fs::remove(here / "bench.cpp");
  const outcome second = run_flagrace(client({"run", "--resume", "--out", name}));
  ASSERT_TRUE(exits_with(0, second));
  EXPECT_TRUE(has(second.err, "submitted 1 of 3 shards"));
  EXPECT_EQ(read_file(folder / "shards/0.jsonl"), finished_shard);
  EXPECT_EQ(block_times(folder / "samples.jsonl").count(*before_the_kill.begin()), 1U);
  expect_complete_with_each_block_once();

  const outcome third = run_flagrace(client({"run", "--resume", "--out", name}));
  EXPECT_FALSE(contains(third.err, "submitted"));
  EXPECT_EQ(third.out, second.out);
  EXPECT_EQ(run_flagrace({"collate", folder}).out, second.out);
}

TEST_F(slow_slurm, a_cmake_matrix_runs_whatever_the_users_defaults_for_squeue_are) {
  write_file(here / "project/CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_executable(a a.cpp)\n");
  write_file(here / "project/a.cpp", "#include <cstdio>\nint main() { std::puts(\"42\"); }\n");
  write_file(here / "project/m.toml", "flags = ['-O1', '-O2']\n[cmake]\ntarget = 'a'\n");
  program what = client({"run", "project/m.toml", "--out", name, "--budget", "1s", "--slurm",
                         "--partition=short", "--shards", "3"});
  what.environment.insert(
      {{"SQUEUE_PARTITION", "long"}, {"SQUEUE_ACCOUNT", "other"}, {"SBATCH_WAIT", "1"}});
  const outcome run = run_flagrace(what);
  ASSERT_TRUE(exits_with(0, run));
  EXPECT_FALSE(has(run.err, "lost"));
  expect_complete_with_each_block_once();
}

TEST_F(slow_slurm, ctrl_c_cancels_the_array) {
  ASSERT_NO_FATAL_FAILURE(start_held_run());
  ::kill(head->id(), SIGINT);
  EXPECT_TRUE(exits_with(130, end_of_run()));
  EXPECT_TRUE(eventually([&] { return slurm->ask({"squeue", "--noheader"}).empty(); }, 60));
  EXPECT_FALSE(tools::shard_files(folder, 1).is_done());
}

TEST_F(slow_slurm, a_resumed_run_waits_for_the_jobs_that_outlived_it) {
  ASSERT_NO_FATAL_FAILURE(start_held_run());
  ::kill(head->id(), SIGKILL);
  head->stop();
  const unique_fd log(::open((here / "log").c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  fs::remove(folder / "shards/job.sh");
  head.emplace(client({"run", "--resume", "--out", name}), std::vector{log.get(), log.get()});
  // The script is written once the queue has been looked at.
  ASSERT_TRUE(eventually([&] { return fs::exists(folder / "shards/job.sh"); }));
  fs::remove(here / "hold");
  const outcome result = end_of_run();
  EXPECT_TRUE(exits_with(0, result));
  EXPECT_FALSE(contains(result.err, "submitted"));
  expect_complete_with_each_block_once();
}

TEST_F(slow_slurm, a_rejected_submission_shows_slurms_message_and_leaves_nothing) {
  const outcome result = run_flagrace(race({"--slurm", "--partition=nowhere"}));
  EXPECT_TRUE(exits_with(2, result));
  EXPECT_TRUE(has(result.err, "sbatch: error: invalid partition specified: nowhere"));
  EXPECT_FALSE(fs::exists(folder));
}

TEST_F(slow_slurm, each_node_type_gets_its_own_table_and_its_own_choice) {
  ASSERT_TRUE(exits_with(0, run_flagrace(race({"--slurm", "-p short", "--slurm", "-p long"}))));
  const results::summary tables = tables_of(folder);
  const outcome advice = run_flagrace({"choose", folder});
  EXPECT_TRUE(exits_with(0, advice));
  ASSERT_EQ(tables.context.machines.size(), 2U);
  ASSERT_EQ(tables.rankings.size(), 2U);
  for (const std::size_t i : {0U, 1U}) {
    const results::machine_info& machine = tables.context.machines[i];
    EXPECT_EQ(machine.name, tools::node_type_here(i == 0 ? "short" : "long", false));
    EXPECT_FALSE(machine.details.at("hosts").empty());
    EXPECT_EQ(tables.rankings[i].machine, machine.name);
    EXPECT_EQ(tables.find(tables.rankings[i], "total", "g++ -O1")->blocks,
              counted_blocks(folder / fmt::format("shards/{}.jsonl", i), tables.rankings[i]));
    EXPECT_TRUE(has(advice.out, machine.name));
  }
}

TEST_F(slow_slurm, a_shard_that_moves_to_another_node_type_starts_afresh) {
  ASSERT_NO_FATAL_FAILURE(start_held_run());
  ASSERT_TRUE(eventually([&] {
    return tools::shard_files(folder, 0).is_done() && tools::shard_files(folder, 2).is_done();
  }));
  ::kill(head->id(), SIGINT);
  end_of_run();
  const double early_block = *block_times(folder / "shards/1.jsonl").begin();
  fs::remove(here / "hold");
  ASSERT_TRUE(exits_with(
      0, run_flagrace(client({"run", "--resume", "--out", name, "--slurm", "--partition=long"}))));
  const results::summary tables = tables_of(folder);
  EXPECT_FALSE(tables.is_partial);
  EXPECT_EQ(tables.rankings.size(), 2U);
  EXPECT_EQ(block_times(folder / "samples.jsonl").count(early_block), 0U);
}

TEST_F(slow_slurm, a_command_is_built_by_each_job_on_its_node) {
  write_file(here / "main.cpp", "int main() {}\n");
  write_file(here / "job.toml", R"(flags = ["-O1", "-O2"]
[command]
build = '$CXX $CXXFLAGS main.cpp -o "$BUILD_DIR/app"'
run = '"$BUILD_DIR/app"'
)");
  ASSERT_TRUE(exits_with(0, run_flagrace(client({"run", "job.toml", "--out", name, "--slurm", "",
                                                 "--shards", "2", "--budget", "1s"}))));
  const results::summary tables = tables_of(folder);
  EXPECT_FALSE(tables.is_partial);
  EXPECT_GE(row_of(tables, "g++ -O1").blocks, 20U);
  EXPECT_EQ(row_of(tables, "g++ -O2").outcome, status::ok);
}

TEST_F(slow_slurm, a_sources_check_command_still_gates_on_the_nodes) {
  write_file(here / "m.toml", R"(flags = ["-O1", "-O2"]
[source]
files = ["bench.cpp"]
check_command = 'case $CXXFLAGS in *-O2*) exit 1 ;; esac'
)");
  ASSERT_TRUE(exits_with(0, run_flagrace(client({"run", "m.toml", "--out", name, "--slurm", "",
                                                 "--budget", "0.1s"}))));
  EXPECT_TRUE(row_of(tables_of(folder), "g++ -O1").checked);
  EXPECT_EQ(row_of(tables_of(folder), "g++ -O2").outcome, status::wrong);
}

}  // namespace
}  // namespace flagrace::testing
