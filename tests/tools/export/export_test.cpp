// What `choose` hands over, built by hand as a user would.

#include "tools/export/export.hpp"

#include <fmt/core.h>

#include "matrix/build/elf.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

/// Static functions and a lopsided branch, so that a profile changes the code only if it is found.
constexpr const char* lopsided_program = R"(#include <stdio.h>
int part(int);
static volatile int seed = 3;
static __attribute__((noinline)) int step(int x) { return x % 97 == 0 ? x / seed + puts("") : x * 5 + 1; }
int main(void) {
  int sum = 0;
  for (int i = 1; i < 90; ++i) sum += step(i) + part(i);
  printf("%d\n", sum);
})";
constexpr const char* lopsided_part = R"(static volatile int kind = 7;
static __attribute__((noinline)) int scale(int x) { int sum = 0; for (int i = 0; i < x * 9; ++i) sum += i / kind; return sum; }
int part(int x) { return x > 1000 ? kind * x / (kind + 2) : scale(x); })";

/// As lz4's does, it puts the objects into a folder that is named after the flags.
constexpr const char* hashing_makefile =
    "objects = obj/$(shell echo $(CFLAGS) | cksum | cut -d' ' -f1)\n"
    "app:\n"
    "\tmkdir -p $(objects)\n"
    "\t$(CC) $(CFLAGS) -c $(CURDIR)/main.c -o $(objects)/main.o\n"
    "\t$(CC) $(CFLAGS) -c $(CURDIR)/lib/part.c -o $(objects)/part.o\n"
    "\t$(CC) $(CFLAGS) $(objects)/main.o $(objects)/part.o $(LDFLAGS) -o app\n";

class exporting : public ::testing::Test {
 protected:
  void write_program(const std::string& keys, const std::string& build = "make") const {
    user.write("main.c", lopsided_program);
    user.write("lib/part.c", lopsided_part);
    user.write("Makefile", hashing_makefile);
    user.write("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.19)\nproject(app C)\n"
               "add_executable(app main.c lib/part.c)\ntarget_compile_options(app PRIVATE -O0)\n");
    user.write("meson.build", "project('app', 'c')\nexecutable('app', 'main.c', 'lib/part.c')\n");
    user.write("matrix.toml",
               fmt::format("{}\n[command]\nbuild = '{}'\nrun = './app'\n", keys, build));
  }

  outcome choose(const std::string& variant, const strings& more) const {
    strings arguments = {"choose", user.out, "--variant", variant};
    append(arguments, more);
    return run_flagrace(arguments, user.folder);
  }

  /// Races, exports the variant, and moves the export to `moved`.
  void race_and_export(const std::string& variant, const strings& options = {}) {
    ASSERT_TRUE(exits_with(0, user.run(options)));
    const outcome exported = choose(variant, {"--export", user.scratch / "export"});
    ASSERT_TRUE(exits_with(0, exported));
    EXPECT_TRUE(has(exported.out, "Proved"));
    fs::rename(user.scratch / "export", moved);
  }

  /// Runs the line in a new checkout, with the export in `$FLAGS`, and gives its output.
  std::string by_hand(const std::string& line, const std::string& shell = "sh") {
    checkout = user.scratch / fmt::format("another/checkout{}", ++checkouts_);
    fs::create_directories(checkout);
    fs::copy(user.folder, checkout, fs::copy_options::recursive);
    const program_result result =
        run_program({{shell, "-euc", line}, checkout, {{"FLAGS", moved}}});
    EXPECT_TRUE(result.is_success()) << line << '\n' << result.out << result.err;
    return result.out;
  }

  bool builds_raced_code(const std::string& line, const std::string& variant) {
    by_hand(line);
    return hash_of(matrix::inspect_binary(checkout / "app").code_hash) ==
           user.build(variant).code_hash;
  }

  project user;
  fs::path moved = user.scratch / "moved";
  fs::path checkout;

 private:
  int checkouts_ = 0;
};

using slow_exporting = exporting;

