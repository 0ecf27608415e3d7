#include <algorithm>
#include <cmath>
#include <random>

#include "support/error.hpp"
#include "support/words.hpp"
#include "tests/testing.hpp"
#include "tools/search/catalogue.hpp"
#include "tools/search/prune.hpp"

namespace flagrace::testing {
namespace {

using namespace tools;

strings all_choices(const std::vector<strings>& options) {
  strings all;
  for (const strings& choices : options) append(all, choices);
  return all;
}

flag_space space_of(const std::string& compiler, space_options options = {}) {
  options.isa = "x86-64-v3";
  return make_space({.compiler = compiler}, compiler == "clang++", options, all_choices);
}

/// A search in which `time_of` gives each variant its time by its name, or zero if it is wrong.
/// Variants with equal times have the same code, and each costs a second.
struct simulated_search {
  simulated_search(const std::vector<flag_space>& spaces,
                   const std::function<double(const std::string&)>& time_of, double budget = 300,
                   std::uint64_t seed = 1, const profile_signs& signs = {}) {
    const run_round round = [&](const std::vector<matrix::variant>& variants, round_purpose) {
      round_result result;
      double first = 0;
      for (const matrix::variant& each : variants) {
        if (!contains(built, each.name)) built.push_back(each.name);
        const double time = time_of(each.name + ' ');
        candidate_result& it = result.of.emplace_back(candidate_result{.seconds = 1});
        it.is_same_code = time > 0 && time == first;
        it.is_wrong = time == 0;
        it.is_right = time > 0;
        if (first == 0) first = time;
        if (it.is_right) it.gain = results::ratio_of(std::log(first / time), 0.003);
        if (it.is_wrong) it.fault = "it is wrong";
      }
      result.spent_seconds = static_cast<double>(built.size());
      left = result.left_seconds = budget - result.spent_seconds;
      return result;
    };
    const explore_options options{
        budget, 0.01, 2, seed, [&](const auto&) { return signs; }, [](const auto&) {}};
    const found_point found = explore(spaces, options, round).best;
    const pruned_point pruned = prune(found, 0.02, left, round);
    answer = found.space->variant_at(pruned.point).name;
    flags = pruned.flags;
  }

  std::size_t first_with(const std::string& flag) const {
    const auto has_it = [&](const std::string& name) { return contains(name, flag); };
    return static_cast<std::size_t>(std::ranges::find_if(built, has_it) - built.begin());
  }

