#pragma once

// A Google Benchmark program of any version, run for one benchmark at a time. Google Benchmark
// itself chooses the iterations and times them.

#include "matrix/subjects/benchmark/listing.hpp"

namespace flagrace::matrix {

/// The workload for a benchmark, as far as its name and the program's arguments tell.
workload describe_benchmark(const std::string& name, const std::string& kernel,
                            const strings& run_args);

/// Each call here throws variant_fault.
class benchmark_program {
 public:
  /// `call` is the program with the user's arguments, and a limit on the time to list. One that is
  /// linked with our harness is told what to do through the environment, and any other through
  /// Google Benchmark's options.
  benchmark_program(program call, bool has_harness);

  /// Comes before the calls below. `filter` is for a program without the harness.
  const benchmark_listing& list(const std::string& filter = {});
  const benchmark_listing& listing() const { return listing_; }

  /// As `subject::plain_run_of` and `subject::start`. `file` is another link of the same objects.
  plain_run run_of(const workload& work, std::optional<double> seconds = {},
                   const fs::path& file = {}) const;
  std::unique_ptr<runner> start(const workload& work, const runner_options& options,
                                const fs::path& file = {}) const;

  /// Runs the benchmark as briefly as it allows, to see that it gives a result.
  void try_briefly(const workload& work, const runner_options& options) const;

 private:
  const benchmark_id& find(const std::string& workload_name) const;
  program call_for(const benchmark_id& benchmark, std::optional<double> seconds,
                   const fs::path& file) const;

  program call_;
  bool has_harness_;
  /// Its `argv[0]`.
  std::string name_;
  benchmark_listing listing_;
};

}  // namespace flagrace::matrix
