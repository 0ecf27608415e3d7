#pragma once

// A Google Benchmark program of any version, run for one benchmark at a time. Google Benchmark
// itself chooses the iterations and times them.

#include "matrix/subjects/benchmark/listing.hpp"
#include "matrix/subjects/common/raced_program.hpp"

namespace flagrace::matrix {

class benchmark_program : public raced_program {
 public:
  /// `call` is the program with the user's arguments, and a limit on the time to list. One that is
  /// linked with our harness is told what to do through the environment, and any other through
  /// Google Benchmark's options.
  benchmark_program(program call, bool has_harness);

  std::vector<workload> list(bool ignores_filter) override;
  /// Runs the benchmark as briefly as it allows.
  bool check(const workload& work, const runner_options& options) const override;
  std::string note() const override;
  plain_run run_of(const workload& work, std::optional<double> seconds,
                   const fs::path& file) const override;
  std::unique_ptr<runner> start(const workload& work, const runner_options& options,
                                const fs::path& file) const override;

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