constexpr const char* through_shell = R"(. "$FLAGS/env.sh"; make)";
constexpr const char* through_make = R"(make -f Makefile -f "$FLAGS/flagrace.mk")";
constexpr const char* through_cmake =
    R"(cmake -C "$FLAGS/flagrace.cmake" -B b -GNinja; ninja -C b; cp b/app .)";

TEST_F(exporting, a_profile_holds_in_another_checkout_and_build_system_and_can_be_trained_afresh) {
  write_program("flags = ['-O2']\npgo = true");
  const std::string winner = "g++ -O2 pgo";
  ASSERT_NO_FATAL_FAILURE(race_and_export(winner));
  EXPECT_NE(user.build(winner).code_hash, user.build("g++ -O2").code_hash);
  for (const char* line : {through_shell, through_make, through_cmake}) {
    EXPECT_TRUE(builds_raced_code(line, winner)) << line;
  }
  const std::string flags = choose(winner, {"--emit", "flags"}).out;
  EXPECT_TRUE(builds_raced_code("make CC=gcc CFLAGS=" + shell_word(trim(flags)), winner));

  fs::remove_all(moved / "profile" / "gcc");
  EXPECT_FALSE(builds_raced_code(through_shell, winner));
  fs::remove_all(moved / "profile");
  EXPECT_TRUE(has(by_hand(R"(. "$FLAGS/env.sh"; make 2>&1 || true)"), "No such file"));
  by_hand(R"(sh "$FLAGS/train.sh" make ./app)");
  EXPECT_TRUE(builds_raced_code(through_shell, winner));
  by_hand(R"(! sh "$FLAGS/train.sh" make true)");
  EXPECT_TRUE(fs::exists(moved / "profile/gcc/main.gcda"));
}

TEST_F(exporting, objects_of_one_name_keep_their_own_profiles) {
  write_program("flags = ['-O2']\npgo = true", "./build.sh");
  user.write("build.sh",
             "$CC $CFLAGS -c main.c -o x.o && $CC $CFLAGS -c lib/part.c -o lib/x.o && $CC $LDFLAGS "
             "x.o lib/x.o -o app");
  fs::permissions(user.folder / "build.sh", fs::perms::owner_exec, fs::perm_options::add);
  ASSERT_NO_FATAL_FAILURE(race_and_export("g++ -O2 pgo"));
  EXPECT_TRUE(fs::exists(moved / "profile/lib#x.gcda"));
  EXPECT_TRUE(builds_raced_code(R"(. "$FLAGS/env.sh"; ./build.sh)", "g++ -O2 pgo"));
}

TEST_F(slow_exporting, clang_builds_a_c_project_from_the_preset_and_finds_its_profile) {
  if (!find_program("clang++")) GTEST_SKIP() << "there is no clang++";
  write_program("compilers = ['clang++']\nflags = ['-O3 -Werror']\npgo = true");
  const std::string winner = "clang++ -O3 -Werror pgo";
  ASSERT_NO_FATAL_FAILURE(race_and_export(winner));
  EXPECT_NE(user.build(winner).code_hash, user.build("clang++ -O3 -Werror").code_hash);
  for (const char* line : {through_shell, through_cmake})
    EXPECT_TRUE(builds_raced_code(line, winner)) << line;
  by_hand(R"(sh "$FLAGS/train.sh" make ./app)");
  EXPECT_TRUE(builds_raced_code(through_make, winner));

  user.write("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.19)\nproject(app C)\nadd_executable(app main.c "
             "lib/part.c)\n");
  user.write("CMakeUserPresets.json", choose(winner, {"--emit", "cmake-preset"}).out);
  EXPECT_TRUE(builds_raced_code(
      "cmake --preset flagrace; cmake --build --preset flagrace; cp build/flagrace/app .", winner));
}

TEST_F(slow_exporting, meson_builds_what_was_raced) {
  if (!find_program("meson")) GTEST_SKIP() << "there is no meson";
  write_program("flags = ['-O3']\npgo = true",
                "meson setup b --buildtype=plain && ninja -C b && mv b/app . && rm -r b");
  ASSERT_NO_FATAL_FAILURE(race_and_export("g++ -O3 pgo"));
  // Meson before 1.3 cannot follow a move.
  ASSERT_TRUE(exits_with(0, choose("g++ -O3 pgo", {"--export", moved})));
  EXPECT_TRUE(builds_raced_code(
      R"(meson setup b --buildtype=plain --native-file "$FLAGS/meson.ini"; ninja -C b; cp b/app .)",
      "g++ -O3 pgo"));
}

