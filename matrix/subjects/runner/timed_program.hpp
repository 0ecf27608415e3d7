#pragma once

#include <map>
#include <set>

#include "matrix/subjects/runner/runner.hpp"
#include "support/system/process_tree.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {

/// One run of the user's program, which may be paused together with every process that it starts.
/// Its real time is what passed while it was not paused. Nothing of it is left, running or stopped,
/// when this ends or flagrace does.
class timed_program {
 public:
  /// It runs from here on. With `stops_at_writes`, it is for `run_until` to take it to its end.
  timed_program(const plain_run& what, const runner_options& options, bool stops_at_writes = false);
  timed_program(const timed_program&) = delete;
  timed_program& operator=(const timed_program&) = delete;
  ~timed_program();

  /// Lets it run that much longer, and leaves it running. Returns false once it has ended.
  bool run_for(double seconds);
  /// Lets it run until it writes `mark` to its output or, if that is discarded, to its report, and
  /// leaves it paused within that write. Returns false once it has ended.
  bool run_until(std::string_view mark);
  /// Returns when none of its threads runs any more.
  void pause();
  /// Its threads as they are now.
  const std::vector<task_state>& look();
  /// The same, as they were last seen.
  const std::vector<task_state>& tasks() const { return tasks_; }
  /// The time that it has been given so far.
  double given_seconds() const;

  /// Lets it run to its end. Throws variant_fault unless that is a success.
  finished_run finish();

 private:
  struct turn {
    double start = 0;
    double end = 0;
  };

  void signal_all(int number);
  [[noreturn]] void fail(const std::string& reason) const;

  std::string description_;
  double timeout_seconds_;
  deadline limit_;
  output_pipe out_;
  output_pipe err_;
  /// From the worker, which is the program's parent.
  output_pipe usage_;
  unique_fd report_;
  bool stops_at_writes_;
  bool reports_to_output_;
  std::optional<child_process> child_;
  /// The process groups that it has made beside the worker's.
  std::set<pid_t> other_groups_;
  std::vector<task_state> tasks_;
  std::map<pid_t, double> waited_ns_;
  /// The last is open unless it is paused.
  std::vector<turn> turns_;
  bool is_paused_ = false;
  std::string problem_;
};

/// Runs it undisturbed, and reads its times. Throws variant_fault.
readings run_alone(const plain_run& what, const runner_options& options);

/// A file in memory for a program to write its results to, as `report_path`.
unique_fd open_report();
std::string read_report(const unique_fd& report);
inline constexpr const char* report_path = "/proc/self/fd/4";

}  // namespace flagrace::matrix
