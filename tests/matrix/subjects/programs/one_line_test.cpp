// Races that need no matrix file.

#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

/// Prints a result that FAULT spoils, and a timing that changes with every run.
constexpr const char* root_program = R"(
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef FAULT
#define FAULT 0
#endif
int main(int argc, char** argv) {
  int* class = malloc(sizeof *class);
  *class = argc > 1 ? atoi(argv[1]) : 8;
  printf("root %.6f\ntook %d ms\n", cbrt(*class) + FAULT, getpid());
})";

class one_line : public ::testing::Test {
 protected:
  one_line() { user.write("main.c", root_program); }

  outcome race(strings arguments) {
    user.out = user.scratch / std::to_string(++runs);
    arguments.insert(arguments.begin(), "run");
    append(arguments, {"--cache", user.cache, "--out", user.out, "--budget", "0.1s"});
    return run_flagrace(arguments, user.folder);
  }

  project user;
  int runs = 0;
};

TEST_F(one_line, a_c_program_is_linked_as_c_and_checked_by_all_but_its_timings) {
  const outcome result =
      race({"main.c", "--flags", "-O2", "--flags", "-O3", "--flags", "-O2 -DFAULT=1"});
  ASSERT_TRUE(exits_with(0, result));
  EXPECT_TRUE(user.row("g++ -O3", "main").checked);
  EXPECT_TRUE(user.row("g++ -O3").speedup.has_value());
  EXPECT_EQ(user.row("g++ -O2 -DFAULT=1").outcome, status::wrong);
  EXPECT_TRUE(has(user.row("g++ -O2 -DFAULT=1").reason,
                  R"(prints "root 3.000000" in place of "root 2.000000")"));
  EXPECT_TRUE(has(result.out, "1 of its 2 lines"));
  EXPECT_TRUE(has(user.build("g++ -O2").compile_lines.back(), "gcc main.o -O2 -lm"));

  ASSERT_TRUE(exits_with(0, race({user.out / "matrix.toml"})));
  EXPECT_EQ(user.row("g++ -O2 -DFAULT=1").outcome, status::wrong);
}

TEST_F(one_line, the_export_of_a_c_program_with_a_profile_is_proved) {
  user.write("matrix.toml",
             "flags = ['-O2']\npgo = true\nexclude = ['g++ -O2']\n[source]\nfiles = ['main.c']");
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  const outcome chosen = run_flagrace({"choose", user.out, "--export", user.scratch / "flags"});
  EXPECT_TRUE(has(chosen.out + chosen.err, "Proved"));
}

TEST_F(one_line, a_project_is_left_as_it_was_and_each_run_line_is_a_workload) {
  user.write("Makefile", "LDLIBS = -lm\nmain: main.c\n");
  const std::string untouched = user.listing();
  ASSERT_TRUE(exits_with(
      0, race({"--build", "make", "--run", "./main 27", "--run", "./main 64", "--strict"})));
  EXPECT_EQ(user.listing(), untouched);
  EXPECT_TRUE(user.row("g++ -O3", "./main 27").checked);
  EXPECT_TRUE(user.row("g++ -O3", "./main 64").checked);

  const fs::path saved = user.out / "matrix.toml";
  EXPECT_TRUE(has(read_file(saved), "-O3 -march=native"));
  const outcome again = run_flagrace({"check", saved, "--cache", user.cache}, user.scratch.path());
  EXPECT_TRUE(has(again.out, "6 ok."));
  EXPECT_TRUE(exits_with(0, run_flagrace({"run", "--resume", "--out", user.out})));
  EXPECT_EQ(tables_of(user.out).rankings.size(), 2U);
}

TEST_F(one_line, flags_get_past_a_makefiles_own_and_the_export_builds_the_same) {
  user.write("main.c", std::string("#ifndef NEEDED\n#error\n#endif") + root_program);
  user.write("Makefile",
             "CC = gcc\nOPT := -O1\nCFLAGS = -DNEEDED\nmain: main.o\n\t$(CC) main.o -o main -lm\n"
             "main.o: main.c\n\t$(CC) $(CFLAGS) $(OPT) -c main.c\n");
  const outcome result = race(
      {"--build", "make -j2", "--run", "./main", "--flags", "-O0", "--flags", "-Os", "--strict"});
  ASSERT_TRUE(exits_with(0, result));
  EXPECT_TRUE(has(result.err, R"(--eval="%: private OPT += $CFLAGS" -j2)"));
  EXPECT_NE(user.build("g++ -O0").code_hash, user.build("g++ -Os").code_hash);
  EXPECT_TRUE(has(join(user.build("g++ -Os").compile_lines, "\n"), "-DNEEDED -Os -O1 -Os -c"));
  const outcome chosen = run_flagrace({"choose", user.out, "--export", user.scratch / "flags"});
  EXPECT_TRUE(has(chosen.out + chosen.err, "Proved"));
}

