#include <fmt/core.h>

#include <random>

#include "matrix/spec/spec.hpp"
#include "support/error.hpp"
#include "tests/testing.hpp"

namespace flagrace::matrix {
namespace {

using testing::has;
using testing::refusal;

class matrix_file : public ::testing::Test {
 protected:
  matrix_spec load(const std::string& text, const overrides& asked = {}) const {
    write_file(folder / "m.toml", text);
    return load_matrix(folder / "m.toml", asked);
  }

  std::string problem_with(const std::string& text, const overrides& asked = {}) const {
    return refusal([&] {
      const matrix_spec spec = load(text, asked);
      baseline_of(spec, expand_variants(spec));
    });
  }

  static strings names(const auto& things) {
    strings all;
    for (const auto& each : things) all.push_back(each.name);
    return all;
  }

  scratch_folder folder;
  const std::string particle = "\n[[workload]]\nkernel = \"particle\"\n";
  const std::string full = R"(# A title
backends   = ["scalar", "vc", "cuda"]
flags      = [["-O2", "-O3"], ["", "-msse4.2"]]
cuda_flags = [["", "--use_fast_math"]]
common_flags = "-DNDEBUG"
baseline   = "scalar g++ -O3"
exclude    = ["vc * -msse4.2", "cuda * -O2*", "cuda * -msse*"]

[[workload]]
kernel = "particle"
channels = ["K0s", "Lambda"]

[[workload]]
kernel = "model"
batch = [1, 1024]
)";
};

TEST_F(matrix_file, axes_multiply_and_variants_are_named_as_one_would_say_them) {
  const matrix_spec spec = load(full);
  const auto variants = expand_variants(spec);
  EXPECT_EQ(names(variants), (strings{"scalar g++ -O2", "scalar g++ -O2 -msse4.2", "scalar g++ -O3",
                                      "scalar g++ -O3 -msse4.2", "vc g++ -O2", "vc g++ -O3",
                                      "cuda g++ -O3", "cuda g++ -O3 --use_fast_math"}));
  EXPECT_EQ(baseline_of(spec, variants), "scalar g++ -O3");
  EXPECT_EQ(names(spec.workloads),
            (strings{"particle channels=K0s,Lambda", "model batch=1", "model batch=1024"}));
}

TEST_F(matrix_file, a_backend_of_the_users_shares_only_its_name_with_one_of_ours) {
  const auto variants = expand_variants(
      load("flags = ['-O2']\npgo = true\ncommand.run = 'true'\nbackend = [{name = 'cuda'}]"));
  EXPECT_EQ(names(variants), (strings{"cuda g++ -O2", "cuda g++ -O2 pgo"}));
  EXPECT_FALSE(variants[0].is_gpu() || variants[0].info().is_gpu());
  EXPECT_TRUE(expand_variants(load(full)).back().info().is_gpu());
}

TEST_F(matrix_file, the_command_line_replaces_and_selects) {
  const matrix_spec spec = load(full, {.backends = {"XSIMD"},
                                       .flags = {"-O1", " -Os  -g"},
                                       .settings = {"batch=7"},
                                       .variants = {"* -Os*"},
                                       .workloads = {"model*"}});
  const auto variants = expand_variants(spec);
  EXPECT_EQ(names(variants), strings{"xsimd g++ -Os -g"});
  EXPECT_EQ(baseline_of(spec, variants), "xsimd g++ -Os -g");
  EXPECT_EQ(names(spec.workloads), strings{"model batch=7"});
}

TEST_F(matrix_file, a_kernels_name_selects_its_workloads_unless_one_is_called_that) {
  EXPECT_EQ(names(load(full, {.workloads = {"model"}}).workloads),
            (strings{"model batch=1", "model batch=1024"}));
  const std::string two = particle + particle + "events = 7";
  EXPECT_EQ(names(load(two, {.workloads = {"particle"}}).workloads), strings{"particle"});
  EXPECT_TRUE(has(problem_with(two, {.workloads = {"model"}}), "nothing is called \"model\""));
}

TEST_F(matrix_file, reads_the_same_however_it_was_saved_and_from_its_own_resolved_text) {
  const std::string clean = matrix_text(load(full));
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : full) {
    windows += letter == '\n' ? "\r\n\r\n" : std::string(1, letter);
    utf16 += {letter, '\0'};
  }
  std::string shouted = full;
  shouted.replace(shouted.find("backends"), 8, "Backends");
  shouted.replace(shouted.find("\"particle\""), 10, "\"PARTICLE\"");
  shouted.replace(shouted.find("K0s"), 3, "k0S");
  for (const std::string& text : {windows, utf16, shouted, clean})
    EXPECT_EQ(matrix_text(load(text)), clean);
}