TEST_F(exporting, a_lane_kernel_gets_its_backend_in_an_application_of_its_own) {
  fs::copy(source_path("examples/kernel/helix.hpp"), user.folder);
  user.write("matrix.toml",
             "backends = ['vc']\nflags = ['-O1']\n[source]\nfiles = ['helix.hpp']\n");
  user.write("app.cpp", R"(#include <cstdio>
#include <flagrace/lanes.hpp>
using namespace flagrace::lanes;
int main(int count, char**) { std::printf("%s %.2f", backend_name, reduce_max(sincos(floats(1.0F * count)).sin)); })");
  user.write(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.19)\nproject(app CXX)\nadd_executable(app app.cpp)\n");
  user.cache = build_path("tests/cache/flagrace");
  ASSERT_NO_FATAL_FAILURE(race_and_export("vc g++ -O1"));
  fs::rename(moved, user.scratch / "with a blank");
  moved = user.scratch / "with a blank";
  EXPECT_EQ(by_hand(R"(. "$FLAGS/env.sh"; make -s app; ./app)"), "vc 0.84");
  EXPECT_TRUE(by_hand(std::string(through_cmake) + "; ./app").ends_with("vc 0.84"));

  const outcome flags = choose("vc*", {"--emit", "flags"});
  EXPECT_TRUE(has(flags.out, "-std=c++20 -DFLAGRACE_BACKEND=vc"));
  EXPECT_TRUE(has(flags.err, "not included: the libraries /"));
}

TEST_F(exporting, a_dollar_or_a_quote_in_a_flag_stays_text_in_every_format) {
  user.write("main.c",
             "#include <stdio.h>\n#define Q(x) #x\n#define TEXT(x) Q(x)\nint main(void) { "
             "puts(TEXT(T) U); }");
  user.write("Makefile", "app:\n\t$(CC) $(CFLAGS) main.c -o app\n");
  user.write("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.19)\nproject(app C)\nadd_executable(app main.c)\n");
  user.write("matrix.toml", R"(flags = ["-DT=$HOME '-DU=\" a #b; \\\\c\"'"]
[command]
build = 'eval "$CC $CFLAGS main.c -o app"'
run = './app'
[[backend]]
name = 'own'
env.NOTE = "it's $5 #1")");
  ASSERT_NO_FATAL_FAILURE(race_and_export("own*"));
  user.write("CMakeUserPresets.json", choose("own*", {"--emit", "cmake-preset"}).out);
  for (const std::string line :
       {through_shell, through_make, through_cmake,
        R"(. "$FLAGS/env.sh"; $CC $CFLAGS main.c -o app)",
        R"(cmake --toolchain "$FLAGS/flagrace.cmake" -B b; make -C b; cp b/app .)",
        "cmake --preset flagrace -GNinja; ninja -C build/flagrace; cp build/flagrace/app .",
        "cmake --preset flagrace; make -C build/flagrace; cp build/flagrace/app ."}) {
    EXPECT_EQ(by_hand("{ " + line + "; } >&2; ./app"), "$HOME a #b; \\c\n") << line;
  }
  for (const char* shell : {"sh", "bash", "zsh"}) {
    if (!find_program(shell)) continue;
    const std::string seen =
        by_hand(R"(cd "$FLAGS/.."; (. moved/env.sh; echo "$NOTE $CFLAGS"))", shell);
    EXPECT_TRUE(seen.starts_with("it's $5 #1 @" + moved.string() + "/flags/")) << shell << seen;
  }
}

