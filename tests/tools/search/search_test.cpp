#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "results/data/run_folder.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

/// Its time is whatever its flags say, so that a busy machine cannot change the answer.
constexpr const char* scripted_benchmark = R"(
#include <benchmark/benchmark.h>
void work(benchmark::State& state) {
  for (auto _ : state) {
#if defined(CRASHES)
    __builtin_trap();
#elif defined(PAYS)
    state.SetIterationTime(1e-3);
#elif defined(IDLES)
    state.SetIterationTime(2.001e-3);
#else
    state.SetIterationTime(2e-3);
#endif
  }
}
BENCHMARK(work)->UseManualTime();
)";

TEST(slow_search, gates_candidates_times_no_code_twice_survives_a_kill_and_confirms_its_winner) {
  const scratch_folder folder;
  write_file(folder / "b.cpp", scripted_benchmark);
  write_file(folder / "m.toml",
             "source.files = \"b.cpp\"\nsearch.flags = [\"-DPAYS\", \"-DINERT\", [\"-DIDLES\", "
             "\"-DCRASHES\"]]\nsearch.only_own = true\ncompilers = [\"g++\"]");
  {
    const unique_fd nowhere(::open("/dev/null", O_WRONLY));
    child_process first(
        flagrace_program(split_words("search m.toml --out r --budget 30m"), folder.path()),
        {nowhere.get(), nowhere.get()});
    while (!fs::exists(folder / "r/stages/02.json")) ASSERT_FALSE(first.ends_within(0.02));
    ::kill(first.id(), SIGKILL);
  }
  const std::string first_stage = read_file(folder / "r/stages/01/samples.jsonl");
  const outcome result = run_flagrace({"search", "--resume", "--out", "r"}, folder.path());
  ASSERT_TRUE(exits_with(0, result));
  EXPECT_EQ(read_file(folder / "r/stages/01/samples.jsonl"), first_stage);
  for (const char* part : {"Ship \"g++ -O2 -DPAYS\"", "2.000x", "dropped -march=native",
                           "-DCRASHES: the worker was killed"}) {
    EXPECT_TRUE(has(result.out, part));
  }
  const results::measurements second = results::load_run(folder / "r/stages/02");
  const auto was_timed = [&](const std::string& flag) {
    return std::ranges::any_of(second.measured,
                               [&](const auto& it) { return it.first.variant.ends_with(flag); });
  };
  EXPECT_TRUE(was_timed("-DPAYS"));
  EXPECT_FALSE(was_timed("-DINERT"));
  const results::summary tables = tables_of(folder / "r");
  EXPECT_EQ(tables.context.variants.size(), 4U);
  EXPECT_GE(tables.context.rules.layouts, 5);
  EXPECT_EQ(run_flagrace({"choose", "r", "--emit", "flags"}, folder.path()).out, "-O2 -DPAYS\n");

  const outcome nothing =
      run_flagrace(split_words("search b.cpp --try -DIDLES --only-own --compiler g++ --budget 30m"),
                   folder.path());
  EXPECT_TRUE(has(nothing.out, "Nothing beat the baseline"));
  write_file(folder / "b.cpp", scripted_benchmark + std::string("int more;"));
  EXPECT_TRUE(exits_with(2, run_flagrace({"search", "--resume", "--out", "r"}, folder.path())));
}

/// It prints its own time, and a result that -DCHEATS spoils. With -DHANGS it never ends.
constexpr const char* scripted_program = R"(
#include <stdio.h>
#include <unistd.h>
#ifndef TIME
#define TIME 200
#endif
int main(void) {
#if defined(HANGS)
  pause();
#elif defined(CHEATS)
  puts("result 41\ntime 10");
#else
  printf("result 42\ntime %d\n", TIME);
#endif
}
)";