TEST_F(matrix_file, a_mistake_is_named_with_its_place_and_the_nearest_right_word) {
  const std::pair<std::string, strings> cases[] = {
      {"\nflgas = [\"-O2\"]" + particle, {"m.toml:2", "did you mean \"flags\""}},
      {"backends = [\"xsmid\"]" + particle, {"m.toml:1", "did you mean \"xsimd\""}},
      {"[[workload]]\nkernel = \"particel\"", {"m.toml:2", "did you mean \"particle\""}},
      {particle + "chanels = \"K0s\"", {"m.toml:4", "did you mean \"channels\""}},
      {particle + "channels = [\"Lamda\"]", {"m.toml:4", "did you mean \"Lambda\""}},
      {particle + "events = 1.5", {"m.toml:4", "not a whole number"}},
      {particle + "events = 0", {"m.toml:4", "out of range"}},
      {particle + "input = \"absent.csv\"", {"m.toml:4", "absent.csv"}},
      {"baseline = \"scalar g++ -02\"" + particle, {"m.toml:1", "did you mean \"scalar g++ -O2\""}},
      {"flags = [\"-DA='b\"]" + particle, {"m.toml:1", "quote"}},
      {"flags = [“-O2”]" + particle, {"m.toml:1:", "curly"}},
      {"exclude = \"*\"" + particle, {"leaves no variant"}},
      {particle + particle, {"m.toml:5", "two workloads"}},
      {particle + "[command]\nrun = \"true\"", {"m.toml:4", "one of"}},
      {"", {"nothing to race"}},
  };
  for (const auto& [text, parts] : cases) {
    for (const std::string& part : parts) EXPECT_TRUE(has(problem_with(text), part));
  }
  EXPECT_TRUE(
      has(problem_with(particle, {.settings = {"shape=2"}}), "no workload has the key \"shape\""));
  EXPECT_TRUE(has(problem_with(particle, {.variants = {"sse*"}}), "--variant"));
  EXPECT_TRUE(has(refusal([] { load_matrix("standrad"); }), "did you mean \"standard\""));
}

TEST_F(matrix_file, a_matrix_past_the_limit_is_refused_before_it_is_expanded) {
  std::string axes;
  for (int i = 0; i < 60; ++i) axes += fmt::format(R"(["", "-DA{}"],)", i);
  EXPECT_TRUE(has(problem_with("flags = [" + axes + "]" + particle), "limit of 1000"));
  axes.resize(axes.find("[\"\", \"-DA9\"]"));
  EXPECT_EQ(expand_variants(load("backends = \"vc\"\nflags = [" + axes + "]" + particle)).size(),
            512U);
  EXPECT_TRUE(has(problem_with("flags = [" + axes + "]" + particle), "limit of 1000"));
}

TEST_F(matrix_file, any_damage_gives_a_matrix_or_a_refusal) {
  std::mt19937 random(7);
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string text = full;
    const std::size_t at = random() % text.size();
    if (trial % 3 == 0) text.resize(at);
    if (trial % 3 == 1) text.erase(at, random() % 8);
    if (trial % 3 == 2) text[at] = "[]\"=,\n{1"[random() % 8];
    try {
      EXPECT_FALSE(expand_variants(load(text)).empty()) << text;
    } catch (const input_error& problem) {
      EXPECT_FALSE(problem.remedy().empty()) << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(matrix_file, every_preset_loads_and_says_what_it_is_for) {
  for (const preset& each : presets()) {
    EXPECT_GT(expand_variants(load_matrix(each.name)).size(), 1U) << each.name;
    EXPECT_GT(each.summary.size(), 10U) << each.name;
    EXPECT_TRUE(has(read_file(testing::source_path("CMakePresets.json")), "race-" + each.name));
  }
  EXPECT_EQ(expand_variants(load_matrix("standard")).size(), 16U);
}

}  // namespace
}  // namespace flagrace::matrix
