#include "matrix/subjects/project/build_slot.hpp"
#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::status;

/// Prints a timer of 1 us if it was optimised for size, and otherwise of 2.
constexpr const char* telling_program = R"(
extern "C" int puts(const char*);
int main() {
#ifdef __OPTIMIZE_SIZE__
  puts("Average Real Time for Fit: 1 microseconds");
#else
  puts("Average Real Time for Fit: 2 microseconds");
#endif
})";

constexpr const char* build_and_run = R"(
[command]
build = '$CXX $CXXFLAGS main.cpp -o "$BUILD_DIR/app"'
run = '"$BUILD_DIR/app"'
)";

results::row timer_row(const project& user, const std::string& timer, const std::string& variant) {
  const results::summary tables = tables_of(user.out);
  const results::row* found = tables.find(tables.rankings.at(0), timer, variant);
  if (found == nullptr) throw std::runtime_error("no timer " + timer);
  return *found;
}

double mean_of(const std::optional<results::spread>& values) { return values ? values->mean : -1; }

void expect_variants_apart(const project& user) {
  EXPECT_DOUBLE_EQ(mean_of(timer_row(user, "Fit", "g++ -O2").real_ns), 2000);
  EXPECT_DOUBLE_EQ(mean_of(timer_row(user, "Fit", "g++ -Os").real_ns), 1000);
}

/// One [[backend]] for each of the shell lines, which the run line evaluates.
void write_scripts(const project& user, const text_map& lines, const std::string& keys) {
  std::string matrix = "flags = ['']\n";
  for (const auto& line : lines) {
    matrix += "[[backend]]\nname = '" + line.first + "'\nenv.LINE = '''" + line.second + "'''\n";
  }
  user.write("matrix.toml", matrix + "[command]\nrun = 'eval \"$LINE\"'\n" + keys);
}

TEST(command, the_example_is_checked_and_raced_from_an_awkward_folder) {
  project user("it's a \"$HOME\" project");
  user.cache = user.scratch / "a \"cache\" $that's odd";
  fs::copy(source_path("examples/command"), user.folder);
  const std::string untouched = user.listing();
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  EXPECT_EQ(user.listing(), untouched);
  EXPECT_TRUE(user.row("g++ -O3 -march=native", "pendulums").checked);
  EXPECT_GT(mean_of(timer_row(user, "Step", "g++ -O2").real_ns), 0);
  EXPECT_TRUE(has(user.build("g++ -O2").compile_lines.at(0), "g++ -O2 main.cpp"));
  EXPECT_GT(user.build("g++ -O2").code_bytes, 0U);
  EXPECT_TRUE(has(user.flagrace("build").err, "nothing to compile"));
}

TEST(command, each_way_of_going_wrong_costs_that_variant_alone) {
  project user;
  write_scripts(user,
                {{"a-base", "echo mass 1.1156 of 40"},
                 {"close", "echo mass 1.115601 of 40"},
                 {"far", "echo mass 1.1166 of 40"},
                 {"exits", "echo no input >&2; exit 3"},
                 {"gives-up", "echo no field map >&2; exit 255"},
                 {"crashes", "kill -SEGV $$"},
                 {"hangs", "sleep 100"}},
                "check_stdout = true");
  ASSERT_TRUE(exits_with(0, user.run({"--timeout", "2s"})));
  EXPECT_EQ(user.row("close g++").outcome, status::ok);
  EXPECT_TRUE(user.row("close g++").checked);
  EXPECT_EQ(user.row("far g++").outcome, status::wrong);
  EXPECT_TRUE(has(user.row("far g++").reason, "1.1166"));
  EXPECT_EQ(user.row("exits g++").outcome, status::failed);
  EXPECT_TRUE(has(user.row("exits g++").reason, "status 3: no input"));
  EXPECT_TRUE(has(user.row("gives-up g++").reason, "status 255: no field map"));
  EXPECT_TRUE(has(user.row("crashes g++").reason, "SIGSEGV"));
  EXPECT_TRUE(has(user.row("hangs g++").reason, "timed out"));
}

