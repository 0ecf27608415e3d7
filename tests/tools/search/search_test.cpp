#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "results/data/run_folder.hpp"
#include "support/words.hpp"
#include "tests/harness/harness.hpp"
#include "tools/search/climb.hpp"

namespace flagrace::testing {
namespace {

using namespace matrix;
using namespace tools;

/// Climbs and prunes where `time_of` gives each set of flags its time, or zero if it is wrong.
pruned_point simulate(const flag_space& space,
                      const std::function<double(const std::string&)>& time_of) {
  const auto race = [&](const std::vector<flag_point>& points) {
    std::vector<std::optional<candidate_result>> all;
    double reference = 0;
    for (const flag_point& point : points) {
      const double time = time_of(space.flags(point));
      if (reference == 0) reference = time;
      all.emplace_back(
          time == 0 ? candidate_result{.reason = "wrong"}
                    : candidate_result{results::ratio_of(std::log(reference / time), 0.003)});
    }
    return all;
  };
  return prune(space, climb(space, 0.01, race), 0.01, race);
}

const flag_space curated = make_space({.isa = "x86-64-v4"});

TEST(search_decisions, flags_that_pay_only_together_are_kept_and_the_rest_dropped) {
  const pruned_point found = simulate(curated, [](const std::string& flags) {
    const bool is_wide =
        contains(flags, "-v3") || contains(flags, "-v4") || contains(flags, "native");
    if (contains(flags, "-O3") && contains(flags, "errno"))
      return (is_wide ? 1.0 : 2.0) * (contains(flags, "-flto") ? 0.9 : 1);
    // This helps only the scalar loop.
    return contains(flags, "-funroll-loops") ? 6.0 : 8.0;
  });
  EXPECT_EQ(curated.flags(found.point), "-O3 -march=x86-64-v3 -fno-math-errno -flto");
  EXPECT_TRUE(has(join(found.reasons, "\n"), "kept -fno-math-errno: without it, 0.113x"));
}

TEST(search_decisions, where_nothing_matters_the_plainest_flags_remain) {
  EXPECT_EQ(curated.flags(simulate(curated, [](const std::string&) { return 1.0; }).point), "-O2");
}

TEST(search_decisions, of_two_flags_that_do_the_same_one_is_kept) {
  const flag_space space = make_space({.own = {{"-a"}, {"-b"}}});
  const auto found = simulate(space, [](const std::string& flags) {
    return contains(flags, " -a") || contains(flags, " -b") ? 1 : 2;
  });
  EXPECT_TRUE(contains(strings{"-O2 -a", "-O2 -b"}, space.flags(found.point)))
      << space.flags(found.point);
}

TEST(search_decisions, a_wrong_candidate_is_never_taken_and_unsafe_maths_only_on_request) {
  const auto time_of = [](const std::string& flags) {
    return contains(flags, "native") || contains(flags, "fast-math") ? 0
           : contains(flags, "reciprocal")                           ? 1
                                                                     : 2;
  };
  EXPECT_EQ(curated.flags(simulate(curated, time_of).point), "-O2");
  const flag_space unsafe = make_space({.isa = "x86-64-v3", .unsafe_math = true});
  EXPECT_EQ(unsafe.flags(simulate(unsafe, time_of).point), "-O2 -freciprocal-math");
}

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
             "\"-DCRASHES\"]]");
  {
    const unique_fd nowhere(::open("/dev/null", O_WRONLY));
    child_process first(
        flagrace_program(split_words("search m.toml --out r --budget 30m"), folder.path()),
        {nowhere.get(), nowhere.get()});
    while (!fs::exists(folder / "r/stages/02.built")) ASSERT_FALSE(first.ends_within(0.02));
    ::kill(first.id(), SIGKILL);
  }
  const std::string first_stage = read_file(folder / "r/stages/01/samples.jsonl");
  const outcome result = run_flagrace({"search", "--resume", "--out", "r"}, folder.path());
  ASSERT_TRUE(exits_with(0, result));
  EXPECT_EQ(read_file(folder / "r/stages/01/samples.jsonl"), first_stage);
  for (const char* part :
       {"Ship \"g++ -O2 -DPAYS\"", "2.000x", "dropped -march=native", "-DCRASHES: was killed"}) {
    EXPECT_TRUE(has(result.out, part));
  }
  EXPECT_FALSE(has(first_stage, "-DINERT"));
  const results::summary tables = tables_of(folder / "r");
  EXPECT_EQ(tables.context.variants.size(), 3U);
  EXPECT_GE(tables.context.rules.layouts, 5);
  EXPECT_EQ(run_flagrace({"choose", "r", "--emit", "flags"}, folder.path()).out, "-O2 -DPAYS\n");

  const outcome nothing =
      run_flagrace(split_words("search b.cpp --try -DIDLES --budget 30m"), folder.path());
  EXPECT_TRUE(has(nothing.out, "Nothing beat the baseline"));
  write_file(folder / "b.cpp", scripted_benchmark + std::string("int more;"));
  EXPECT_TRUE(exits_with(2, run_flagrace({"search", "--resume", "--out", "r"}, folder.path())));
}

}  // namespace
}  // namespace flagrace::testing
