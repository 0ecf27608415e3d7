#include <set>

#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

/// Its benchmark takes, by its own account, 1 us if it was optimised for size, and otherwise 2.
constexpr const char* telling_benchmark = R"(
#include <benchmark/benchmark.h>
#ifdef __OPTIMIZE_SIZE__
constexpr double seconds = 1e-6;
#else
constexpr double seconds = 2e-6;
#endif
void tell(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(seconds); }
BENCHMARK(tell)->UseManualTime();
BENCHMARK_MAIN();
)";

void write_project(const project& user, const std::string& before, const std::string& after,
                   const std::string& matrix, const std::string& source = telling_benchmark) {
  user.write("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.10)\nproject(p CXX)\nfind_package(benchmark)\n" +
                 before + "\nadd_executable(bench bench.cpp)\n" +
                 "target_link_libraries(bench benchmark::benchmark)\n" + after + '\n');
  user.write("bench.cpp", source);
  user.write("matrix.toml", matrix + "\n[cmake]\ntarget = 'bench'\n");
}

double mean_ns(const results::row& row) { return row.real_ns.value_or(results::spread()).mean; }

strings workloads_of(const project& user) {
  strings names;
  for (const results::ranking& each : tables_of(user.out).rankings) names.push_back(each.workload);
  return names;
}

void expect_flags_win(const std::string& before, const std::string& after) {
  project user;
  write_project(user, before, after, "flags = ['-Os']");
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  EXPECT_NEAR(mean_ns(user.row("g++ -Os")), 1000, 1);
  EXPECT_FALSE(user.row("g++ -Os").checked);
}

TEST(cmake_project, the_flags_win_over_those_of_the_build_type) {
  expect_flags_win("set(CMAKE_BUILD_TYPE Release)\nset(CMAKE_CXX_FLAGS_RELEASE -O3)", "");
}

TEST(cmake_project, the_flags_win_over_the_options_of_a_target_and_its_libraries) {
  expect_flags_win("add_library(fast INTERFACE)\ntarget_compile_options(fast INTERFACE -O2)",
                   "target_compile_options(bench PRIVATE -Os -O3)\n"
                   "target_link_libraries(bench fast)");
}

TEST(cmake_project, the_flags_win_when_the_project_erases_them) {
  expect_flags_win("set(CMAKE_CXX_FLAGS -Wall)", "");
}

TEST(cmake_project, a_flag_that_cannot_safely_win_fails_the_variant_and_is_named) {
  project user;
  write_project(user, "add_compile_options(-fno-fast-math)",
                "set_source_files_properties(bench.cpp PROPERTIES COMPILE_OPTIONS -O1)",
                "flags = ['-O2', '-O1 -ffast-math', '-fno-such-flag']");
  EXPECT_TRUE(exits_with(1, user.run()));
  EXPECT_EQ(user.row("g++ -O2").outcome, status::failed);
  EXPECT_TRUE(
      has(user.row("g++ -O2").reason, "bench.cpp is compiled with -O1, which overrides -O2"));
  EXPECT_TRUE(has(user.row("g++ -O1 -ffast-math").reason, "bench.cpp asks for -fno-fast-math"));
  EXPECT_TRUE(has(user.row("g++ -fno-such-flag").reason, "-fno-such-flag"));
}

