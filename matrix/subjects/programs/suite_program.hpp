#pragma once

#include "matrix/subjects/common/raced_program.hpp"
#include "results/import/importers.hpp"

namespace flagrace::matrix {

/// What one run of a suite showed.
struct suite_findings {
  results::imported_file found{"its results"};
  /// A fault that is the whole program's: a failed assertion, or an end that came too soon.
  std::optional<variant_fault> fault;
  bool has_passed_assertions = false;
};

/// A program that times its own benchmarks, one after the other, and cannot say which it has
/// without running them.
class suite_program : public raced_program {
 public:
  std::vector<workload> list(bool ignores_filter) final;
  bool check(const workload& work, const runner_options& options) const final;
  plain_run run_of(const workload& work, std::optional<double> seconds,
                   const fs::path& file) const final;
  suite_run suite_run_of(const std::vector<workload>& some, const fs::path& file) const final;

 protected:
  explicit suite_program(program call) : call_(std::move(call)) {}

  /// Runs every benchmark and assertion, as briefly as the harness allows.
  virtual suite_findings survey() = 0;
  /// A run that times at least these. Its `read` is not used.
  virtual suite_run run_for(const std::vector<workload>& some) const = 0;
  virtual suite_findings read(const finished_run& run) const = 0;

  /// For `survey`.
  finished_run run_once(const plain_run& what) const;
  const std::vector<results::workload_info>& surveyed_workloads() const {
    return surveyed_.found.data.info.workloads;
  }
  /// A benchmark's time in the survey; 0 if it had none.
  double surveyed_ns(const std::string& name) const;

  /// With the user's arguments.
  program call_;

 private:
  suite_findings surveyed_;
};

}  // namespace flagrace::matrix
