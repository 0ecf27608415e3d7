#include <fmt/core.h>
#include <hwloc.h>
#include <unistd.h>

#include <list>
#include <random>
#include <set>

#include "support/error.hpp"
#include "support/system/machine.hpp"
#include "support/system/process.hpp"
#include "support/system/timing_cpu.hpp"
#include "support/words.hpp"
#include "tests/testing.hpp"

namespace flagrace {
namespace {

using testing::has;

TEST(words, quoted_words_come_back_the_same_from_us_and_from_a_shell) {
  std::mt19937 random(5);
  strings words(300);
  for (std::string& word : words) {
    word.resize(random() % 7);
    for (char& letter : word) letter = "a '\"\\$`*;#~-=\t"[random() % 14];
  }
  EXPECT_EQ(split_words(quote_words(words)), words);
  EXPECT_EQ(run_program({{"sh", "-c", "printf '%s\\n' " + quote_words(words)}}).out,
            join(words, "\n") + '\n');
  EXPECT_EQ(split_words(R"( -DA="b c" d\ e "\"\n")"), (strings{"-DA=b c", "d e", "\"\\n"}));
}

TEST(process, says_how_a_program_ended) {
  const program_result result = run_program({{"sh", "-c", "echo out; echo err >&2; exit 3"}});
  EXPECT_EQ(result.out + result.err + result.problem, "out\nerr\nexited with status 3");
  EXPECT_TRUE(has(run_program({{"sh", "-c", "kill -ILL $$"}}).problem, "SIGILL"));
  EXPECT_TRUE(has(run_program({{"yes"}}).problem, "flooded"));
  EXPECT_THROW(run_program({{"no-such-program"}}), error);
}

TEST(process, a_time_out_ends_grandchildren_too) {
  const program_result result =
      run_program({.arguments = {"sh", "-c", "sleep 100 & echo $!; wait"}, .timeout_seconds = 1});
  EXPECT_TRUE(has(result.problem, "timed out"));
  const std::string stat = "/proc/" + std::string(trim(result.out)) + "/stat";
  const auto is_alive = [&] { return contains(read_start(stat), "(sleep) S"); };
  for (int tries = 0; tries < 500 && is_alive(); ++tries) ::usleep(10'000);
  EXPECT_FALSE(is_alive());
}

TEST(process, inherited_flags_reach_no_child) {
  ::setenv("CXXFLAGS", "-O0", 1);
  ::setenv("BENCHMARK_FILTER", "none", 1);
  const strings show = {"sh", "-c", "echo $CXXFLAGS$BENCHMARK_FILTER"};
  EXPECT_EQ(run_program({show}).out, "\n");
  EXPECT_EQ(run_program({show, {}, {{"CXXFLAGS", "-O3"}}}).out, "-O3\n");
  ::unsetenv("CXXFLAGS");
  ::unsetenv("BENCHMARK_FILTER");
}

TEST(timing_cpu, is_an_allowed_one_and_is_never_shared_unknowingly) {
  const std::vector<int> allowed = allowed_cpus();
  std::list<timing_cpu> claims;
  std::set<int> own;
  while (!claims.emplace_back().is_shared()) {
    ASSERT_TRUE(own.insert(claims.back().number()).second) << "claimed twice";
  }
  const int cpu = claims.back().number();
  EXPECT_EQ(std::count(allowed.begin(), allowed.end(), cpu), 1);
  EXPECT_TRUE(has(run_program({.arguments = {"cat", "/proc/self/status"}, .cpu = cpu}).out,
                  "Cpus_allowed_list:\t" + std::to_string(cpu) + '\n'));
}

TEST(timing_cpu, stays_on_the_fastest_kind_of_core) {
  // Three cores of two threads each, of which the middle one is weak.
  hwloc_topology_t machine = nullptr;
  ::hwloc_topology_init(&machine);
  ::hwloc_topology_set_synthetic(machine, "core:3 pu:2");
  ::hwloc_topology_load(machine);
  hwloc_bitmap_t kind = ::hwloc_bitmap_alloc();
  for (const auto& [cpus, strength] : {std::pair("0-1,4-5", 1), std::pair("2-3", 0)}) {
    ::hwloc_bitmap_list_sscanf(kind, cpus);
    ::hwloc_cpukinds_register(machine, kind, strength, 0, nullptr, 0);
  }
  const scratch_folder folder;
  ASSERT_EQ(::hwloc_topology_export_xml(machine, (folder / "mixed.xml").c_str(), 0), 0);
  ::hwloc_bitmap_free(kind);
  ::hwloc_topology_destroy(machine);

  ::setenv("HWLOC_XMLFILE", (folder / "mixed.xml").c_str(), 1);
  const auto kept = [](const std::vector<int>& cpus) {
    strings places;
    for (const cpu_place& it : fastest_kind(cpus))
      places.push_back(fmt::format("{} in {}", it.cpu, it.core));
    return places;
  };
  EXPECT_EQ(kept({0, 1, 2, 3, 5}), (strings{"0 in 0", "1 in 0", "5 in 4"}));
  EXPECT_EQ(kept({2, 3}), (strings{"2 in 2", "3 in 2"}));
  ::unsetenv("HWLOC_XMLFILE");
}

}  // namespace
}  // namespace flagrace
