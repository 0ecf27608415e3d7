#include <fmt/core.h>

#include "support/words.hpp"
#include "tests/harness/arm.hpp"
#include "tests/harness/harness.hpp"

namespace flagrace::testing {
namespace {

/// What a program prints. The test fails unless it succeeds.
std::string output_of(const strings& arguments, const fs::path& directory = {}) {
  const program_result result = run_program({arguments, directory});
  EXPECT_TRUE(result.is_success()) << join(arguments, " ") << '\n' << result.out << result.err;
  return result.out;
}

class installed : public ::testing::Test {
 protected:
  void SetUp() override {
    output_of({FLAGRACE_CMAKE, "--install", build_path(""), "--prefix", root / "first"});
    fs::rename(root / "first", prefix);
  }

  /// Races a matrix from a folder outside the checkout, and returns the tables.
  results::summary race(const strings& matrix) {
    const fs::path out = root / fmt::format("run-{}", ++runs);
    strings arguments = {prefix / "bin/flagrace", "run", "--strict", "--budget", "0.1s"};
    append(arguments, {"--cache", root / "cache", "--out", out});
    append(arguments, matrix);
    output_of(arguments, root.path());
    results::summary tables = tables_of(out);
    EXPECT_FALSE(tables.rankings.empty());
    for (const results::ranking& each : tables.rankings) {
      EXPECT_GE(tables.rows_of(each).at(0)->blocks, 10U) << each.workload;
    }
    EXPECT_FALSE(contains(read_file(out / "samples.jsonl"), source_path("kernels").string()));
    return tables;
  }

  void race_example(const std::string& name, const strings& more = {}) {
    fs::copy(prefix / "share/doc/flagrace/examples" / name, root / name,
             fs::copy_options::recursive);
    strings matrix = {name + "/matrix.toml", "--flags", "-O1"};
    append(matrix, more);
    race(matrix);
  }

