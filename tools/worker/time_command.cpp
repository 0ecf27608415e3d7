#include "tools/worker/time_command.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "tools/worker/clocks.hpp"

namespace flagrace::worker {
namespace {

constexpr int cannot_run = 126;

double nanoseconds_of(const timeval& time) {
  return 1e9 * static_cast<double>(time.tv_sec) + 1e3 * static_cast<double>(time.tv_usec);
}

}  // namespace

int time_command(const char* path, char** arguments) {
  constexpr int channel = matrix::protocol::channel_descriptor;
  const auto now = [] { return 1e-9 * static_cast<double>(clock_ns(CLOCK_MONOTONIC)); };
  ::fcntl(channel, F_SETFD, FD_CLOEXEC);
  // Children whose parents do not wait for them come to us, and are counted too.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  matrix::protocol::usage used{.start = now()};
  used.process = ::fork();
  if (used.process == 0) ::execv(path, arguments);
  if (used.process <= 0) {
    std::perror(path);
    ::_exit(cannot_run);
  }
  siginfo_t ending{};
  if (::waitid(P_PID, static_cast<id_t>(used.process), &ending, WEXITED | WNOWAIT) != 0) {
    return cannot_run;
  }
  used.end = now();
  (ending.si_code == CLD_EXITED ? used.code : used.signal) = ending.si_status;
  // Until it is reaped, Linux still has the accounts of its first thread.
  std::ifstream("/proc/" + std::to_string(used.process) + "/schedstat") >> used.main_thread_ns >>
      used.waited_ns;
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }

  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  used.cpu_ns = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
  used.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  return ::write(channel, &used, sizeof used) == sizeof used ? 0 : cannot_run;
}

}  // namespace flagrace::worker
