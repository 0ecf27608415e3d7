#pragma once

// Under `flagrace profile`, perf records only while a benchmark's loop runs. This is compiled with
// users' flags too, so it keeps to C++11.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace flagrace {

inline int open_perf_fifo(const char* folder, const char* name) {
  char path[4096];
  std::snprintf(path, sizeof path, "%s/%s", folder, name);
  return ::open(path, O_RDWR | O_CLOEXEC);
}

/// Sends a command down perf's control FIFO, if there is one, and waits until it has taken effect.
inline void tell_perf(const char* command) {
  static const char* const folder = std::getenv("FLAGRACE_PERF_FIFOS");
  if (folder == nullptr) return;
  static const int control = open_perf_fifo(folder, "control");
  static const int answers = open_perf_fifo(folder, "ack");
  char answer[16];
  if (::write(control, command, std::strlen(command)) < 0 ||
      ::read(answers, answer, sizeof answer) <= 0) {
    std::fputs("cannot reach perf's control FIFO\n", stderr);
    ::_exit(1);
  }
}

}  // namespace flagrace