TEST_F(exporting, the_proof_tells_a_faulty_export_from_changed_sources) {
  write_program("flags = ['-O2']");
  ASSERT_NO_FATAL_FAILURE(race_and_export("g++ -O2"));
  const results::measurements run = results::load_run(user.out);
  const results::choice made = results::choose(results::summarize(run)).overall.value();
  progress quiet(verbosity::quiet);
  write_file(moved / "env.sh", read_file(moved / "env.sh") + "CFLAGS=-O0\n");
  const tools::proof faulty = tools::prove_export(made, run, moved, quiet);
  EXPECT_TRUE(faulty.has_failed);
  EXPECT_TRUE(has(faulty.text, "differ in size: main, part"));

  user.write("lib/part.c", "int part(int x) { return x; }");
  const outcome stale = choose("g++ -O2", {"--export", moved});
  EXPECT_TRUE(exits_with(0, stale));
  EXPECT_TRUE(
      has(stale.out, "Not proved: the code differs from the raced code without the export too"));
  EXPECT_TRUE(has(read_file(moved / "README.md"), "Not proved"));
  EXPECT_TRUE(exits_with(2, choose("g++ -O2", {"--export", user.folder})));
  EXPECT_FALSE(fs::exists(user.folder / "env.sh"));
}

TEST_F(slow_exporting, a_cmake_project_and_a_source_are_proved_with_their_profiles) {
  fs::copy(source_path("examples/cmake"), user.folder);
  ASSERT_NO_FATAL_FAILURE({
    user.write("matrix.toml", "pgo = true\n" + read_file(user.folder / "matrix.toml"));
    race_and_export("*pgo", {"--flags", "-O2", "--backend", "lanes", "--filter", "fit/64"});
  });
  const std::string log =
      by_hand(R"(cmake -C "$FLAGS/flagrace.cmake" -B b -GNinja; ninja -vC b fit)");
  for (const char* part : {"-DFIT_IN_LANES", "-DNDEBUG", "-fprofile-use="})
    EXPECT_TRUE(has(log, part));

  fs::remove_all(moved);
  user.write("matrix.toml",
             "flags = ['-O2']\npgo = true\n[source]\nfiles = ['fit_bench.cpp', 'fit.cpp']\ndefines "
             "= ['FIT_IN_LANES']\n");
  ASSERT_NO_FATAL_FAILURE(race_and_export("*pgo", {"--filter", "fit/64"}));
  EXPECT_TRUE(fs::exists(moved / "profile/gcc/fit.cpp.gcda"));
}

TEST_F(exporting, limits_are_judged_on_the_lines_that_were_compiled) {
  write_program("flags = ['-O2']",
                "$CC $CFLAGS -c main.c; $CC $CFLAGS $MORE -c lib/part.c; $CC main.o part.o -o app");
  user.write("matrix.toml", read_file(user.folder / "matrix.toml") + R"(
[[backend]]
name = 'plain'
[[backend]]
name = 'native'
env.MORE = '-march=native'
[[backend]]
name = 'fast'
env.MORE = '-ffast-math'
[[backend]]
name = 'zen'
env.MORE = '-march=znver2'
[[backend]]
name = 'v3'
env.MORE = '-march=x86-64-v3')");
  if (!contains(cpu_features(), "avx2")) GTEST_SKIP() << "this CPU lacks AVX2";
  ASSERT_TRUE(exits_with(0, user.run()));
  const auto refusal_of = [&](const char* variant, const strings& limit) {
    const outcome chosen = choose(variant, limit);
    return chosen.status == 0 ? "none" : chosen.err;
  };
  EXPECT_EQ(refusal_of("plain*", {"--max-isa", "x86-64", "--strict-fp"}), "none");
  EXPECT_TRUE(
      has(refusal_of("native*", {"--max-isa", "x86-64-v1"}), "the project adds -march=native"));
  EXPECT_TRUE(has(refusal_of("fast*", {"--strict-fp"}), "the project adds -ffast-math"));
  EXPECT_TRUE(has(refusal_of("zen*", {"--max-isa", "x86-64-v3"}), "which no level has"));
  EXPECT_EQ(refusal_of("v3*", {"--max-isa", "x86-64-v3"}), "none");
  EXPECT_TRUE(has(refusal_of("v3*", {"--max-isa", "x86-64-v2"}), "needs x86-64-v3"));
}

}  // namespace
}  // namespace flagrace::testing
