#pragma once

// A run on a Slurm cluster, as the login node sees it: bundle -> job arrays -> one run folder.

#include <optional>

#include "matrix/race/run.hpp"
#include "tools/slurm/plan.hpp"
#include "tools/slurm/queue.hpp"

namespace flagrace::tools {

/// What is left out is what the resumed run had; for a new run, one shard.
struct cluster_options {
  strings requests;
  std::optional<int> shards;
};

class cluster_run {
 public:
  /// Builds the bundle and creates the run folder, or opens the one to resume, for which `spec` may
  /// be empty. Throws input_error.
  cluster_run(const std::optional<matrix::matrix_spec>& spec, const matrix::run_options& options,
              const cluster_options& asked, progress& report);

  /// Submits the shards that are neither done nor in the queue, waits, and merges what they wrote.
  /// Ctrl-C cancels the jobs. Returns the shards that were lost.
  std::vector<int> measure();

  const fs::path& folder() const { return folder_; }

 private:
  void create(const matrix::matrix_spec& spec, matrix::run_options options);
  void reopen(const std::optional<matrix::matrix_spec>& spec, const matrix::run_options& options);
  /// Removes a new run that no job has seen, so that the same command can be given again.
  void discard();
  fs::path write_job_script() const;
  void submit_missing(const job_arrays& jobs);

  progress& report_;
  cluster_plan plan_;
  fs::path folder_;
  std::optional<file_lock> folder_lock_;
  bool is_own_folder_ = false;
  bool is_untouched_ = false;
};

}  // namespace flagrace::tools