TEST(cmake_project, awkward_paths_flags_and_names_pass_through_and_only_changes_rebuild) {
  project user("it's a \"$HOME\" project");
  user.cache = user.scratch / "a cache";
  const std::string source = R"(
#include <benchmark/benchmark.h>
#include <cstdio>
#include <string_view>
#include "time.hpp"
static_assert(std::string_view(TEXT) == "a, b; $c > 'd'");
int main(int argc, char** argv) {
  std::printf("starting\n{\"benchmarks\": [");
  const auto add = [](const char* name, double seconds) {
    benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
      std::puts("twin 1 ns 1 ns 1");
      if (seconds == 0) state.SkipWithError("no input");
      for (auto _ : state) state.SetIterationTime(seconds);
    })->UseManualTime();
  };
  add("f<int, '\"'>(a+b)[*]", first);
  add("twin", 2e-6);
  add("twin", 3e-6);
  add("broken", 0);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
})";
  write_project(user, "set(CMAKE_CXX_STANDARD 17)", "",
                R"(flags = ["-O1"]
common_flags = '''-Iinc "-DTEXT=\"a, b; \$c > 'd'\""''')",
                source);
  user.write("inc/time.hpp", "constexpr double first = 1e-6;");
  const std::string untouched = user.listing();
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(user.listing(), untouched);

  const strings names = workloads_of(user);
  ASSERT_EQ(names.size(), 4U) << join(names, "\n");
  EXPECT_EQ(names[0], "f<int, '\"'>(a+b)[*]/manual_time");
  EXPECT_NEAR(mean_ns(user.row("g++ -O1", names[0])), 1000, 1);
  EXPECT_NEAR(mean_ns(user.row("g++ -O1", names[1])), 2000, 1);
  EXPECT_NEAR(mean_ns(user.row("g++ -O1", names[2])), 3000, 1);
  EXPECT_EQ(user.row("g++ -O1", names[3]).outcome, status::failed);
  EXPECT_TRUE(has(user.row("g++ -O1", names[3]).reason, "no input"));

  const outcome unmatched = user.run({"--filter", "twine"});
  EXPECT_TRUE(exits_with(2, unmatched));
  EXPECT_TRUE(has(unmatched.err, R"(--filter: "twine" leaves nothing to race)"));

  ASSERT_TRUE(exits_with(0, user.run({"--filter", "^f"})));
  EXPECT_EQ(workloads_of(user), strings{names[0]});
  EXPECT_TRUE(user.build("g++ -O1").was_cached);

  // A restored file is older than the objects that were made from its predecessor.
  const auto then = fs::last_write_time(user.folder / "inc/time.hpp");
  user.write("inc/time.hpp", "constexpr double first = 5e-6;");
  fs::last_write_time(user.folder / "inc/time.hpp", then);
  const outcome resumed = user.flagrace("run", {"--filter", "^f", "--resume", "--out", user.out});
  EXPECT_TRUE(exits_with(2, resumed));
  EXPECT_TRUE(has(resumed.err, "the sources changed"));
  ASSERT_TRUE(exits_with(0, user.run({"--filter", "^f"})));
  EXPECT_NEAR(mean_ns(user.row("g++ -O1")), 5000, 1);
}

/// It stands in for a release build of Google Benchmark 1.9.3 or later, in two respects.
constexpr const char* look_alike = R"code(
#include <sys/personality.h>
#include <unistd.h>
#include <cstdio>
#include <string>
void MaybeReenterWithoutASLR(char** argv) {
  if ((personality(0xffffffff) & ADDR_NO_RANDOMIZE) != 0) return;
  personality(ADDR_NO_RANDOMIZE);
  execv(argv[0], argv);
}
int main(int argc, char** argv) {
  MaybeReenterWithoutASLR(argv);
  std::string all, out;
  for (int i = 1; i < argc; ++i) {
    all += argv[i];
    if (std::string(argv[i]).rfind("--benchmark_out=", 0) == 0) out = argv[i] + 16;
  }
  const auto has = [&](const char* part) { return all.find(part) != all.npos; };
  if (has("benchmark_list_tests"))
    return has("no benchmark") ? 0 : std::puts("sane/iterations:1\nmad") < 0;
  std::fprintf(std::fopen("../addresses", "a"), "%p\n", static_cast<void*>(&argc));
  std::fprintf(std::fopen(out.c_str(), "w"), R"({"context": {}, "benchmarks": [{"name": "%s",
    "iterations": 1, "real_time": %g, "cpu_time": 100, "time_unit": "ns"}]})",
    has("mad") ? "mad" : "sane/iterations:1", has("mad") ? 1177e9 : 100.0);
})code";

TEST(cmake_project, addresses_stay_random_and_an_impossible_time_is_refused) {
  project user;
  write_project(user, "", "", "flags = ['-O1']", look_alike);
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(user.row("g++ -O1", "sane/iterations:1").outcome, status::ok);
  EXPECT_EQ(user.row("g++ -O1", "mad").outcome, status::failed);
  EXPECT_TRUE(has(user.row("g++ -O1", "mad").reason, "longer than its process lived"));
  if (read_start("/proc/sys/kernel/randomize_va_space") == "0\n") GTEST_SKIP() << "ASLR is off";
  const strings addresses = split(read_file(user.scratch / "addresses"), "\n");
  EXPECT_GT(std::set(addresses.begin(), addresses.end()).size(), addresses.size() * 9 / 10);
}

