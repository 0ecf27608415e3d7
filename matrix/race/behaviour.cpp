#include "matrix/race/behaviour.hpp"

#include <unistd.h>

#include <algorithm>

namespace flagrace::matrix {
namespace {

constexpr double look_seconds = 1e-3;

bool is_ordinary_file(const std::string& target) {
  return target.starts_with("/dev/shm/") ||
         (target.starts_with('/') && !starts_with_any(target, "/dev/ /proc/ /memfd:"));
}

}  // namespace

std::string behaviour::obstacle_to_company() const {
  if (!can_see_process_trees()) return "this kernel does not list a process's children";
  if (uses_gpu) return "it uses a GPU, which no pause would stop";
  if (uses_sockets) return "it opens sockets, where rivals could meet";
  return shared_file.empty() ? "" : "rivals would both write " + shared_file;
}

void behaviour::add(const behaviour& other) {
  is_parallel = is_parallel || other.is_parallel;
  has_helpers = has_helpers || other.has_helpers;
  waits = waits || other.waits;
  uses_gpu = uses_gpu || other.uses_gpu;
  uses_sockets = uses_sockets || other.uses_sockets;
  peak_bytes = std::max(peak_bytes, other.peak_bytes);
  for (const std::string& file : other.written_files) {
    if (!written_files.insert(file).second && shared_file.empty()) shared_file = file;
  }
}

behaviour_watch::behaviour_watch(const std::vector<fs::path>& folders) : writes_(folders) {
  for (const open_file& file : open_files_of(::getpid())) inherited_.insert(file.target);
}

void behaviour_watch::begin() {
  writes_.take();
  seen_ = {};
  looks_ = idle_looks_ = crowded_looks_ = 0;
  processes_.clear();
}

bool behaviour_watch::follow(timed_program& running, double seconds) {
  const double end = now_seconds() + seconds;
  while (running.run_for(std::min(look_seconds, end - now_seconds()))) {
    if (now_seconds() >= end) return true;
    look_at(running);
  }
  return false;
}

void behaviour_watch::look_at(timed_program& running) {
  const std::vector<task_state>& tasks = running.look();
  if (tasks.empty()) return;
  int runnable = 0;
  for (const task_state& task : tasks) {
    runnable += task.is_runnable ? 1 : 0;
    if (task.id != task.process) {
      seen_.is_parallel = true;
      continue;
    }
    processes_.insert(task.process);
    for (const auto& [target, is_writable] : open_files_of(task.process)) {
      if (inherited_.contains(target)) continue;
      if (starts_with_any(target, "/dev/nvidia /dev/kfd /dev/dri/ /dev/dxg")) {
        seen_.uses_gpu = true;
      }
      if (target.starts_with("socket:")) seen_.uses_sockets = true;
      if (is_writable && is_ordinary_file(target)) seen_.written_files.insert(target);
    }
  }
  ++looks_;
  idle_looks_ += runnable == 0 ? 1 : 0;
  crowded_looks_ += runnable > 1 ? 1 : 0;
}

behaviour behaviour_watch::end(const finished_run& run) {
  // A look or two always fall between one process and the next.
  const auto is_common = [&](int count, double share) { return count > 2 + share * looks_; };
  // Threads too brief for any look still leave CPU time that the first one does not account for.
  seen_.has_helpers = run.helpers_ns > 0.01 * run.cpu_ns + 2e5;
  const bool are_others_known = processes_.size() > 1 && looks_ >= 10;
  seen_.is_parallel = seen_.is_parallel || is_common(crowded_looks_, 0.05) ||
                      run.cpu_ns > 1.05 * run.real_ns + 1e6 ||
                      (seen_.has_helpers && !are_others_known);
  seen_.waits = is_common(idle_looks_, 0.02);
  seen_.peak_bytes = run.peak_bytes;
  seen_.written_files.merge(writes_.take());
  return seen_;
}

}  // namespace flagrace::matrix
