#pragma once

// What is raced: the built-in kernels, or one kind of the user's own code. A subject builds the
// variants, checks them and starts them. The race knows nothing else about it.

#include <memory>

#include "matrix/subjects/runner/runner.hpp"

namespace flagrace::matrix {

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
  /// For a benchmark that cannot be run by itself: equal for all those that one run times.
  std::optional<std::size_t> suite;
};

struct workload {
  results::workload_info info;
  /// Slices hold a multiple of this many items.
  std::uint64_t granule = 1;
  /// Empty for a kernel, which runs in our worker and can go on from any item.
  std::optional<program_traits> program;
  bool has_phases = false;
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

  /// What a reader of the tables must know about the builds and the checks so far.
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
  virtual std::unique_ptr<runner> start(const workload& work, const variant& /*which*/,
                                        const runner_options& /*options*/) {
    throw std::logic_error(work.info.name + " has no slices");
  }

  /// For a program. With `seconds`, a benchmark that can be shortened is called for that long.
  /// Throws variant_fault.
  virtual plain_run plain_run_of(const workload& work, const variant& /*which*/, int /*layout*/,
                                 std::optional<double> /*seconds*/) {
    throw std::logic_error(work.info.name + " is no program");
  }

  /// For some workloads of one suite. Throws variant_fault.
  virtual suite_run suite_run_of(const std::vector<workload>& some, const variant& /*which*/,
                                 int /*layout*/) {
    throw std::logic_error(some.at(0).info.name + " is in no suite");
  }

  /// For a workload with phases: samples them in one fresh process. Throws variant_fault.
  virtual readings time_phases(const workload& /*work*/, const variant& /*which*/,
                               const runner_options& /*options*/) {
    return {};
  }
};

}  // namespace flagrace::matrix
