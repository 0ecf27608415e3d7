#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/system/environment.hpp"
#include "support/system/orphans.hpp"

namespace flagrace {

/// A program to start: in its own process group, with empty input, and never through a shell.
struct program {
  strings arguments;
  /// Empty: our own.
  fs::path directory;
  /// Added to `child_environment`.
  text_map environment;
  /// The one CPU to run on.
  std::optional<int> cpu;
  /// For `run_program`. Zero means no limit.
  double timeout_seconds = 0;
  /// Variables whose `NAME=` starts with any of these words are not passed on.
  std::string withheld;
};

/// How a process ended.
struct exit_status {
  int code = 0;
  int signal = 0;

  bool is_success() const { return code == 0 && signal == 0; }
  /// `exited with status 3`, `was killed by SIGILL (an instruction that this CPU lacks?)`.
  std::string describe() const;
};

/// A running program. All that it starts ends with this object, or with us.
class child_process {
 public:
  /// `descriptors` become the child's 1, 2, 3 and so on. Throws `error` if it cannot be started.
  /// If `signaller` is given, its O_ASYNC signals go to the child's group from before the program
  /// runs.
  child_process(const program& what, const std::vector<int>& descriptors, int signaller = -1);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process() { stop(); }

  pid_t id() const { return id_; }
  /// Whether it has ended, or does within that time.
  bool ends_within(double seconds) const;
  /// Ends what is left of the group, politely at first, and reaps the process.
  exit_status stop();

 private:
  pid_t id_ = -1;
  std::optional<child_mark> mark_{std::in_place};
  std::optional<exit_status> status_;
};

/// A pipe that collects a child's output, up to a limit.
class output_pipe {
 public:
  static constexpr std::size_t limit_bytes = std::size_t{64} << 20;

  output_pipe();
  /// The end for the child. Ours is closed by `close_child_end` once the child has it.
  int child_end() const { return write_end_.get(); }
  void close_child_end() { write_end_ = unique_fd(); }
  /// The end to poll; negative once the pipe is exhausted.
  int our_end() const { return read_end_.get(); }

  using text_test = std::function<bool(std::string_view)>;
  /// Of a long output, keeps only the end and the runs of lines that pass the test. Storing it all
  /// takes longer than a fast program needs to write it, which then waits for us.
  void keep_only(text_test matters) { matters_ = std::move(matters); }

  /// Takes what is there without waiting, and returns the new part.
  std::string_view drain();
  bool is_flooded() const { return text_.size() >= limit_bytes; }
  const std::string& text() const { return text_; }

 private:
  void sieve();

  unique_fd read_end_;
  unique_fd write_end_;
  std::string text_;
  text_test matters_;
  /// How much of the text's start has passed that test.
  std::size_t sieved_ = 0;
};

struct program_result {
  exit_status status;
  /// Empty on success. Otherwise what happened: a status, a signal, a time-out or a flood.
  std::string problem;
  std::string out;
  std::string err;
  double real_seconds = 0;

  bool is_success() const { return problem.empty(); }
};

/// Runs a program to its end. `on_output` sees its standard output as it comes.
program_result run_program(const program& what,
                           const std::function<void(std::string_view)>& on_output = {});

/// The end of what a program printed: enough for a log.
std::string last_words(const std::string& output);

/// What to say of a process that passed its time limit, or its limit of output.
std::string describe_timeout(double seconds);
std::string describe_flood();

}  // namespace flagrace