TEST(command, printed_times_become_timers_and_are_not_compared) {
  project user;
  const std::string common =
      "echo sum 7; echo pid $$; echo Average CP Time for Fit: 3 microseconds;";
  write_scripts(user,
                {{"a", common + "echo Average Real Time for Fit: 4 microseconds; echo io 2 ms"},
                 {"b", common + "echo Average Real Time for Fit: 8 microseconds; echo io 1 s >&2"},
                 {"silent", common}},
                "check_stdout = true\nignore_lines = '^pid'\n"
                "[[command.timer]]\nname = 'input'\nregex = 'io (\\d+)'");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_TRUE(user.row("b g++").checked);
  EXPECT_GT(mean_of(timer_row(user, "total", "b g++").real_ns), 0);
  EXPECT_DOUBLE_EQ(mean_of(timer_row(user, "Fit", "b g++").real_ns), 8000);
  EXPECT_DOUBLE_EQ(mean_of(timer_row(user, "Fit", "b g++").cpu_ns), 3000);
  EXPECT_DOUBLE_EQ(mean_of(timer_row(user, "input", "a g++").real_ns), 2e6);
  EXPECT_DOUBLE_EQ(mean_of(timer_row(user, "input", "b g++").real_ns), 1e9);
  EXPECT_TRUE(has(user.row("silent g++").reason, "matches the timer input"));
}

TEST(command, output_that_is_empty_or_never_the_same_checks_nothing) {
  project user;
  write_scripts(user, {{"a", "true"}}, "check_stdout = true");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_FALSE(user.row("a g++").checked);
  write_scripts(user, {{"a", "echo $$"}}, "check_stdout = true");
  const outcome varying = user.run();
  EXPECT_TRUE(exits_with(2, varying));
  EXPECT_TRUE(has(varying.err, "ignore_lines"));
}

TEST(command, memory_is_that_of_its_children_and_a_parallel_one_has_every_cpu_unless_pinned) {
  project user;
  write_scripts(user,
                {{"big", "dd if=/dev/zero of=/dev/null bs=32M count=1; true"},
                 {"small",
                  "for each in 1 2; do dd if=/dev/zero of=/dev/null count=20000 & done\n"
                  "env -u OMP_NUM_THREADS nproc > ../cpus; wait"}},
                "");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_GT(mean_of(user.row("big g++").memory.working_set_bytes), 32 << 20);
  EXPECT_GT(mean_of(user.row("big g++").cpu_ns), 0);
  EXPECT_LT(mean_of(user.row("small g++").memory.working_set_bytes), 16 << 20);
  EXPECT_EQ(read_file(user.scratch / "cpus"), user.call({"env", "-u", "OMP_NUM_THREADS", "nproc"}));
  ASSERT_TRUE(exits_with(0, user.run({"--set", "pin=true", "--backend", "small"})));
  EXPECT_EQ(read_file(user.scratch / "cpus"), "1\n");
}

TEST(command, a_build_in_the_source_folder_happens_in_a_copy_for_each_variant) {
  project user;
  user.write("main.cpp", telling_program);
  user.write("Makefile", "app: main.o\n\t$(CXX) main.o -o app\n");
  user.call({"make"});
  user.write("matrix.toml", "flags = ['-O2', '-Os']\n[command]\nbuild = 'make'\nrun = './app'");
  const std::string untouched = user.listing();
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(user.listing(), untouched);
  expect_variants_apart(user);

  // Here nothing but the build's behaviour tells, whether or not the user has run make before.
  for (const char* copy : {"cp", "cp -f"}) {
    user.write("matrix.toml", std::string("flags = ['-O2', '-Os']\n[command]\nbuild = 'make && ") +
                                  copy + " app \"$BUILD_DIR\"'\nrun = '\"$BUILD_DIR/app\"'");
    ASSERT_TRUE(exits_with(0, user.run()));
    expect_variants_apart(user);
    fs::remove(user.folder / "main.o");
  }
}

