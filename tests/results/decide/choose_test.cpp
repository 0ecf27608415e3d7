#include "results/decide/choose.hpp"

#include <cstdlib>

#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "tests/results/fake_run.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using namespace results;

choice choice_of(const fake_run& run, const choice_options& options = {}) {
  return got(choose(run.summarize(), options).overall);
}

const std::string plain = "vc g++ -O2";
const std::string sse = "vc g++ -O3 -msse4.2";
const std::string avx = "vc g++ -O3 -march=x86-64-v3";
const std::string native = "vc g++ -O3 -march=native";
const std::string fast_math = "vc g++ -Ofast";

fake_run race_of(const true_times& times) {
  fake_run run({.jitter = 0.002, .process = 0.002});
  run.race("w", times);
  run.variant(sse).isa = "x86-64-v2";
  for (const std::string& name : {avx, native}) run.variant(name).isa = "x86-64-v3";
  run.variant(native).is_native = true;
  run.variant(fast_math).is_fast_math = true;
  return run;
}

TEST(choose, takes_the_safest_of_those_that_cannot_be_told_apart) {
  const auto among = [](const strings& tied) {
    true_times times{{plain, 100}};
    // The riskier ones come first and are a shade faster.
    for (const std::string& name : tied)
      times.emplace_back(name, 50 + 0.1 * static_cast<double>(times.size()));
    return choice_of(race_of(times)).variant.name;
  };
  EXPECT_EQ(among({fast_math, native}), native);
  EXPECT_EQ(among({native, avx}), avx);
  EXPECT_EQ(among({avx, sse}), sse);
  EXPECT_EQ(among({"vc g++ -O3 -funroll-loops", "vc g++ -O3"}), "vc g++ -O3");
}

TEST(choose, takes_a_risky_winner_with_a_warning_unless_told_not_to) {
  const fake_run run = race_of({{plain, 100}, {sse, 80}, {avx, 60}, {native, 50}, {fast_math, 40}});
  EXPECT_EQ(choice_of(run).variant.name, fast_math);
  EXPECT_TRUE(has(choice_of(run).warnings.at(0), "--strict-fp"));
  EXPECT_EQ(choice_of(run, {.strict_fp = true}).variant.name, native);
  EXPECT_EQ(choice_of(run, {.max_isa = "x86-64-v3", .strict_fp = true}).variant.name, avx);
  EXPECT_EQ(choice_of(run, {.max_isa = "x86-64-v2", .strict_fp = true}).variant.name, sse);
  EXPECT_TRUE(has(refusal([&] { choice_of(run, {.max_isa = "avx2"}); }), "x86-64-v3"));
}

TEST(choose, prints_long_flags_on_one_line_so_that_they_are_copied_whole) {
  const std::string flags = "-O3 " + join(strings(12, "-mllvm -polly"), " ");
  fake_run run;
  run.race("w", {{plain, 100}, {"vc g++ " + flags, 50}});
  const strings lines = split(emit_text(choose(run.summarize())), "\n");
  EXPECT_TRUE(lines.at(0).ends_with("vc g++ " + flags));
  EXPECT_TRUE(lines.at(1).ends_with(flags));
}

TEST(choose, shows_what_each_instruction_level_is_worth) {
  const fake_run run = race_of({{plain, 100}, {sse, 80}, {avx, 40}, {native, 40}});
  fake_run known = run;
  known.variant(plain).isa = "x86-64-v1";
  const std::vector<level_choice> levels = choose(known.summarize()).by_level;
  ASSERT_EQ(levels.size(), 3U);
  EXPECT_EQ(levels[1].variant, sse);
  EXPECT_EQ(levels[2].level, "x86-64-v3");
  EXPECT_NEAR(levels[2].gain.value, 2.5, 0.02);
  EXPECT_NEAR(got(levels[2].step).value, 2, 0.02);
  EXPECT_EQ(choose(known.summarize(), {.max_isa = "x86-64-v2"}).by_level.size(), 2U);
}

