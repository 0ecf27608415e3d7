#pragma once

// What /proc says of the processes below one of our children.

#include <sys/types.h>

#include <vector>

#include "support/text.hpp"

namespace flagrace {

/// One thread.
struct task_state {
  pid_t id = 0;
  pid_t process = 0;
  pid_t group = 0;
  /// On a CPU, or waiting for one.
  bool is_runnable = false;
  /// Where it last ran.
  int cpu = 0;
};

/// False on a kernel without CONFIG_PROC_CHILDREN, where `tasks_below` finds nothing.
bool can_see_process_trees();

/// The living threads of every descendant of `root`, whatever group or session it has moved to.
std::vector<task_state> tasks_below(pid_t root);

/// How long a thread has been runnable without a CPU; 0 if it is gone, or Linux does not count it.
double waited_ns_of(pid_t task);

struct open_file {
  /// A path, or a kind and a number, as in `socket:[123]`.
  std::string target;
  bool is_writable = false;
};

std::vector<open_file> open_files_of(pid_t process);

/// Confines a thread to one CPU. Returns whether that worked. It makes only a system call.
bool pin_task(pid_t task, int cpu);

}  // namespace flagrace
