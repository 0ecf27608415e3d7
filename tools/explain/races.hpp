#pragma once

// The races of an explanation. Each is an ordinary run of variants that the matrix need not have.

#include "matrix/race/run.hpp"
#include "results/summary/summary.hpp"

namespace flagrace::tools {

/// What all races of one explanation share.
struct race_setting {
  matrix::matrix_spec spec;
  matrix::run_options options;
  /// For each race that gives a figure.
  double seconds = 0;
  progress& report;
};

class side_race {
 public:
  /// Builds, checks and races, with the first as the baseline. `unchecked` names one to time
  /// whatever it prints. With `is_published` the run is the explanation's own, and otherwise it is
  /// removed with this object.
  side_race(const race_setting& setting, const std::vector<matrix::variant>& variants,
            bool is_published, const std::string& unchecked = {});

  const matrix::run& run() const { return run_; }
  const results::summary& tables() const { return tables_; }
  /// Null if the variant has no time on that workload.
  const results::row* row_of(const std::string& workload, const std::string& variant) const;
  /// By their own paired samples. Nothing if either has none.
  std::optional<results::ratio> speedup(const std::string& workload, const std::string& variant,
                                        const std::string& over) const;
  /// Why a variant is not `ok` on every workload that it has; empty if it is.
  std::string fault_of(const std::string& variant) const;

 private:
  std::optional<scratch_folder> scratch_;
  matrix::run run_;
  results::measurements measured_;
  results::summary tables_;
};

/// The options for a run in a scratch folder.
matrix::run_options in_scratch(matrix::run_options options, const scratch_folder& scratch);

}  // namespace flagrace::tools
