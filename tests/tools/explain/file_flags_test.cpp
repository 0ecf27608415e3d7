// [[file_flags]], with each kind of code and in each file of an export.

#include <fmt/core.h>

#include "tests/tools/explain/explaining.hpp"

namespace flagrace::testing {
namespace {

constexpr const char* flagged_output = "0 a \"$b\" 0\n";

class file_flags : public ::testing::Test {
 protected:
  void SetUp() override {
    user.write("main.c", R"(#include <stdio.h>
const char *part(void), *other_part(void);
int main(void) { printf("%s %s %s\n", MARK, part(), other_part()); })");
    user.write("lib/part+1.c", "const char *part(void) { return MARK; }");
    user.write("sublib/part+2.c", "const char *other_part(void) { return MARK; }");
    user.write("Makefile",
               "app:\n\tcd lib && $(CC) $(CFLAGS) -c ./part+1.c\n"
               "\t$(CC) $(CFLAGS) main.c sublib/part+2.c lib/part+1.o -o app\n");
    user.write("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.19)\nproject(app C)\nadd_subdirectory(lib)\n"
               "add_executable(app main.c sublib/part+2.c)\ntarget_link_libraries(app part)\n");
    user.write("lib/CMakeLists.txt", "add_library(part part+1.c)\n");
    user.write(
        "meson.build",
        "project('app', 'c')\nexecutable('app', 'main.c', 'lib/part+1.c', 'sublib/part+2.c')\n");
  }

  void write_matrix(const std::string& code, const std::string& match = "./lib/part+*.c") const {
    user.write("matrix.toml", fmt::format(R"toml(flags = """-O2 '-DMARK="0"'"""
{}
[[file_flags]]
match = '{}'
flags = '''-O1 -UMARK '-DMARK="a \"$b\""' '''
)toml",
                                          code, match));
  }

  std::string checked_output() const {
    const fs::path dump = user.scratch / "dump";
    fs::remove_all(dump);
    EXPECT_TRUE(exits_with(0, user.flagrace("check", {"--dump", dump})));
    return user.call({"find", dump, "-name", "stdout.txt", "-exec", "cat", "{}", "+"});
  }

  project user;
  const strings kinds = {
      "[source]\nfiles = ['main.c', 'lib/part+1.c', 'sublib/part+2.c']",
      "[command]\nbuild = 'make'\nrun = './app'",
      "[command]\nbuild = 'eval \"$CC $CFLAGS\" -x c main.c */*.c -o app'\nrun = './app'",
      "[cmake]\ntarget = 'app'"};
};
using slow_file_flags = file_flags;

TEST_F(file_flags, reach_the_files_that_match_and_no_others_with_every_kind_of_code) {
  for (const std::string& kind : kinds) {
    write_matrix(kind);
    EXPECT_EQ(checked_output(), flagged_output) << kind;
  }
}

TEST_F(file_flags, reach_a_check_that_compiles_for_itself) {
  write_matrix(kinds[0] +
               "\ncheck_command = 'eval \"$CC $CFLAGS\" main.c */*.c -o \"$BUILD_DIR/t\" && "
               "\"$BUILD_DIR/t\" | grep \"^0 a\"'");
  EXPECT_EQ(checked_output(), flagged_output);
}

TEST_F(file_flags, that_match_no_compiled_file_are_refused_with_their_place) {
  for (const std::string& kind : {kinds[0], kinds[1]}) {
    write_matrix(kind, "lib/part.h");
    const outcome result = user.flagrace("check");
    EXPECT_TRUE(exits_with(2, result));
    EXPECT_TRUE(has(result.err, "matrix.toml:"));
    EXPECT_TRUE(has(result.err, "a header gets the flags of the files that include it"));
  }
}

TEST_F(slow_file_flags, are_proved_in_an_export_of_every_kind_and_carried_by_each_of_its_files) {
  const fs::path exported = user.scratch / "export";
  for (const std::string& kind : kinds) {
    write_matrix(kind);
    ASSERT_TRUE(exits_with(0, user.run()));
    const outcome result = run_flagrace({"choose", user.out, "--export", exported}, user.folder);
    EXPECT_TRUE(has(result.out, "Proved")) << kind << result.err;
  }
  EXPECT_TRUE(has(run_flagrace({"choose", user.out, "--emit", "flags"}).err, "for lib/part+*.c"));
  fs::rename(exported, user.scratch / "moved");
  strings lines = {". ../moved/env.sh && make -B >&2 && ./app",
                   "make -B -f Makefile -f ../moved/flagrace.mk >&2 && ./app",
                   "cmake -C ../moved/flagrace.cmake -B b >&2 && cmake --build b >&2 && b/app"};
  if (find_program("meson")) {
    fs::create_directory_symlink("moved", exported);
    lines.emplace_back(
        "meson setup m --native-file ../moved/meson.ini >&2 && ninja -C m >&2 && m/app");
  }
  for (const std::string& line : lines)
    EXPECT_EQ(user.call({"bash", "-c", line}), flagged_output) << line;
}

using slow_safe_search = explaining;

TEST_F(slow_safe_search, keeps_unsafe_maths_from_the_one_file_that_it_breaks) {
  write_kahan_program();
  user.write("sum.cpp", R"(#include <cstdio>
#ifdef __ASSOCIATIVE_MATH__
static int done = std::puts("took 1 ms");
#else
static int done = std::puts("took 2 ms");
#endif)");
  user.write("matrix.toml",
             R"(compilers = "g++"
[source]
files = ["main.cpp", "src/total.cpp", "sum.cpp"]
timer = [{name = "sum", regex = 'took (\d+) ms', unit = "ms"}]
)");
  user.out = user.scratch / "found";
  const outcome result = user.flagrace(
      "search", {"--unsafe-math", "--timer", "sum", "--budget", "60s", "--out", user.out});
  ASSERT_TRUE(exits_with(0, result));
  const results::run_info run = results::read_run_info(user.out);
  EXPECT_TRUE(has(run.search.value().variant, "but -fno-associative-math in src/total.cpp"));
  EXPECT_EQ(user.row(run.search.value().variant).outcome, results::status::ok);
  EXPECT_TRUE(run.variants.at(0).file_flags.empty());
}

}  // namespace
}  // namespace flagrace::testing