TEST(cmake_project, one_with_its_own_target_called_test_is_built) {
  project user;
  user.write("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nenable_testing()\n"
             "add_executable(app app.c)\nadd_test(runs app)\nadd_subdirectory(checks)");
  user.write("checks/CMakeLists.txt",
             "cmake_policy(SET CMP0037 OLD)\nadd_custom_target(test COMMAND ctest)");
  user.write("app.c", "int main() {}");
  user.write("matrix.toml", "flags = ['']\n[cmake]\ntarget = 'app'\ncheck_command = 'ctest'");
  const outcome result = user.flagrace("check", {});
  EXPECT_TRUE(exits_with(0, result));
  EXPECT_TRUE(has(result.out, "\n1 ok."));
}

TEST(cmake_project, mistakes_in_the_matrix_are_refused_with_a_remedy) {
  const project user;
  write_project(user, "", "", "flags = ['-O2']");
  const auto refusal_of = [&](const strings& arguments) {
    const outcome result = user.flagrace("build", arguments);
    EXPECT_TRUE(exits_with(2, result));
    return result.err;
  };
  EXPECT_TRUE(has(refusal_of({"--layouts", "4"}), "[source]"));
  EXPECT_TRUE(has(refusal_of({"--backend", "vc"}), "[[backend]]"));
  EXPECT_TRUE(has(refusal_of({"--set", "configure_args=-GXcode"}), "sets -G itself"));
  EXPECT_TRUE(has(refusal_of({"--set", "source=.."}), "no CMakeLists.txt"));
  EXPECT_TRUE(has(refusal_of({"--set", "target=benchh"}), "no program \"benchh\""));
}

TEST(slow_cmake_project, a_project_that_links_into_its_source_folder_is_built_in_copies) {
  project user;
  write_project(user, "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)", "",
                "flags = ['-O2', '-Os']");
  const std::string untouched = user.listing();
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(user.listing(), untouched);
  EXPECT_NEAR(mean_ns(user.row("g++ -O2")), 2000, 1);
  EXPECT_NEAR(mean_ns(user.row("g++ -Os")), 1000, 1);
}

TEST(slow_cmake_project, only_a_benchmark_without_threads_is_pinned) {
  project user;
  write_project(user, "", "", "flags = ['-O1']", R"(
#include <benchmark/benchmark.h>
#include <sched.h>
#include <cstdio>
#include <thread>
void log_cpus(const char* file) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  FILE* log = fopen(file, "w");
  fprintf(log, "%d\n", CPU_COUNT(&cpus));
  fclose(log);
}
void alone(benchmark::State& state) { for (auto _ : state) log_cpus("../alone"); }
void pool(benchmark::State& state) {
  std::thread helper([] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); });
  for (auto _ : state) log_cpus("../pool");
  helper.join();
}
BENCHMARK(alone)->Iterations(1);
BENCHMARK(pool)->Iterations(1);
BENCHMARK_MAIN();)");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(read_file(user.scratch / "alone"), "1\n");
  EXPECT_EQ(read_file(user.scratch / "pool"), user.call({"env", "-u", "OMP_NUM_THREADS", "nproc"}));
}

TEST(slow_cmake_project, lto_and_pgo_reach_the_libraries_with_both_compilers) {
  project user;
  fs::copy(source_path("examples/cmake"), user.folder);
  user.write("matrix.toml",
             "compilers = ['g++', 'clang++']\nflags = ['-O2 -flto']\npgo = true\n"
             "[cmake]\ntarget = 'fit_bench'\n"
             "run_args = ['--benchmark_filter=64', '--benchmark_min_time=0.002s']");
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  EXPECT_EQ(workloads_of(user), strings{"fit/64"});
  for (const std::string plain : {"g++ -O2 -flto", "clang++ -O2 -flto"}) {
    if (user.row(plain).outcome == status::skipped) GTEST_SKIP() << user.row(plain).reason;
    const results::build_record guided = user.build(plain + " pgo");
    EXPECT_NE(guided.code_hash, user.build(plain).code_hash);
    ASSERT_EQ(guided.compile_lines.size(), 3U);
    for (const std::string& line : guided.compile_lines) {
      EXPECT_TRUE(has(line, "-flto -fprofile-use="));
    }
  }
}