TEST(command, a_makefile_that_drops_the_flags_is_given_them_unless_a_file_is_exempt) {
  project user;
  user.write("main.cpp", telling_program);
  user.write("Makefile", "CXXFLAGS = -O2\nmain: main.cpp\n");
  user.write("matrix.toml", "flags = ['-O2', '-Os']\n[command]\nbuild = 'make'\nrun = './main'");
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  expect_variants_apart(user);
  ASSERT_TRUE(exits_with(0, user.run({"--set", "audit_exempt=other.cpp"})));
  EXPECT_TRUE(
      has(user.row("g++ -Os").reason, "main.cpp is compiled with -O2, which overrides -Os"));
  EXPECT_TRUE(has(user.row("g++ -Os").reason, R"(make --eval="%: private CXXFLAGS += $CXXFLAGS")"));
  ASSERT_TRUE(exits_with(0, user.run({"--strict", "--set", "audit_exempt=*.cpp"})));
  EXPECT_EQ(user.row("g++ -Os").identical_to, "g++ -O2");
}

TEST(command, a_changed_source_outside_the_folder_rebuilds) {
  project user;
  write_file(user.scratch / "inc/code.hpp", "int main() {}");
  user.write("main.cpp", "#include <code.hpp>");
  user.write("matrix.toml", std::string("flags = ['-I../inc']") + build_and_run);
  EXPECT_TRUE(exits_with(0, user.flagrace("check")));
  write_file(user.scratch / "inc/code.hpp", "int main() { return 1; }");
  EXPECT_TRUE(exits_with(1, user.flagrace("check")));
}

TEST(command, pgo_builds_with_a_profile_of_the_run_line) {
  project user;
  fs::copy(source_path("examples/command"), user.folder);
  user.write("matrix.toml", std::string("flags = ['-O2 -flto']\npgo = true") + build_and_run);
  ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
  EXPECT_TRUE(has(user.build("g++ -O2 -flto pgo").compile_lines.at(0), "-fprofile-use="));
  EXPECT_TRUE(has(user.call({"find", user.cache, "-name", "*.gcda"}), "main.gcda"));
  EXPECT_NE(user.build("g++ -O2 -flto pgo").code_hash, user.build("g++ -O2 -flto").code_hash);
}

TEST(build_slot, is_shared_while_current_and_never_rebuilt_under_a_run_that_uses_it) {
  const scratch_folder entry;
  const strings sources = {entry / "main.cpp"};
  const auto slot_for = [&](const char* text) {
    write_file(sources[0], text);
    matrix::content_hasher hasher;
    auto slot = std::make_unique<matrix::build_slot>(entry.path(), sources, hasher);
    if (slot->built()) return slot;
    slot->begin(false);
    write_file(slot->folder() / "app", text);
    slot->finish({.inputs = sources, .inputs_hash = hasher.hash(sources)});
    return slot;
  };
  auto first = slot_for("old");
  const fs::path folder = first->folder();
  EXPECT_EQ(slot_for("old")->folder(), folder);
  EXPECT_NE(slot_for("new")->folder(), folder);
  EXPECT_EQ(read_file(folder / "app"), "old");
  first.reset();
  EXPECT_EQ(slot_for("newer")->folder(), folder);
}

/// A repository whose program prints the time in `cost.hpp`, with 100 us on the branch `base`.
class revisions : public ::testing::Test {
 protected:
  void SetUp() override {
    user.call({"git", "init", "-q"});
    user.write("main.cpp", R"(#include "cost.hpp"
extern "C" int printf(const char*, ...);
int main() { printf("Average Real Time for Fit: %d microseconds\n", cost); })");
    user.write(".gitattributes", "cost.hpp export-ignore\n");
    commit("const int cost = 100;");
    user.call({"git", "branch", "base"});
    race("'base', 'HEAD'");
  }