constexpr const char* scripted_matrix = R"(
compilers = ["g++"]
[command]
build = 'eval "$CC $CFLAGS" main.c -o \"$BUILD_DIR/app\"'
run = '"$BUILD_DIR/app"'
check_stdout = true
[[command.timer]]
name = "own"
regex = 'time (\d+)'
unit = "us"
)";

TEST(slow_search, passes_over_wrong_and_hanging_variants_keeps_to_limits_and_exports_its_winner) {
  const scratch_folder folder;
  write_file(folder / "p/main.c", scripted_program);
  write_file(folder / "p/m.toml", scripted_matrix);
  const outcome result = run_flagrace(
      split_words(
          "search p/m.toml --timer own --only-own --try -DCHEATS --try -DHANGS --try -mavx2 "
          "--try '-DTIME=100 -DTAG=<b>' --max-isa x86-64-v2 --strict-fp --budget 30m "
          "--out r --html r.html"),
      folder.path());
  ASSERT_TRUE(exits_with(0, result));
  const std::string account = read_file(folder / "r/search.txt");
  for (const char* part : {"Ship \"g++ -O2 -DTIME=100 '-DTAG=<b>' -ffp-contract=off\"",
                           "-DCHEATS -ffp-contract=off: it is wrong", "-DHANGS -ffp-contract=off: ",
                           "-mavx2 -ffp-contract=off: it needs x86-64-v3", "without it, 0.500x",
                           "2.000x (2.000-2.000) the speed of -O3 -ffp"}) {
    EXPECT_TRUE(has(account, part));
  }
  EXPECT_FALSE(contains(account, "native"));
  const std::string page = read_file(folder / "r.html");
  for (const char* part :
       {"The best so far", "<circle", "What each flag is worth", "TAG=&lt;b&gt;"})
    EXPECT_TRUE(has(page, part));
  EXPECT_FALSE(contains(page, "TAG=<b>"));
  EXPECT_TRUE(has(run_flagrace(split_words("choose r --export e"), folder.path()).out, "Proved"));
}

TEST(slow_search, tries_every_backend_however_small_the_budget) {
  const scratch_folder folder;
  write_file(folder / "p/main.c", scripted_program);
  write_file(folder / "p/m.toml", std::string(scripted_matrix) + R"(
[[backend]]
name = "plain"
[[backend]]
name = "wide"
defines = ["TIME=25"]
)");
  const outcome result = run_flagrace(
      split_words("search p/m.toml --timer own --budget 0.01s --out r"), folder.path());
  EXPECT_TRUE(has(result.out, "Ship \"wide g++ -O3 -march=native\""));
  EXPECT_TRUE(has(result.out, "8.000x"));
  EXPECT_TRUE(has(run_flagrace({"choose", "r"}, folder.path()).out, "changes untried"));
}

TEST(slow_search, announces_an_overrun_and_refuses_what_cannot_work) {
  const scratch_folder folder;
  write_file(folder / "main.c",
             "#include <stdio.h>\n#include <unistd.h>\n"
             "int main(void) { usleep(50000); puts(\"42\"); }\n");
  const auto search = [&](const std::string& arguments) {
    return run_flagrace(split_words("search " + arguments), folder.path());
  };
  const outcome late = search("main.c --budget 1s");
  EXPECT_TRUE(exits_with(0, late));
  EXPECT_TRUE(has(late.err, "so the search will take about"));
  EXPECT_TRUE(has(late.out, "likeliest changes untried"));
  EXPECT_FALSE(contains(late.err + late.out, "was exceeded"));
  EXPECT_TRUE(exits_with(2, search("main.c --strict-fp --unsafe-math")));
  EXPECT_TRUE(exits_with(2, search("main.c --max-isa avx")));
  write_file(folder / "broken.c", "int main(void) { return 3; }\n");
  const outcome broken = search("broken.c");
  EXPECT_TRUE(exits_with(1, broken));
  EXPECT_TRUE(has(broken.err, "exited with status 3"));
}

}  // namespace
}  // namespace flagrace::testing
