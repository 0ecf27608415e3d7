#include "matrix/subjects/runner/timed_program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <utility>

#include "matrix/build/emulation.hpp"
#include "matrix/build/failures.hpp"
#include "support/protocol.hpp"
#include "support/system/orphans.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {

unique_fd open_report() { return unique_fd(::memfd_create("flagrace-report", MFD_CLOEXEC)); }

std::string read_report(const unique_fd& report) {
  return read_start(fmt::format("/proc/self/fd/{}", report.get()), output_pipe::limit_bytes);
}

timed_program::timed_program(const plain_run& what, const runner_options& options,
                             bool stops_at_writes)
    : description_(what.description),
      timeout_seconds_(options.timeout_seconds + what.extra_timeout_seconds),
      limit_(timeout_seconds_),
      report_(open_report()),
      stops_at_writes_(stops_at_writes),
      reports_to_output_(stops_at_writes && what.discards_output) {
  program call = emulated(what.call);
  const std::string& path = call.arguments.at(0);
  strings before = options.launcher;
  append(before, {worker_path(), "command", path, what.name.empty() ? path : what.name});
  call.arguments.erase(call.arguments.begin());
  call.arguments.insert(call.arguments.begin(), before.begin(), before.end());
  call.cpu = options.cpu;
  const unique_fd nowhere(what.discards_output ? ::open("/dev/null", O_WRONLY | O_CLOEXEC) : -1);
  out_.keep_only(what.output_matters);
  if (stops_at_writes) {
    // The kernel then signals the program within its own `write`, so it runs not a step further.
    // On a busy machine it may write before we run again, so this is ready before it starts.
    ::fcntl(out_.our_end(), F_SETSIG, SIGSTOP);
    ::fcntl(out_.our_end(), F_SETFL, O_NONBLOCK | O_ASYNC);
  }
  turns_.push_back({now_seconds(), INFINITY});
  child_.emplace(
      call,
      std::vector{nowhere ? nowhere.get() : out_.child_end(), err_.child_end(), usage_.child_end(),
                  reports_to_output_ ? out_.child_end() : report_.get()},
      stops_at_writes ? out_.our_end() : -1);
  for (output_pipe* pipe : {&out_, &err_, &usage_}) pipe->close_child_end();
}

timed_program::~timed_program() {
  for (const pid_t group : other_groups_) {
    ::kill(-group, SIGKILL);
    release_process_group(group);
  }
}

void timed_program::signal_all(int number) {
  ::kill(-child_->id(), number);
  // The number of a group that has ended may pass to a stranger.
  std::erase_if(other_groups_, [&](pid_t group) {
    const bool has_ended = ::kill(-group, number) != 0;
    if (has_ended) release_process_group(group);
    return has_ended;
  });
}

const std::vector<task_state>& timed_program::look() {
  tasks_ = tasks_below(child_->id());
  for (const task_state& task : tasks_) {
    waited_ns_[task.id] = std::max(waited_ns_[task.id], waited_ns_of(task.id));
    const bool is_other = task.group > 1 && task.group != child_->id() && task.group != ::getpgrp();
    if (is_other && other_groups_.insert(task.group).second) guard_process_group(task.group);
  }
  return tasks_;
}

bool timed_program::run_for(double seconds) {
  if (is_paused_) {
    turns_.push_back({now_seconds(), INFINITY});
    signal_all(SIGCONT);
    is_paused_ = false;
  }
  const double end = now_seconds() + seconds;
  while (usage_.our_end() >= 0 && problem_.empty()) {
    const double left = end - now_seconds();
    if (left <= 0) return true;
    pollfd files[] = {
        {out_.our_end(), POLLIN, 0}, {err_.our_end(), POLLIN, 0}, {usage_.our_end(), POLLIN, 0}};
    if (!limit_.wait(files, left)) problem_ = describe_timeout(timeout_seconds_);
    usage_.drain();
    const bool has_written = !out_.drain().empty();
    err_.drain();
    if (out_.is_flooded() || err_.is_flooded()) problem_ = describe_flood();
    if (has_written && stops_at_writes_ && problem_.empty()) return true;
  }
  return false;
}