  void commit(const char* cost) const {
    user.write("cost.hpp", cost);
    user.call({"git", "add", "."});
    user.call(
        split("git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false "
              "commit -q -m change",
              " "));
  }
  void race(const std::string& names) const {
    user.write("matrix.toml", "flags = ['-O2']\nrevisions = [" + names + "]" + build_and_run);
  }
  outcome gate() { return user.run({"--timer", "Fit", "--fail-if-slower", "3%"}); }

  project user{"a \"repository's\" $name"};
};

TEST_F(revisions, a_planted_regression_fails_the_gate_and_an_unchanged_revision_passes) {
  commit("const int cost = 100;  // as before");
  EXPECT_TRUE(exits_with(0, gate()));
  commit("const int cost = 110;");
  EXPECT_TRUE(exits_with(1, gate()));
  EXPECT_DOUBLE_EQ(mean_of(user.row("g++ -O2 @HEAD").real_ns), 110'000);
}

TEST_F(revisions, the_race_goes_on_while_the_gate_is_in_doubt_and_its_reports_say_so) {
  // A run is so long that it is a block by itself. HEAD's print 50 and 200 by turns, against 100,
  // and end sooner, since the gate judges `total` too.
  user.write("main.cpp", R"(#include <unistd.h>
#include <cstdio>
#include "cost.hpp"
int main() {
  std::FILE* runs = std::fopen("runs", "a");
  std::fputc('x', runs);
  usleep(is_base ? 80000 : 60000);
  std::printf("Average Real Time for Fit: %d microseconds\n",
              is_base ? 100 : std::ftell(runs) % 2 ? 50 : 200);
})");
  commit("const bool is_base = true;");
  user.call({"git", "branch", "-f", "base"});
  commit("const bool is_base = false;");
  user.out = user.scratch / "doubt";
  const strings gated = {"--timer", "Fit",   "--fail-if-slower", "0.1%", "--budget", "2s",
                         "--out",   user.out};
  const outcome result = user.flagrace("run", gated);
  ASSERT_TRUE(exits_with(0, result));
  EXPECT_TRUE(has(result.out, "Undecided: "));
  EXPECT_FALSE(contains(result.out, "would settle it"));
  EXPECT_GT(tables_of(user.out).rankings.at(0).seconds, 1.5);
  const std::string commit = user.call({"git", "rev-parse", "HEAD"}).substr(0, 12);
  EXPECT_TRUE(has(result.out, "HEAD (" + commit + ") against base ("));
  EXPECT_EQ(run_flagrace({"collate", user.out}).out, result.out);
  const std::string page = read_file(user.out / "report.html");
  EXPECT_TRUE(has(page, R"(<p class="label">Gate</p><h2>Undecided</h2>)"));
  EXPECT_FALSE(contains(page, ">Ship<"));
  EXPECT_TRUE(
      exits_with(1, run_flagrace({"run", "--resume", "--out", user.out, "--fail-if-unsure"})));
}

TEST_F(revisions, the_manuals_jobs_fail_on_a_regression) {
  user.write("matrix.toml", std::string("flags = ['-O2']") + build_and_run);
  commit("const int cost = 110;");
  user.call({"git", "update-ref", "refs/remotes/origin/main", "base"});
  const text_map variables = {
      {"PATH", build_path("bin").string() + ':' + environment_value("PATH")},
      {"XDG_CACHE_HOME", user.cache},
      {"GITHUB_BASE_REF", "main"},
      {"GITHUB_STEP_SUMMARY", user.scratch / "summary.md"},
      {"CI_MERGE_REQUEST_DIFF_BASE_SHA",
       std::string(trim(user.call({"git", "rev-parse", "base"})))}};
  std::vector<int> statuses;
  for (const std::string& line : split(read_file(source_path("docs/deciding.md")), "\n")) {
    if (!contains(line, "run: ") && !line.starts_with("- flagrace")) continue;
    const std::string shell_line =
        line.substr(contains(line, "run: ") ? line.find("run: ") + 5 : 2);
    if (shell_line.starts_with("flagrace")) fs::remove_all(user.folder / "race");
    statuses.push_back(
        run_program({{"sh", "-ec", shell_line}, user.folder, variables}).status.code);
  }
  EXPECT_EQ(statuses, (std::vector{1, 0, 1}));
  EXPECT_TRUE(has(read_file(user.scratch / "summary.md"), "Failed: 1 row got slower"));
  EXPECT_TRUE(fs::exists(user.folder / "race/report.html"));
}

TEST_F(revisions, a_timer_without_cpu_time_cannot_decide_by_it) {
  const outcome refused = user.run({"--timer", "Fit", "--metric", "cpu"});
  EXPECT_TRUE(exits_with(2, refused));
  EXPECT_TRUE(has(refused.err, R"(the timer "Fit" has no cpu time)"));
  ASSERT_TRUE(exits_with(0, user.run({"--timer", "Fit"})));
  EXPECT_TRUE(exits_with(2, run_flagrace({"collate", user.out, "--metric", "cpu"})));
}

TEST_F(revisions, a_source_gets_the_headers_of_each_and_its_static_library_as_it_is_now) {
  user.write("bench.cpp", R"(#include <benchmark/benchmark.h>
#include "cost.hpp"
int scale();
void tell(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1e-9 * cost * scale()); }
BENCHMARK(tell)->UseManualTime();)");
  commit("const int cost = 100;");
  commit("const int cost = 200;");
  user.write("matrix.toml",
             "flags = ['-O2']\nrevisions = ['HEAD~1', 'HEAD']\n[source]\nfiles = ['bench.cpp']\n"
             "libraries = ['scale']\nlibrary_dirs = ['lib']");
  for (const int scale : {1, 3}) {
    user.write("lib/scale.cpp", "int scale() { return " + std::to_string(scale) + "; }");
    user.call({"g++", "-fPIC", "-c", "lib/scale.cpp", "-o", "lib/scale.o"});
    user.call({"ar", "rcs", "lib/libscale.a", "lib/scale.o"});
    ASSERT_TRUE(exits_with(0, user.run({"--strict"})));
    EXPECT_NEAR(mean_of(user.row("g++ -O2 @HEAD~1").real_ns), 100 * scale, 0.1);
    EXPECT_NEAR(mean_of(user.row("g++ -O2 @HEAD").real_ns), 200 * scale, 0.1);
  }
}

