#include "tools/worker/time_command.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "tools/worker/clocks.hpp"

namespace flagrace::worker {
namespace {

constexpr int cannot_run = 126;

double cpu_ns_of(const rusage& usage) {
  return 1e9 * static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e3 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/// Kills our children, and then the orphans that this brings us, until there are none. It makes
/// only system calls, for a signal handler's sake.
void end_descendants() {
  for (bool has_killed = true; has_killed;) {
    char list[4096];
    const int file = ::open("/proc/thread-self/children", O_RDONLY);
    const ssize_t size = ::read(file, list, sizeof list);
    ::close(file);
    has_killed = false;
    pid_t child = 0;
    for (ssize_t at = 0; at < size; ++at) {
      if (list[at] != ' ') {
        child = 10 * child + (list[at] - '0');
        continue;
      }
      if (child > 0 && ::kill(child, SIGKILL) == 0) has_killed = ::waitpid(child, nullptr, 0) > 0;
      child = 0;
    }
  }
}

}  // namespace

int time_command(const char* path, char** arguments) {
  constexpr int channel = protocol::channel_descriptor;
  const auto now = [] { return 1e-9 * static_cast<double>(clock_ns(CLOCK_MONOTONIC)); };
  ::fcntl(channel, F_SETFD, FD_CLOEXEC);
  // Children whose parents do not wait for them come to us, and are counted too.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGTERM, [](int number) {
    end_descendants();
    ::_exit(128 + number);
  });
  protocol::usage used{.start = now()};
  used.process = ::fork();
  if (used.process == 0) ::execv(path, arguments);
  if (used.process <= 0) {
    std::perror(path);
    ::_exit(cannot_run);
  }
  siginfo_t ending{};
  rusage at_end{};
  // Only the system call itself tells what a process has used without reaping it.
  if (::syscall(SYS_waitid, P_PID, used.process, &ending, WEXITED | WNOWAIT, &at_end) != 0) {
    return cannot_run;
  }
  used.end = now();
  (ending.si_code == CLD_EXITED ? used.code : used.signal) = ending.si_status;
  // Until it is reaped, Linux has the accounts of its first thread. They may still grow, so they
  // are read after the total.
  double main_thread_ns = 0;
  std::ifstream("/proc/" + std::to_string(used.process) + "/schedstat") >> main_thread_ns >>
      used.waited_ns;
  used.helpers_ns = cpu_ns_of(at_end) - main_thread_ns;
  while (::waitpid(-1, nullptr, WNOHANG) > 0) {
  }

  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  used.cpu_ns = cpu_ns_of(usage);
  used.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  end_descendants();
  return ::write(channel, &used, sizeof used) == sizeof used ? 0 : cannot_run;
}

}  // namespace flagrace::worker