  scratch_folder root;
  fs::path prefix = root / "moved prefix";
  int runs = 0;
};

using slow_installed = installed;

TEST_F(installed, runs_a_preset_and_holds_no_link_to_the_checkout) {
  race({"quick", "--backend", "scalar", "--flags", "-O1", "--workload", "particle*", "--set",
        "events=20"});
  for (const auto& entry : fs::recursive_directory_iterator(prefix)) {
    EXPECT_FALSE(entry.is_symlink()) << entry.path();
    EXPECT_NE(entry.path().filename(), "host") << entry.path();
  }
}

TEST_F(installed, runs_the_benchmark_example) { race_example("benchmark"); }
TEST_F(slow_installed, runs_the_kernel_example) { race_example("kernel", {"--backend", "sse"}); }
TEST_F(slow_installed, has_the_sources_of_the_worker_for_arm) {
  SKIP_WITHOUT_ARM_TOOLS();
  EXPECT_TRUE(has(output_of({prefix / "bin/flagrace", "check",
                             source_path("examples/kernel/helix.hpp"), "--compiler", arm_compiler,
                             "--backend", "scalar", "--flags", "-O1", "--cache", root / "cache"}),
                  "1 ok."));
}
TEST_F(slow_installed, runs_the_cmake_example) { race_example("cmake"); }
TEST_F(installed, runs_the_command_example) { race_example("command"); }

TEST_F(installed, gives_find_package_a_target_for_each_backend) {
  write_file(root / "user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(flagrace 0.1 REQUIRED COMPONENTS scalar xsimd ${MORE})
foreach(backend scalar xsimd)
  add_executable(${backend} main.cpp)
  target_link_libraries(${backend} PRIVATE flagrace::${backend})
endforeach()
)");
  write_file(root / "user/main.cpp", R"cpp(
#include <cstdio>
#include <flagrace/lanes.hpp>
    int main() {
      using namespace flagrace::lanes;
      float value = 9;
      store(&value, sqrt(load(&value, 1)), 1);
      std::printf("%s %g", backend_name, value);
    }
  )cpp");
  strings configure = {FLAGRACE_CMAKE, "-GNinja", "-Suser", "-Bbuild",
                       "-DCMAKE_PREFIX_PATH=" + prefix.string()};
  output_of(configure, root.path());
  output_of({FLAGRACE_CMAKE, "--build", root / "build"});
  EXPECT_EQ(output_of({root / "build/scalar"}), "scalar 3");
  EXPECT_EQ(output_of({root / "build/xsimd"}), "xsimd 3");

  configure.emplace_back("-DMORE=cuda");
  EXPECT_TRUE(has(run_program({configure, root.path()}).err, "backend cuda is not"));
}

TEST_F(installed, completes_commands_options_presets_and_backends_in_bash) {
  write_file(root / "quiet.toml", "");
  const auto offered = [&](const strings& words) {
    strings arguments = {"bash", "-c", R"(source "$0"; COMP_WORDS=(flagrace "$@"); COMP_CWORD=$#
                                          _flagrace; printf %s "${COMPREPLY[*]}")",
                         prefix / "share/bash-completion/completions/flagrace"};
    append(arguments, words);
    return output_of(arguments, root.path());
  };
  EXPECT_EQ(offered({"bu"}), "build");
  EXPECT_EQ(offered({"run", "qui"}), "quiet.toml quick");
  EXPECT_EQ(offered({"build", "quick", "--bun"}), "--bundle");
  EXPECT_EQ(offered({"run", "quick", "--backend", "x"}), "xsimd");
  EXPECT_EQ(offered({"run", "quick", "--metric", "=", "g"}), "gpu");
  EXPECT_EQ(offered({"run", "quick", "--flags", "-"}), "");
}

TEST_F(installed, completes_in_fish) {
  if (!find_program("fish")) GTEST_SKIP() << "fish is not installed";
  const auto offered = [&](const std::string& line) {
    return output_of({"fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                      prefix / "share/fish/vendor_completions.d/flagrace.fish", line},
                     root.path());
  };
  EXPECT_TRUE(offered("flagrace bu").starts_with("build\t"));
  EXPECT_EQ(offered("flagrace run quic"), "quick\n");
  EXPECT_TRUE(offered("flagrace run quick --backend xs").starts_with("xsimd\t"));
}

TEST_F(installed, completes_in_zsh) {
  if (!find_program("zsh")) GTEST_SKIP() << "zsh is not installed";
  // Completion works only in a line editor, so this types into a second zsh on a pseudo-terminal.
  constexpr const char* typist = R"sh(zmodload zsh/zpty; export FUNCTIONS=$1
zpty shell zsh -f -i
zpty -w shell 'fpath=($FUNCTIONS $fpath); autoload compinit; compinit -u -D; flagrace() { print "<$*>" }'
zpty -w shell $'flagrace bu\tquic\t--backe\txs\t'
zpty -w shell exit
zpty -r shell)sh";
  const program_result result =
      run_program({{"zsh", "-f", "-c", typist, "zsh", prefix / "share/zsh/site-functions"},
                   root.path(),
                   {},
                   {},
                   120});
  EXPECT_TRUE(has(result.out, "<build quick --backend=xsimd>"));
}

TEST_F(slow_installed, has_the_sources_for_every_preset_and_for_cuda) {
  for (const auto& preset : fs::directory_iterator(source_path("matrix/spec/presets"))) {
    const std::string listing =
        output_of({prefix / "bin/flagrace", "build", preset.path().stem(), "--backend", "scalar",
                   "--compiler", "g++", "--flags", "-O0", "--cache", root / "cache"},
                  root.path());
    EXPECT_FALSE(contains(listing, "failed")) << listing;
  }
  // Whatever the backend, no installed source may include a file of ours that was left out.
  for (const auto& entry : fs::recursive_directory_iterator(prefix / "share/flagrace/kernels")) {
    for (const std::string& line : split(read_start(entry.path(), 1 << 20), "\n")) {
      if (!line.starts_with("#include \"")) continue;
      const std::string name = split(line, "\"").at(1);
      EXPECT_TRUE(fs::exists(entry.path().parent_path() / name) ||
                  fs::exists(prefix / "share/flagrace" / name))
          << entry.path() << " includes " << name;
    }
  }
}

TEST(slow_debian_package, depends_on_what_it_compiles_with_and_runs_once_unpacked) {
  if (!find_program("dpkg-shlibdeps")) GTEST_SKIP() << "dpkg-dev is not installed";
  const scratch_folder root;
  output_of({FLAGRACE_CPACK, "--config", build_path("CPackConfig.cmake"), "-B", root.path()});
  fs::path package;
  for (const auto& entry : fs::directory_iterator(root.path())) {
    if (entry.path().extension() == ".deb") package = entry.path();
  }
  const std::string depends = output_of({"dpkg-deb", "--field", package, "Depends"});
  for (const char* name :
       {"g++", "ninja-build", "vc-dev", "libxsimd-dev", "libbenchmark-dev", "libc6"}) {
    EXPECT_TRUE(has(depends, name));
  }
  output_of({"dpkg-deb", "--extract", package, root / "unpacked"});
  const fs::path usr = root / "unpacked/usr";
  for (const char* file :
       {"include/flagrace/lanes.hpp", "share/cmake/flagrace/flagrace-config.cmake",
        "share/bash-completion/completions/flagrace", "share/zsh/vendor-completions/_flagrace",
        "share/fish/vendor_completions.d/flagrace.fish", "share/doc/flagrace/docs/reference.md"}) {
    EXPECT_TRUE(fs::exists(usr / file)) << file;
  }
  output_of({usr / "bin/flagrace", "check", "quick", "--backend", "vc", "--flags", "-O1", "--set",
             "events=20", "--workload", "particle*", "--cache", root / "cache"},
            root.path());
}

}  // namespace
}  // namespace flagrace::testing
