#pragma once

// A variant that was built, as it is started and timed.

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "matrix/build/modules.hpp"
#include "support/system/process.hpp"

namespace flagrace::matrix {

/// A variant crashed, hung or cannot run here. It costs that variant on that workload only.
class variant_fault : public std::runtime_error {
 public:
  explicit variant_fault(const std::string& reason, std::string log = {},
                         results::status outcome = results::status::failed)
      : std::runtime_error(reason), log(std::move(log)), outcome(outcome) {}

  std::string log;
  results::status outcome;
};

/// A range of items to time, after `lead_in` untimed ones that refill the caches. A
/// program sizes its own slices.
struct slice {
  std::uint64_t first_item = 0;
  std::uint64_t items = 1;
  std::uint64_t lead_in = 0;
};

/// Samples with their timer, item count, times and memory. The race fills in the rest.
/// An empty timer name stands for the workload's main timer.
using readings = std::vector<results::sample_record>;

/// The part of a real time that was spent waiting for a CPU. A thread's `waited_ns` covers untimed
/// work too, so it counts only as far as the two clocks differ. Time asleep is no wait.
inline std::optional<double> preempted_ns(std::optional<double> waited_ns,
                                          std::optional<double> real_ns,
                                          std::optional<double> cpu_ns) {
  if (!waited_ns || !real_ns || !cpu_ns) return std::nullopt;
  const double ns = std::min(*waited_ns, *real_ns - *cpu_ns);
  return ns > 0 ? std::optional(ns) : std::nullopt;
}

/// One variant, started on one workload. Every call may throw variant_fault.
class runner {
 public:
  virtual ~runner() = default;
  virtual readings time(const slice& range) = 0;
  /// For a workload with layers.
  virtual readings time_layers(const slice& /*range*/) { return {}; }
  /// For a workload with a frame budget: up to `count` items, each timed alone.
  virtual results::frames_record time_frames(std::uint64_t /*count*/) { return {}; }
  /// The memory that it holds while it waits for its turn.
  virtual std::uint64_t resident_bytes() const { return 0; }
  /// The same on the GPU.
  virtual double gpu_bytes() { return 0; }
  /// Times its next slices on that CPU.
  virtual void move_to(int /*cpu*/) {}
  /// Lets it end in its own time, so that a profiler or a training run can write its files.
  virtual void finish() {}
};

struct runner_options {
  std::optional<int> cpu;
  int layout = 0;
  /// For each call of the runner.
  double timeout_seconds = 60;
  /// Put before the program's own arguments, as `perf record --` is.
  strings launcher;
};

/// What a run of a program did and used.
struct finished_run {
  /// Empty if it exited with 0.
  std::string problem;
  /// 0 too if a signal ended it.
  int exit_code = 0;
  std::string out;
  std::string err;
  /// What it wrote to `report_path`.
  std::string report;
  /// From its start to its end, with and without the pauses.
  double lived_ns = 0;
  double real_ns = 0;
  bool was_paused = false;
  /// Of all its threads and processes, and of all but the first thread.
  double cpu_ns = 0;
  double helpers_ns = 0;
  double waited_ns = 0;
  double peak_bytes = 0;
};

/// A variant of a program, as the user would start it.
struct plain_run {
  program call;
  /// Its `argv[0]`, if that is not its path.
  std::string name;
  /// The first line of its log.
  std::string description;
  bool discards_output = false;
  /// If given, `read` needs no lines of standard output but the last and those that pass this test.
  std::function<bool(std::string_view)> output_matters;
  /// What it asks for itself, beyond the limit on any run.
  double extra_timeout_seconds = 0;
  /// Its times. Throws variant_fault.
  std::function<readings(const finished_run&)> read;
};

/// A variant's times on one workload, or why it has none.
struct run_result {
  readings taken;
  std::optional<variant_fault> fault;
};

/// A run that times several benchmarks, one after the other.
struct suite_run {
  /// It has no `read`.
  plain_run what;
  /// What it writes after each benchmark. Empty if it may also write while it is being timed.
  std::string result_mark;
  /// One result for each workload that was asked for.
  std::function<std::vector<run_result>(const finished_run&)> read;
};

}  // namespace flagrace::matrix
