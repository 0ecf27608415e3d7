// Checks that must not pass by accident, and workloads that share a build.

#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

/// The one variant of a command with these keys.
results::row checked_row(const std::string& run, const std::string& keys = "check_stdout = true") {
  project user;
  user.write("matrix.toml", "flags = ['']\n[command]\nrun = '''" + run + " '''\n" + keys);
  user.run();
  return user.row("g++");
}

TEST(pipes, a_crash_anywhere_in_one_fails_the_run) {
  for (const char* line :
       {"sh -c 'echo 1; kill -ILL $$' | md5sum", "sh -c 'kill -ILL $$' | cat | wc -c; echo 1",
        "sh -c 'kill -ILL $$' | head -1 && echo 1"}) {
    EXPECT_TRUE(has(checked_row(line).reason, "SIGILL")) << line;
  }
  EXPECT_EQ(checked_row("./missing | md5sum").outcome, status::failed);
  EXPECT_EQ(checked_row("echo 1 | cat && false").outcome, status::failed);
}

TEST(pipes, one_that_is_cut_short_on_purpose_works_as_in_sh) {
  for (const char* line : {"seq 1000000 | head -1", "yes 1 | grep -q 1 && echo 2",
                           "echo \"1|$#\" {a,b} | grep -F '1|0 {a,b}'"}) {
    EXPECT_TRUE(checked_row(line).checked) << line;
  }
}

TEST(pipes, an_error_within_one_is_no_passed_check) {
  const results::row lenient = checked_row("(echo 1; exit 3) | md5sum");
  EXPECT_EQ(lenient.outcome, status::ok);
  EXPECT_FALSE(lenient.checked);
  EXPECT_TRUE(has(lenient.reason, "exits with status 3"));
  EXPECT_EQ(checked_row("true", "check_command = 'false | tee'").outcome, status::wrong);
  EXPECT_EQ(checked_row("true", "check_output = '(echo 1; false) | cat'").outcome, status::failed);
}

TEST(output_check, nothing_an_error_or_mere_timings_check_nothing) {
  const text_map cases = {{"true | md5sum", "nothing to compare"},
                          {"echo 'Usage: app FILE'", "looks like an error"},
                          {"echo 'app: cannot open in.dat'; echo 0 events", "looks like an error"},
                          {"echo 0 events; echo 'Error: no map' >&2", "looks like an error"},
                          {"echo Done; echo took 3 ms", "no figure to compare"},
                          {"echo Done; echo 3 ms", "no figure to compare"},
                          {"echo mass = -nan", "NaN"},
                          {"echo 40 events; echo mass $$", "changes from run to run"}};
  for (const auto& [line, reason] : cases) {
    const results::row row = checked_row(line, "check_stdout = true\nignore_varying = true");
    EXPECT_EQ(row.outcome, status::ok) << line;
    EXPECT_FALSE(row.checked) << line;
    EXPECT_TRUE(has(row.reason, reason));
  }
  EXPECT_TRUE(checked_row("echo 'error: 1.5e-9'; echo 'max error = 2e-9'").checked);
}

/// The row of a rival whose line holds 2.5 at `$X`, where the baseline's holds 1.5.
results::row rival_row(const std::string& line) {
  project user;
  user.write("matrix.toml", R"(flags = ['-DX=1.5', '-DX=2.5']
[command]
check_stdout = true
ignore_varying = true
run = 'X=${CFLAGS#*=}; echo 40 steps; echo ")" +
                                line + "\"'");
  user.run();
  return user.row("g++ -DX=2.5");
}

TEST(output_check, a_result_is_compared_though_it_has_a_unit_of_time_or_stands_beside_a_timing) {
  for (const char* line : {"velocity = $X m/s", "decay time = $X ns", "t = 10 s  E = $X",
                           "rate = $X events/s", "E = $X, took $$ us", "elapsed 3 s, E = $X"}) {
    EXPECT_EQ(rival_row(line).outcome, status::wrong) << line;
  }
  EXPECT_TRUE(has(rival_row("fit: $X s").reason, "if that is a timing, name it in ignore_lines"));
}

TEST(output_check, a_clock_that_is_named_or_varies_is_not_compared) {
  for (const char* line : {"Elapsed time = $X (s)", "done in $X s", "${X}MB/s", "Time: $X",
                           "fit: $X s, $$ events/s", "Grind time = $X ($$ overall)"}) {
    const results::row row = rival_row(line);
    EXPECT_EQ(row.outcome, status::ok) << line;
    EXPECT_TRUE(row.checked) << line;
  }
}

TEST(output_check, a_baseline_with_unsafe_maths_is_not_the_reference) {
  project user;
  user.write("matrix.toml",
             "flags = ['-Ofast', '-O2']\n[command]\nrun = 'echo $CFLAGS'\ncheck_stdout = true");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(user.row("g++ -Ofast").outcome, status::wrong);
  EXPECT_EQ(user.row("g++ -O2").outcome, status::ok);
}