TEST_F(revisions, uncommitted_work_is_left_alone_and_raced_only_on_request) {
  user.write("cost.hpp", "const int cost = 200;");
  user.call({"git", "add", "cost.hpp"});
  user.write("cost.hpp", "const int cost = 300;");
  const std::string untouched = user.listing();
  const outcome committed = gate();
  EXPECT_TRUE(exits_with(0, committed));
  EXPECT_TRUE(has(committed.err, "uncommitted changes are not raced"));
  EXPECT_EQ(user.listing(), untouched);

  race("'HEAD', ''");
  EXPECT_TRUE(exits_with(1, gate()));
  EXPECT_DOUBLE_EQ(mean_of(user.row("g++ -O2").real_ns), 300'000);
}

TEST_F(revisions, a_submodule_is_exported_at_the_commit_that_the_revision_names) {
  user.call({"git", "clone", "-q", ".", "inner"});
  commit("#include \"inner/cost.hpp\"");
  user.write("inner/cost.hpp", "#error the working tree was used");
  EXPECT_TRUE(exits_with(0, gate()));
  EXPECT_DOUBLE_EQ(mean_of(user.row("g++ -O2 @HEAD").real_ns), 100'000);
}

TEST_F(revisions, an_unknown_one_is_refused_before_anything_is_built) {
  race("'HEAD', 'bsae'");
  const outcome result = gate();
  EXPECT_TRUE(exits_with(2, result));
  EXPECT_TRUE(has(result.err, "no revision \"bsae\""));
  EXPECT_FALSE(fs::exists(user.out));
}

}  // namespace
}  // namespace flagrace::testing