TEST(slow_cmake_project, a_profile_of_some_workloads_is_not_used_for_all) {
  project user;
  write_project(
      user, "", "", "flags = ['-O2']\npgo = true",
      std::string(telling_benchmark) + "BENCHMARK(tell)->UseManualTime()->Name(\"more\");");
  ASSERT_TRUE(exits_with(0, user.run({"--workload", "tell*"})));
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_TRUE(user.build("g++ -O2").was_cached);
  EXPECT_FALSE(user.build("g++ -O2 pgo").was_cached);
}

TEST(slow_cmake_project, the_example_is_checked_and_raced_and_its_preset_builds_as_chosen) {
  project user;
  fs::copy(source_path("examples/cmake"), user.folder);
  ASSERT_TRUE(exits_with(0, user.run({"--strict", "--flags", "-O1 -funroll-loops"})));
  EXPECT_EQ(workloads_of(user), (strings{"fit/64", "fit/4096"}));
  EXPECT_TRUE(user.row("lanes g++ -O1 -funroll-loops").checked);
  EXPECT_NE(user.build("lanes g++ -O1 -funroll-loops").code_hash,
            user.build("plain g++ -O1 -funroll-loops").code_hash);

  ASSERT_TRUE(exits_with(0, user.run({"--flags", "-O1 -funroll-loops", "--backend", "lanes"})));
  const outcome preset = run_flagrace({"choose", user.out, "--emit", "cmake-preset"});
  ASSERT_TRUE(exits_with(0, preset));
  user.write("CMakeUserPresets.json", preset.out);
  user.call({"cmake", "--preset", "flagrace"});
  const std::string log = user.call({"cmake", "--build", "--preset", "flagrace", "--verbose"});
  EXPECT_TRUE(has(log, "-DFIT_IN_LANES"));
  int compiled = 0;
  for (const std::string& line : split(log, "\n")) {
    if (!contains(line, " -c ")) continue;
    ++compiled;
    EXPECT_TRUE(has(line, "-O1 -funroll-loops"));
    EXPECT_EQ(line.rfind(" -O"), line.find(" -O1")) << line;
  }
  EXPECT_EQ(compiled, 3);
}

TEST(slow_cmake_project, a_variant_that_fails_ctest_is_wrong) {
  project user;
  fs::copy(source_path("examples/cmake"), user.folder);
  user.write("fit_test.cpp", "int main() {\n#ifdef __FAST_MATH__\nreturn 1;\n#endif\n}\n");
  EXPECT_TRUE(exits_with(1, user.run({"--strict", "--backend", "plain", "--flags", "-O2", "--flags",
                                      "-Ofast", "--filter", "64"})));
  EXPECT_EQ(user.row("plain g++ -O2").outcome, status::ok);
  EXPECT_EQ(user.row("plain g++ -Ofast").outcome, status::wrong);
}

TEST(cmake_benchmarks, a_name_may_hold_a_line_end_or_bytes_that_are_not_utf_8) {
  const project user;
  user.write("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_executable(a "
             "a.cpp)\ntarget_link_libraries(a benchmark benchmark_main)\n");
  user.write("a.cpp", R"cpp(
#include <benchmark/benchmark.h>
    void work(benchmark::State& state) {
      for (auto _ : state) benchmark::ClobberMemory();
    }
    BENCHMARK(work)->Name("line")->Iterations(9);
    BENCHMARK(work)->Name("line\nbreak\ntwice")->Iterations(9);
    BENCHMARK(work)->Name("next\none")->Iterations(9);
    BENCHMARK(work)->Name("latin1_\xe9")->Iterations(9);
  )cpp");
  user.write("matrix.toml", "flags = ['-O1']\n[cmake]\ntarget = 'a'\n");
  const outcome checked = user.flagrace("check");
  EXPECT_TRUE(exits_with(0, checked));
  EXPECT_TRUE(has(checked.out, "4 ok"));
}

}  // namespace
}  // namespace flagrace::testing