TEST_F(one_line, a_rule_that_no_variable_reaches_is_named) {
  user.write("Makefile", "main: main.c\n\tgcc -O2 main.c -o main -lm\n");
  ASSERT_TRUE(exits_with(0, race({"--build", "make", "--run", "./main"})));
  EXPECT_TRUE(has(user.row("g++ -O3").reason, "main.c is compiled with -O2, which overrides -O3"));
  EXPECT_TRUE(has(user.row("g++ -O3").reason, "let it end with $(CFLAGS)"));
}

TEST_F(one_line, a_failure_shows_its_cause_and_what_to_try) {
  const std::string far = std::string(200, 'a') + '/' + std::string(200, 'b') + ".h";
  user.write("lacks.c", "#include <" + far + ">");
  const std::pair<strings, strings> cases[] = {
      {{"lacks.c"}, {far + ": No such file", "try: install the package that has this header"}},
      {{"--build", "make", "--run", "./main"},
       {"no makefile found", "try: run its configure step"}},
      {{"--build", "$CC $CFLAGS main.c -o main", "--run", "./main"},
       {"undefined reference to `cbrt'", "try: add the file"}},
      {{"--build", "$CC $CFLAGS main.c -o main -lm -Wl,--version-script=main.c", "--run", "./main"},
       {"syntax error in VERSION script"}},
      {{"--build", "true", "--run", "./mian"}, {"./mian: not found", "try: check the path"}},
      {{"--run", "echo 'Error: no field map'; echo bye; exit 255"},
       {"status 255: Error: no field map"}}};
  for (auto [arguments, parts] : cases) {
    append(arguments, {"--flags", "-O2"});
    EXPECT_TRUE(exits_with(1, race(arguments)));
    for (const std::string& part : parts) EXPECT_TRUE(has(user.row("g++ -O2").reason, part));
  }
}

TEST_F(one_line, a_link_without_the_flags_of_its_bitcode_is_named) {
  if (!find_program("clang++")) GTEST_SKIP() << "needs clang++";
  EXPECT_TRUE(
      exits_with(1, race({"--build", "$CC $CFLAGS -c main.c; $CC main.o -o main -lm", "--run",
                          "./main", "--compiler", "clang++", "--flags", "-O2 -flto"})));
  EXPECT_TRUE(has(user.row("clang++ -O2 -flto").reason, "link with $CFLAGS too"));
}

TEST_F(one_line, half_a_request_is_refused) {
  EXPECT_TRUE(has(race({"--build", "make"}).err, "add --run"));
  EXPECT_TRUE(has(race({"--run", "./main", "in.dat"}).err, "put each line in quotes"));
  EXPECT_TRUE(exits_with(2, run_flagrace({"check"})));
}

TEST_F(one_line, a_cmake_target_without_benchmarks_is_raced_whole_with_its_flags_as_written) {
  user.write("CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_executable(main "
             "main.c)\ntarget_link_libraries(main m)");
  user.write("matrix.toml",
             "flags = ['-O2', '-DFAULT=1']\ncommon_flags = "
             "'-Wl,-rpath,$ORIGIN/lib'\n[cmake]\ntarget = 'main'\nrun_args = ['27']");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_TRUE(user.row("g++ -O2", "main").checked);
  EXPECT_TRUE(has(user.row("g++ -DFAULT=1").reason, "root 4.000000"));
  const std::string built =
      split(user.call({"find", user.cache, "-type", "f", "-name", "main"}), "\n").at(0);
  EXPECT_TRUE(has(user.call({"readelf", "-d", built}), "[$ORIGIN/lib"));
}

}  // namespace
}  // namespace flagrace::testing