  std::string answer;
  std::vector<results::flag_worth> flags;
  strings built;
  double left = 0;
};

TEST(search_decisions, flags_that_pay_only_together_are_found_and_the_rest_dropped) {
  const auto time_of = [](const std::string& name) {
    const bool is_paired = contains(name, "-fno-tree-pre ") && contains(name, "-fno-gcse ");
    const bool is_wide = contains(name, "-v3") || contains(name, "native ");
    return (is_paired ? 1.0 : 2.0) * (is_wide ? 1 : 1.5) * (contains(name, "-fno-ivopts") ? 3 : 1);
  };
  int found = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const simulated_search search({space_of("g++")}, time_of, 400, seed);
    const bool has_pair = search.answer == "g++ -O2 -march=x86-64-v3 -fno-gcse -fno-tree-pre";
    EXPECT_TRUE(has_pair || search.answer == "g++ -O2 -march=x86-64-v3") << search.answer;
    EXPECT_GE(search.left, -2);
    found += has_pair ? 1 : 0;
  }
  EXPECT_GE(found, 3);
}

TEST(search_decisions, any_one_flag_that_pays_is_found_among_all_the_others) {
  const flag_space space = space_of("g++");
  std::mt19937 random(3);
  for (int trial = 0; trial < 10; ++trial) {
    const flag_option& option = space.options[2 + random() % (space.options.size() - 2)];
    const std::string flag = option.choices.back();
    const simulated_search search(
        {space}, [&](const std::string& name) { return contains(name, ' ' + flag + ' ') ? 1 : 2; });
    EXPECT_TRUE(has(search.answer, flag));
    // The flag may need its group's switch.
    EXPECT_LE(std::ranges::count(search.flags, true, &results::flag_worth::is_kept), 2) << flag;
  }
}

TEST(search_decisions, a_compiler_that_starts_behind_is_tuned_too) {
  const simulated_search search(
      {space_of("g++"), space_of("clang++")},
      [](const auto& name) {
        if (name.starts_with("g++")) return contains(name, "-flto") ? 0.9 : 1.0;
        return contains(name, "-polly-tiling=false") ? 0.5 : 2.0;
      },
      60);
  EXPECT_EQ(search.answer, "clang++ -O2 -mllvm -polly -mllvm -polly-tiling=false");
}

TEST(search_decisions, another_compiler_is_not_advised_for_what_the_first_can_do_too) {
  const auto time_of = [](const std::string& name) {
    const double with_flag = name.starts_with("g++") ? 1.005 : 1;
    const double without = name.starts_with("g++") ? 16 : 8;
    return contains(name, "libjemalloc") ? with_flag : without;
  };
  const simulated_search search({space_of("g++"), space_of("clang++")}, time_of, 45);
  EXPECT_TRUE(search.answer.starts_with("g++ -O2 ")) << search.answer;
  EXPECT_TRUE(has(search.answer, "libjemalloc"));
}

TEST(search_decisions, where_nothing_matters_the_plainest_flags_remain_and_it_ends_early) {
  const simulated_search search(
      {space_of("g++")}, [](const std::string&) { return 1.0; }, 1e4);
  EXPECT_EQ(search.answer, "g++ -O2");
  EXPECT_LT(search.built.size(), 1000U);
}

TEST(search_decisions, own_flags_come_first_and_of_two_that_do_the_same_one_is_kept) {
  const simulated_search search({space_of("g++", {.own = {{"-Da"}, {"-Db"}}})}, [](auto& name) {
    return contains(name, "-Da") || contains(name, "-Db") ? 1 : 2;
  });
  EXPECT_TRUE(contains(strings{"g++ -O2 -Da", "g++ -O2 -Db"}, search.answer)) << search.answer;
  EXPECT_EQ(search.first_with("-Da"), 3U);
  EXPECT_EQ(search.first_with("-Db"), 4U);
}

TEST(search_decisions, a_wrong_start_is_mended_and_a_wrong_variant_gets_no_figure) {
  const simulated_search search({space_of("g++")}, [](const std::string& name) {
    if (!contains(name, "-march=")) return 2;
    return contains(name, "-ffp-contract=off") ? 1 : 0;
  });
  EXPECT_EQ(search.answer, "g++ -O2 -march=x86-64-v2 -ffp-contract=off");
  const results::flag_worth& needed = search.flags.at(1);
  EXPECT_EQ(needed.flags + ": " + needed.reason, "-ffp-contract=off: it is wrong");
  EXPECT_FALSE(needed.speedup);
  EXPECT_THROW(simulated_search({space_of("g++")}, [](auto&) { return 0; }), error);
}

TEST(search_decisions, a_profile_brings_forward_the_flags_that_it_points_to) {
  const auto place_of_allocator = [](const profile_signs& signs) {
    return simulated_search(
               {space_of("g++")}, [](auto&) { return 1; }, 100, 1, signs)
        .first_with("mimalloc");
  };
  const std::size_t unaimed = place_of_allocator({});
  EXPECT_LT(place_of_allocator({{"function malloc", 0.5}, {"spread over functions", 0.2}}) + 5,
            unaimed);
  EXPECT_GT(place_of_allocator({{"in a few functions", 1}}), unaimed);
}

std::string every_choice_in(const flag_space& space) {
  std::string text;
  for (const flag_option& option : space.options) text += ' ' + join(option.choices, " ");
  return text + ' ';
}

TEST(search_space, holds_nothing_that_weakens_safety_and_unsafe_maths_only_on_request) {
  for (const char* compiler : {"g++", "clang++"}) {
    const std::string unsafe = every_choice_in(space_of(compiler, {.unsafe_math = true}));
    for (const char* part :
         {"stack-protector", "stack-clash", "cf-protection", "FORTIFY", "aliasing", "overflow",
          "wrapv", "exceptions", "unwind", "null-pointer", "no-pie", "data-races", "relro",
          "strict-enums", "threadsafe", "-Ofast"}) {
      EXPECT_FALSE(contains(unsafe, part)) << part;
    }
    const std::string safe = every_choice_in(space_of(compiler));
    for (const char* part : {"fast-math", "associative", "finite-math", "reciprocal", "veclib"})
      EXPECT_FALSE(contains(safe, part)) << part;
    EXPECT_TRUE(has(unsafe, "-ffast-math"));
  }
  EXPECT_GE(space_of("g++").options.size(), 150U);
}

TEST(search_space, keeps_within_the_limits) {
  const flag_space space = space_of("g++", {.allowed = {.isa_level = 2, .is_fp_strict = true}});
  EXPECT_EQ(space.variant_at(space.start()).name, "g++ -O3 -march=x86-64-v2 -ffp-contract=off");
  for (const char* part : {"native", "-v3", "contract"})
    EXPECT_FALSE(contains(every_choice_in(space), part)) << part;
}

TEST(search_space, has_the_levels_and_flags_of_its_own_architecture_only) {
  for (const std::string compiler : {"g++", "clang++"}) {
    const auto on_arm = [&](const std::string& max_isa) {
      return make_space({.compiler = compiler}, compiler == "clang++",
                        {.isa = "armv8.4-a", .allowed = results::limits_of(max_isa, false)},
                        all_choices);
    };
    const flag_space space = on_arm("");
    EXPECT_EQ(space.options[flag_space::instructions].choices,
              (strings{"", "-march=armv8.2-a", "-march=armv8.4-a", "-mcpu=native"}));
    EXPECT_TRUE(contains(every_choice_in(space), "aarch64"));
    for (const char* part : {"x86", "avx", "vzeroupper", "prefer-vector-width"})
      EXPECT_FALSE(contains(every_choice_in(space), part)) << part;
    EXPECT_FALSE(contains(every_choice_in(space_of(compiler)), "aarch64"));

    const flag_space limited = on_arm("armv8.2-a");
    EXPECT_EQ(limited.variant_at(limited.start()).name, compiler + " -O3 -march=armv8.2-a");
    EXPECT_TRUE(contains(testing::refusal([&] { on_arm("x86-64-v3"); }), "is AArch64"));
  }
}

TEST(search_space, every_lead_in_the_files_is_made_of_their_options) {
  for (const char* name : {"gcc", "clang"}) {
    const fs::path file = data_path("space") / (name + std::string(".toml"));
    const flag_space space = make_space({}, name == std::string("clang"),
                                        {.isa = "x86-64-v4", .unsafe_math = true}, all_choices);
    EXPECT_EQ(space.leads.size(),
              matrix::parse_toml(read_file(file), file).require("leads").children.size());
  }
}

TEST(search_space, the_installed_compiler_says_which_flags_it_knows) {
  const scratch_folder folder;
  const matrix::matrix_spec spec{.folder = folder.path()};
  matrix::build_cache cache(folder / "cache");
  progress silent;
  const std::vector<strings> options = {{"-fno-plt"},
                                        {"-fno-such-flag", "-funroll-loops"},
                                        {"--param=no-such-param=1"},
                                        {"-Wl,-l:libno-such-library.so"},
                                        {"pgo"}};
  for (int sitting = 0; sitting < 2; ++sitting) {
    EXPECT_EQ(known_choices(options, {.compiler = "g++"}, {spec, {}, cache, silent}),
              (strings{"-fno-plt", "-funroll-loops", "pgo"}));
  }
  const strings compilers = installed_compilers("g++");
  EXPECT_EQ(
      std::ranges::count_if(compilers, [](auto& it) { return it.starts_with("clang++"); }) > 0,
      find_program("clang++").has_value());
  for (const std::string& name : compilers)
    EXPECT_TRUE(name == "g++" ||
                !fs::equivalent(find_program(name).value(), find_program("g++").value()));
}

}  // namespace
}  // namespace flagrace::testing