TEST(choose, knows_the_levels_of_arm_and_the_features_that_come_before_their_level) {
  const std::string lse = "g++ -march=armv8.2-a";
  const std::string sve = "g++ -march=armv8.2-a+sve";
  fake_run run({.jitter = 0.002, .process = 0.002});
  run.race("w", {{"g++", 100}, {lse, 80}, {sve, 40}});
  for (const std::string& name : {std::string("g++"), lse, sve}) {
    run.variant(name).isa = name == "g++" ? "armv8-a" : "armv8.2-a";
    run.variant(name).extensions = name == sve ? strings{"sve"} : strings();
  }
  EXPECT_EQ(choice_of(run, {.max_isa = "armv8-a"}).variant.name, "g++");
  EXPECT_EQ(choice_of(run, {.max_isa = "armv8.4-a"}).variant.name, lse);
  EXPECT_EQ(choice_of(run, {.max_isa = "armv9-a"}).variant.name, sve);
  EXPECT_THROW(choice_of(run, {.max_isa = "x86-64-v4"}), error);
  strings levels;
  for (const level_choice& each : choose(run.summarize()).by_level) levels.push_back(each.level);
  EXPECT_EQ(levels, (strings{"armv8-a", "armv8.2-a", "armv9-a"}));
}

TEST(choose, an_older_run_is_held_to_the_limits_by_the_words_of_its_compile_lines) {
  const std::string zen = "vc g++ -O3 -march=znver2";
  fake_run run = race_of({{plain, 100}, {sse, 80}, {zen, 40}});
  run.variant(zen).isa = "x86-64-v3";
  EXPECT_EQ(choice_of(run, {.max_isa = "x86-64-v3"}).variant.name, sse);
  run.records.emplace_back(
      build_record{.variant = sse, .compile_lines = {"g++ -O3 -msse4.2 -march=native a.c"}});
  EXPECT_EQ(choice_of(run, {.max_isa = "x86-64-v3"}).variant.name, plain);
}

TEST(choose, weighs_workloads_by_geometric_mean_and_shows_the_worst) {
  fake_run run;
  run.race("one", {{"base", 100}, {"a", 10}, {"b", 100}});
  run.race("two", {{"base", 100}, {"a", 250}, {"b", 50}});
  const choice even = choice_of(run);
  EXPECT_EQ(even.variant.name, "a");
  EXPECT_NEAR(even.gain.value, 2, 1e-9);
  EXPECT_EQ(even.worst_workload, "two");
  EXPECT_TRUE(has(even.warnings.at(0), "slower than the baseline on two"));
  EXPECT_EQ(choice_of(run, {.weights = {{"tw*", 3}}}).variant.name, "b");
  EXPECT_TRUE(has(refusal([&] { choice_of(run, {.weights = {{"onne", 1}}}); }), "\"one\""));
  EXPECT_TRUE(has(refusal([&] { choice_of(run, {.weights = {{"one", -1}}}); }), "from 0 up"));
}

TEST(choose, never_takes_a_peer_or_a_variant_that_is_wrong_anywhere) {
  fake_run run;
  const true_times times{{"base", 100}, {"peer", 10}, {"broken", 20}, {"good", 50}};
  run.race("one", times);
  run.race("two", times);
  run.variant("peer").is_peer = true;
  run.set_status("two", "broken", status::wrong);
  run.records.emplace_back(check_record{"one", "good", "node1"});
  const choice made = choice_of(run, {.weights = {{"two", 0}}});
  EXPECT_EQ(made.variant.name, "good");
  EXPECT_TRUE(has(made.warnings.at(0), "unchecked"));
  run.set_status("one", "good", status::failed);
  run.set_status("one", "base", status::failed);
  EXPECT_THROW(choice_of(run), error);
}

