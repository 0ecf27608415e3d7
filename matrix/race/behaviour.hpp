#pragma once

// What a program does that bears on how it may be raced.

#include <set>

#include "matrix/subjects/runner/timed_program.hpp"
#include "support/system/write_watch.hpp"

namespace flagrace::matrix {

struct behaviour {
  /// Whether it had threads, or several processes at work at once.
  bool is_parallel = false;
  /// Whether any thread or process but the first did a noticeable part of the work.
  bool has_helpers = false;
  /// Whether for a noticeable part of its time it slept, or waited for input or output.
  bool waits = false;
  bool uses_gpu = false;
  bool uses_sockets = false;
  double peak_bytes = 0;
  std::set<std::string> written_files;
  /// A file that more than one run wrote; empty if there is none.
  std::string shared_file;

  /// Why two such programs must not be alive at once; empty if they may.
  std::string obstacle_to_company() const;
  /// Makes this the behaviour of one more run too.
  void add(const behaviour& other);
};

/// Watches one run after another, each from its start to its end.
class behaviour_watch {
 public:
  /// `folders` are those where a program is likely to write.
  explicit behaviour_watch(const std::vector<fs::path>& folders);

  /// Comes just before a run starts.
  void begin();
  /// As `timed_program::run_for`, with a look at it every millisecond.
  bool follow(timed_program& running, double seconds);
  behaviour end(const finished_run& run);

 private:
  void look_at(timed_program& running);

  write_watch writes_;
  /// What flagrace itself has open, and a program only inherits.
  std::set<std::string> inherited_;
  behaviour seen_;
  int looks_ = 0;
  /// Those at which no thread could run, and at which several could.
  int idle_looks_ = 0;
  int crowded_looks_ = 0;
  std::set<pid_t> processes_;
};

}  // namespace flagrace::matrix
