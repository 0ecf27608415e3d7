#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

outcome choose(strings options) {
  options.insert(options.begin(), {"choose", source_path("tests/results/data/format-1").string()});
  return run_flagrace(options);
}

TEST(choose_command, prints_just_the_flags_and_names_the_variant_beside_them) {
  const outcome flags = choose({"--emit", "flags", "--strict-fp", "--max-isa", "x86-64-v3"});
  ASSERT_TRUE(exits_with(0, flags));
  EXPECT_EQ(flags.out, "-DNDEBUG -O3 -DUSE_VC\n");
  EXPECT_TRUE(has(flags.err, "vc g++ -O3"));
}

TEST(choose_command, chooses_among_the_selected_variants) {
  EXPECT_TRUE(has(choose({"--variant", "scalar*"}).out, "keep the baseline"));
  EXPECT_TRUE(exits_with(1, choose({"--variant", "cuda*"})));
}

TEST(choose_command, emits_nothing_for_a_file_that_names_no_flags) {
  const scratch_folder folder;
  write_file(folder / "a.json", R"({"results": [{"command": "app", "times": [1, 1.1]}]})");
  const outcome result = run_flagrace({"choose", "a.json", "--emit", "flags"}, folder.path());
  EXPECT_TRUE(exits_with(2, result));
  EXPECT_TRUE(has(result.err, "which flags"));
}

TEST(choose_command, refuses_a_weight_that_it_cannot_apply) {
  EXPECT_TRUE(exits_with(0, choose({"--weight", "tagger=2.5"})));
  for (const char* weight : {"tagger", "tagger=much", "taggr=1", "tagger=0"}) {
    EXPECT_TRUE(exits_with(2, choose({"--weight", weight}))) << weight;
  }
}

}  // namespace
}  // namespace flagrace::testing