TEST(settings, a_list_is_written_as_in_the_file) {
  project user;
  user.write("main.c",
             "int main(int count, char** words) { return count != 3 || words[2][1] != ' '; }");
  user.write("matrix.toml", "flags = ['']\n[source]\nfiles = ['main.c']");
  EXPECT_TRUE(exits_with(0, user.flagrace("check", {"--set", R"(run_args=["a", 'b c'])"})));
  EXPECT_TRUE(exits_with(1, user.flagrace("check", {"--set", "run_args=[a] b"})));
  EXPECT_TRUE(has(user.flagrace("check", {"in.dat"}).err, "run_args"));
}

TEST(output_check, a_long_output_is_compared_whole_and_a_timed_run_keeps_only_its_timers) {
  project user;
  user.write("matrix.toml", R"(flags = ['-O1', '-O2']
[command]
check_stdout = true
run = """seq 200000; echo Average Real Time for Fit: 10 microseconds; seq 200000; echo $CFLAGS
seq 200000; echo Average Real Time for Fit: 30 microseconds"""
)");
  ASSERT_TRUE(exits_with(0, user.run({"--timer", "Fit"})));
  EXPECT_DOUBLE_EQ(user.row("g++ -O1").real_ns.value().mean, 20'000);
  EXPECT_EQ(user.row("g++ -O2").outcome, status::wrong);
  // That is beyond what can be stored.
  EXPECT_TRUE(checked_row("head -c 70M /dev/zero", "check_output = 'echo 1'").checked);
}

TEST(output_check, bytes_that_are_no_text_must_be_equal) {
  project user;
  user.write("matrix.toml", R"(flags = ['-DX=1.0000001', '-DX=1.0000002']
[command]
run = 'printf "\\0 %s" "$CFLAGS"'
check_stdout = true)");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_TRUE(has(user.row("g++ -DX=1.0000002").reason, "other bytes, from byte 14"));
}

TEST(check_command, is_built_with_the_variants_backend_and_our_headers) {
  project user;
  user.write("main.cpp", "int main() {}");
  user.write("test.cpp",
             "#include <flagrace/lanes.hpp>\nint main() { return flagrace::lanes::width != 1; }");
  user.write("matrix.toml", R"(backends = ['scalar', 'stdsimd']
flags = ['-O0']
[source]
files = ['main.cpp']
check_command = '$CXX $CXXFLAGS test.cpp -o "$BUILD_DIR/t" $LDLIBS && "$BUILD_DIR/t"')");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_TRUE(user.row("scalar g++ -O0").checked);
  EXPECT_EQ(user.row("stdsimd g++ -O0").outcome, status::wrong);
}

TEST(command_workloads, each_has_its_own_check_and_a_printed_rate_decides) {
  project user;
  user.write("matrix.toml", R"(flags = ['-O1', '-O2']
[command]
[[command.workload]]
name = 'pack'
run = 'echo "${CFLAGS#-O}00 MB/s in, 50 MB/s out"'
check_output = 'echo 7'
[[command.workload]]
name = 'unpack'
run = 'echo "1 MB/s in, $((100 / ${CFLAGS#-O})) MB/s out"'
timer = 'out'
[[command.workload]]
name = 'silent'
run = 'true'
check_output = 'echo $CFLAGS'
[[command.timer]]
name = 'in'
regex = '([0-9.]+) MB/s in'
unit = 'MB/s'
[[command.timer]]
name = 'out'
regex = '([0-9.]+) MB/s out'
unit = 'MB/s')");
  const outcome result = user.run();
  ASSERT_TRUE(exits_with(0, result));
  const results::row packing = user.row("g++ -O2", "pack");
  EXPECT_TRUE(packing.checked);
  EXPECT_EQ(packing.timer, "in");
  EXPECT_NEAR(packing.rate.value().mean, 200, 1e-9);
  EXPECT_NEAR(packing.speedup.value().value, 2, 1e-9);
  EXPECT_NEAR(user.row("g++ -O2", "unpack").speedup.value().value, 0.5, 1e-9);
  EXPECT_EQ(user.row("g++ -O1", "silent").timer, "total");
  EXPECT_EQ(user.row("g++ -O2", "silent").outcome, status::wrong);
  EXPECT_TRUE(has(result.out, "in, MB/s, higher is better"));
  EXPECT_EQ(run_flagrace({"collate", user.out}).out, result.out);
  EXPECT_TRUE(has(user.flagrace("check", {"--workload", "pack"}).out, "\n2 ok."));
}

TEST(command_workloads, a_slip_is_refused_with_its_place) {
  const text_map cases = {
      {"run = 'a'\n[[command.workload]]\nrun = 'b'", "matrix.toml:2: [command] has both"},
      {"[[command.workload]]\nrun = 'a'\n[[command.workload]]\nrun = 'a'",
       "matrix.toml:4: two workloads"},
      {"[[command.workload]]\nrun = 'a'\ntimer = 'totl'", "matrix.toml:4: there is no timer"},
      {"[[command.workload]]\nrun = 'a'\ncheck_stdout = true", "under [command]"},
      {"run = 'a'\nharness = 'catch'", "catch2"}};
  for (const auto& [keys, message] : cases) {
    project user;
    user.write("matrix.toml", "[command]\n" + keys);
    const outcome result = user.run();
    EXPECT_TRUE(exits_with(2, result));
    EXPECT_TRUE(has(result.err, message));
  }
}

}  // namespace
}  // namespace flagrace::testing
