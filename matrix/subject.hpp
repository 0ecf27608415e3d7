#pragma once

// What is raced: the built-in kernels, or one kind of the user's own code. A subject builds the
// variants, checks them and starts them. The race knows nothing else about it.

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "matrix/build/modules.hpp"
#include "matrix/system/process.hpp"
#include "results/records.hpp"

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

/// What is known, before it runs, of a workload that is a program of the user's.
struct program_traits {
  /// Whether it times a loop within itself, and is not timed as a whole.
  bool is_benchmark = false;
  /// Whether it is a benchmark that Google Benchmark can be asked to call for a shorter time.
  bool can_shorten = false;
  /// Whether its result is read from a wall clock of its own, which would run on during a pause.
  bool has_own_clock = false;
  /// Whether a profiler can be switched on for the timed loop alone.
  bool has_harness = false;
  /// What the matrix says about timing it on one CPU.
  std::optional<bool> pin;
};

struct workload {
  results::workload_info info;
  /// Slices hold a multiple of this many items.
  std::uint64_t granule = 1;
  /// Empty for a kernel, which runs in our worker and can go on from any item.
  std::optional<program_traits> program;
  bool has_phases = false;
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
std::optional<double> preempted_ns(std::optional<double> waited_ns, std::optional<double> real_ns,
                                   std::optional<double> cpu_ns);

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
  /// What it asks for itself, beyond the limit on any run.
  double extra_timeout_seconds = 0;
  /// Its times. Throws variant_fault.
  std::function<readings(const finished_run&)> read;
};

struct check_result {
  /// Its names and `log` are left for the run to fill in.
  results::check_record record;
  /// What the variant said about the machine, such as its GPU.
  text_map facts;
};

class subject {
 public:
  virtual ~subject() = default;

  /// Builds every variant. A result's `record.module` is the `kernel` of the workloads it serves.
  /// Only `record`, `log`, `compiler`, `library_version` and `sources_hash` must be filled in.
  virtual std::vector<built_module> build(const std::vector<variant>& variants) = 0;

  /// Complete once `build` has returned.
  virtual std::vector<workload> workloads() const = 0;

  /// What a reader of the tables must know about the builds.
  virtual strings notes() const { return {}; }

  /// Changes if the workloads' inputs do. A resumed run compares it.
  virtual std::string input_hash() const { return {}; }

  /// The user's files that it reads even if nothing is to be built. A bundle carries them.
  virtual std::vector<fs::path> input_files() const { return {}; }

  /// Runs a variant that was built and judges its output, which it writes to `dump` unless that is
  /// empty. The baseline is checked first. Throws variant_fault.
  virtual check_result check(const workload& work, const variant& which,
                             const runner_options& options, const fs::path& dump) = 0;

  /// Starts a variant of a kernel, or of a program that can be shortened, to time it in slices.
  /// Throws variant_fault.
  virtual std::unique_ptr<runner> start(const workload& work, const variant& which,
                                        const runner_options& options);

  /// For a program. With `seconds`, a benchmark that can be shortened is called for that long.
  /// Throws variant_fault.
  virtual plain_run plain_run_of(const workload& work, const variant& which, int layout,
                                 std::optional<double> seconds);

  /// For a workload with phases: samples them in one fresh process. Throws variant_fault.
  virtual readings time_phases(const workload& /*work*/, const variant& /*which*/,
                               const runner_options& /*options*/) {
    return {};
  }
};

/// The subject that the matrix asks for. It reads its inputs, so that a bad one is refused before
/// anything is built. Throws input_error.
std::unique_ptr<subject> make_subject(const build_context& context);

}  // namespace flagrace::matrix