TEST(choose, states_what_each_axis_contributes_and_what_it_costs) {
  fake_run run;
  run.race("w", {{"scalar g++ -O2", 600},
                 {"scalar g++ -O3 -mavx", 400},
                 {"vc g++ -O2 -mavx", 110},
                 {"vc g++ -O3 -mavx", 100}});
  run.records.emplace_back(build_record{
      .module = "source", .variant = "vc g++ -O3 -mavx", .seconds = 3, .code_bytes = 2048});
  const choice made = choice_of(run);
  ASSERT_EQ(made.contributions.size(), 3U);
  EXPECT_NEAR(got(made.contributions[0].gain).value, 4, 1e-9);
  EXPECT_NEAR(got(made.contributions[1].gain).value, 1.1, 1e-9);
  EXPECT_EQ(made.contributions[2].axis, "instruction set");
  EXPECT_FALSE(made.contributions[2].gain);
  const std::string text = emit_text(choose(run.summarize()));
  EXPECT_TRUE(has(text, "6.000x (6.000-6.000) over scalar g++ -O2"));
  EXPECT_TRUE(has(text, "build time 3.00 s, code size 2.00 KiB"));
}

TEST(choose, credits_flags_together_where_they_were_only_timed_together) {
  fake_run run;
  run.race("w", {{plain, 300}, {native, 100}});
  const contribution together = choice_of(run).contributions.at(2);
  EXPECT_EQ(together.to, "-O3 -march=native");
  EXPECT_NEAR(got(together.gain).value, 3, 1e-9);
}

TEST(choose, gives_a_winner_for_each_machine_and_one_that_runs_on_all) {
  fake_run run;
  run.race("w", {{plain, 100}, {sse, 70}, {avx, 40}});
  run.machine = "old";
  run.race("w", {{plain, 100}, {sse, 70}});
  run.set_status("w", avx, status::skipped, "no AVX2");
  const recommendation advice = choose(run.summarize());
  ASSERT_EQ(advice.by_machine.size(), 2U);
  EXPECT_EQ(advice.by_machine[0].variant.name, avx);
  EXPECT_EQ(advice.by_machine[1].variant.name, sse);
  EXPECT_EQ(emit_flags(advice, {}), "-O3 -msse4.2\n");
  EXPECT_TRUE(has(emit_cmake_preset(advice, {}), "\"flagrace-old\""));
}

TEST(choose, the_preset_keeps_ndebug_for_a_cmake_project_as_its_race_did) {
  fake_run run;
  run.race("w", {{plain, 100}, {sse, 50}}).kernel = "cmake";
  EXPECT_TRUE(has(emit_cmake_preset(choose(run.summarize()), {}), "\"-DNDEBUG -O3 -msse4.2\""));
}

TEST(choose, the_preset_builds_a_project_with_just_the_chosen_flags) {
  fake_run run;
  run.race("w", {{"vc g++ -O2", 100}, {"vc g++ -O1 -fno-math-errno", 50}});
  run.info.common_flags = "-DCOMMON";
  variant_info& winner = run.info.variants[1];
  winner.defines = {"NAME=\"a b\""};
  winner.configure_args = {"-DUSE_VC:BOOL=ON", "-D", "PRICE=${x}"};
  winner.env = {{"SIMD", "vc"}};
  const recommendation advice = choose(run.summarize());
  EXPECT_EQ(emit_flags(advice, {}), "-DCOMMON -O1 -fno-math-errno '-DNAME=\"a b\"'\n");

  const scratch_folder project;
  write_file(project / "CMakeUserPresets.json", emit_cmake_preset(advice, {}));
  write_file(project / "CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.21)
project(app CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
string(APPEND CMAKE_CXX_FLAGS " -O0")
file(WRITE "${CMAKE_SOURCE_DIR}/seen" "${USE_VC} ${PRICE} $ENV{SIMD}")
add_executable(app app.cpp)
)");
  write_file(project / "app.cpp", R"(
#if !defined(COMMON) || !defined(__NO_MATH_ERRNO__) || !defined(__OPTIMIZE__) || defined(NDEBUG)
#error the flags did not take effect
#endif
static_assert(sizeof(NAME) == 4, "");
int main() {}
)");
  const std::string script =
      "cd " + shell_word(project.path().string()) +
      " && (cmake --preset flagrace -G Ninja && cmake --build --preset flagrace -v) >log 2>&1";
  ASSERT_EQ(std::system(script.c_str()), 0) << read_file(project / "log");
  EXPECT_EQ(read_file(project / "seen"), "ON ${x} vc");
  EXPECT_FALSE(contains(read_file(project / "log"), "-O3"));
}

}  // namespace
}  // namespace flagrace::testing