bool timed_program::run_until(std::string_view mark) {
  const std::size_t start = out_.text().size();
  for (std::size_t seen = start; run_for(1); seen = out_.text().size()) {
    if (out_.text().size() == seen) {
      // Under heavy load, its stop may have come after our leave to go on.
      signal_all(SIGCONT);
      continue;
    }
    pause();
    if (contains(std::string_view(out_.text()).substr(start), mark)) return true;
  }
  return false;
}

void timed_program::pause() {
  // A thread stops only on its way out of the kernel, for which it needs a CPU. Until then the turn
  // is still its own. The limit is for a process that we may not signal.
  const double give_up_at = now_seconds() + 0.5;
  for (bool is_running = true; is_running && now_seconds() < give_up_at;) {
    signal_all(SIGSTOP);
    turns_.back().end = now_seconds();
    const std::size_t groups = other_groups_.size();
    look();
    is_running = other_groups_.size() > groups ||
                 std::any_of(tasks_.begin(), tasks_.end(),
                             [](const task_state& task) { return task.is_runnable; });
    if (is_running) ::usleep(20);
  }
  is_paused_ = true;
}

double timed_program::given_seconds() const {
  const double now = now_seconds();
  double seconds = 0;
  for (const turn& each : turns_) seconds += std::min(each.end, now) - each.start;
  return seconds;
}

void timed_program::fail(const std::string& reason) const {
  throw variant_fault(reason,
                      description_ + '\n' + last_words(out_.text()) + last_words(err_.text()));
}

finished_run timed_program::finish() {
  run_for(INFINITY);
  if (problem_.empty()) child_->ends_within(timeout_seconds_);
  const exit_status launcher = child_->stop();
  throw_if_interrupted();
  out_.drain();
  err_.drain();
  if (!problem_.empty()) fail(problem_);
  const auto told = protocol::unpack<protocol::usage>(usage_.text());
  exit_status status =
      told.empty() ? launcher : exit_status{.code = told[0].code, .signal = told[0].signal};
  // A shell reports a signal as a status above 128.
  if (status.code > 128 && status.code < 128 + NSIG) status = {.signal = status.code - 128};
  // A batch system signals the whole job: the program's end is then no fault of the variant's.
  if (status.signal == SIGTERM) deadline(0.3).wait({});
  finished_run run{.out = out_.text(), .err = err_.text(), .report = read_report(report_)};
  if (reports_to_output_) run.report = std::exchange(run.out, {});
  if (!status.is_success()) {
    const std::string cause = explain_run_failure(run.out, run.err);
    run.problem = status.describe() + (cause.empty() ? "" : ": " + cause);
    run.exit_code = status.code;
  }
  if (told.empty()) fail(run.problem.empty() ? "it was not timed" : run.problem);

  const protocol::usage& used = told[0];
  for (const turn& each : turns_) {
    const double overlap = std::min(each.end, used.end) - std::max(each.start, used.start);
    run.real_ns += 1e9 * std::max(overlap, 0.0);
  }
  run.lived_ns = 1e9 * (used.end - used.start);
  run.was_paused = turns_.size() > 1;
  run.cpu_ns = used.cpu_ns;
  run.helpers_ns = used.helpers_ns;
  run.peak_bytes = used.peak_bytes;
  waited_ns_[used.process] = std::max(waited_ns_[used.process], used.waited_ns);
  for (const auto& [task, ns] : waited_ns_) run.waited_ns += ns;
  return run;
}

readings run_alone(const plain_run& what, const runner_options& options) {
  return what.read(timed_program(what, options).finish());
}

}  // namespace flagrace::matrix
