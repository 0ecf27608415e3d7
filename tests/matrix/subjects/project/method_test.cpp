// Which commands take turns, and that none is left stopped.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "support/system/machine.hpp"
#include "tests/harness/project.hpp"

namespace flagrace::testing {
namespace {

using results::race_method;

/// Uses 0.1 s of CPU time, however fast the machine is, after what its argument asks for.
constexpr const char* busy_program = R"(
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
static double now(clockid_t clock) { struct timespec t; clock_gettime(clock, &t); return t.tv_sec + 1e-9 * t.tv_nsec; }
static void* spin(void* clock) {
  for (const double end = now((long)clock) + 0.1; now((long)clock) < end;) {}
  return 0;
}
int main(int argc, char** argv) {
  const char* how = argc > 1 ? argv[1] : "";
  pthread_t helper;
  if (!strcmp(how, "threads")) pthread_create(&helper, 0, spin, (void*)CLOCK_THREAD_CPUTIME_ID);
  if (!strcmp(how, "sleeps")) usleep(60000);
  if (!strcmp(how, "socket")) socket(AF_UNIX, SOCK_STREAM, 0);
  if (!strcmp(how, "writes")) close(creat(argv[2], 0600));
  if (!strcmp(how, "prints")) puts("Average Real Time for Fit: 2 microseconds");
  if (!strcmp(how, "watches")) return spin((void*)CLOCK_MONOTONIC) != 0;
  if (!strcmp(how, "locks") && flock(open(".", O_RDONLY), LOCK_EX | LOCK_NB) != 0) return 3;
  spin((void*)CLOCK_THREAD_CPUTIME_ID);
})";

class busy_command : public ::testing::Test {
 protected:
  busy_command() {
    user.write("busy.c", busy_program);
    user.call({"gcc", "-pthread", "busy.c", "-o", "busy"});
  }

  void write_matrix(const std::string& line) const {
    user.write("matrix.toml", "flags = [" + flags + "]\n[command]\nrun = '''" + line + "'''\n");
  }

  results::method_record method_of(const std::string& line) {
    write_matrix(line);
    EXPECT_TRUE(exits_with(0, user.run({"--strict"})));
    return tables_of(user.out).rankings.at(0).method.value();
  }

  void expect_whole_runs(const std::string& line, const std::string& reason) {
    const results::method_record found = method_of(line);
    EXPECT_EQ(found.method, race_method::whole_runs) << line;
    EXPECT_TRUE(has(found.reason, reason));
  }

  /// The states of the processes that run in the project's folder, flagrace's own included.
  std::string states() const {
    std::string letters;
    for (const auto& process : fs::directory_iterator("/proc")) {
      std::error_code gone;
      if (!fs::equivalent(process.path() / "cwd", user.folder, gone)) continue;
      const std::string stat = read_start(process.path() / "stat");
      if (!stat.empty()) letters += stat.at(stat.rfind(')') + 2);
    }
    return letters;
  }

  project user;
  std::string flags = "'-O1', '-O2'";
};

TEST_F(busy_command, takes_turns_on_one_cpu_with_the_time_that_it_was_given) {
  EXPECT_TRUE(method_of("./busy; true").is_pinned);
  expect_turns(tables_of(user.out));
  EXPECT_GE(user.row("g++ -O2").cpu_ns.value().min, 1e8) << "the shell's child counts";
}

TEST_F(busy_command, keeps_every_cpu_if_it_has_threads_or_processes_side_by_side) {
  EXPECT_FALSE(method_of("./busy threads").is_pinned);
  EXPECT_FALSE(method_of("./busy | ./busy").is_pinned);
}

TEST_F(busy_command, is_not_paused_if_it_waits_or_reads_its_own_clock) {
  expect_whole_runs("./busy sleeps", "sleeps");
  expect_whole_runs("./busy prints", "prints its own times");
  flags += ", '-O3', '-Os'";
  expect_whole_runs("./busy watches", "times the CPU time that it does alone");
}

TEST_F(busy_command, is_not_paused_if_rivals_could_meet) {
  fs::create_directories(user.folder / "deep/down");
  expect_whole_runs("./busy writes deep/down/out.txt", "deep/down/out.txt");
  expect_whole_runs("./busy > ../held-open", "held-open");
  expect_whole_runs("./busy socket", "sockets");
  expect_whole_runs("./busy locks", "fails when it takes turns");
}

TEST_F(busy_command, leaves_no_process_of_another_session_behind_a_whole_run) {
  write_matrix("setsid sleep 1000 >/dev/null 2>&1 & sleep 0.01");
  ASSERT_TRUE(exits_with(0, user.run()));
  EXPECT_EQ(states(), "");
  write_matrix("timeout 1000 sleep 1000; true");
  EXPECT_TRUE(exits_with(1, user.run({"--timeout", "0.2s"})));
  EXPECT_EQ(states(), "");
}

TEST_F(busy_command, leaves_no_process_behind_when_flagrace_is_ended_in_a_pause) {
  // One child has a session of its own, and the shell ignores the signals that ask politely.
  write_matrix("trap '' TERM HUP; setsid -w ./busy; true");
  for (const int signal : {SIGINT, SIGKILL}) {
    const unique_fd nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    child_process running(
        flagrace_program({"run", "matrix.toml", "--cache", user.cache, "--margin", "0%", "--budget",
                          "10m", "--out", user.scratch / std::to_string(signal)},
                         user.folder),
        {nowhere.get(), nowhere.get()});
    while (!contains(states(), "TTT")) ASSERT_FALSE(running.ends_within(0.002));
    ::kill(running.id(), signal);
    ASSERT_TRUE(running.ends_within(60));
    for (int tries = 0; tries < 1000 && !states().empty(); ++tries) ::usleep(10'000);
    EXPECT_EQ(states(), "") << "after signal " << signal;
  }
}

}  // namespace
}  // namespace flagrace::testing
