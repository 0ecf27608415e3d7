#pragma once

// One run of a matrix, stage by stage: variants -> modules -> check -> samples.

#include <memory>
#include <optional>

#include "matrix/race/screening.hpp"
#include "matrix/subjects/common/subject.hpp"
#include "support/system/timing_cpu.hpp"

namespace flagrace::matrix {

inline constexpr double default_budget_seconds = 20;

/// What sets a run apart that is one shard of a run on a cluster.
struct shard_role {
  /// The whole run's folder, and the shard's file of records within it.
  fs::path run_folder;
  fs::path records;
  /// The node type, which stands in for the host's name.
  std::string machine;
  /// How far into each input its slices start, so that short shards cover all of it between them.
  double start_share = 0;
};

struct run_options {
  /// Empty: a new folder under `flagrace-runs`.
  fs::path out;
  /// Keep the records in the cache and not in a folder of the user's, as `check` and `build` do.
  bool is_temporary = false;
  bool resume = false;

  /// Unless given, each is the default, or what the resumed run had.
  std::optional<double> budget_seconds;
  std::optional<std::uint64_t> seed;
  /// The baseline is taken from the matrix, and the layouts from `build`.
  results::verdict_rules rules;
  double timeout_seconds = 60;
  text_map meta;
  strings command_line;
  build_options build;
  std::optional<shard_role> shard;
};

class run {
 public:
  /// Reads the inputs, and only then creates the run folder, or opens the one to resume.
  /// Throws input_error for a bad input, a folder that is taken, or a resumed run that has changed.
  run(matrix_spec spec, const run_options& options, progress& report);
  run(const run&) = delete;
  run& operator=(const run&) = delete;

  /// The stages, in this order. Each stores what it learns at once, and skips what is stored.
  void build();
  /// With a `dump` folder, each output is written to `dump/<workload>/<variant>`.
  void check(const fs::path& dump = {});
  /// With `seconds`, it races for that much longer, whatever the run's budget.
  void race(std::optional<double> seconds = {});
  /// Comes after `build`, in place of the other two.
  screening_result screen(const screening_plan& plan);
  /// Lets a variant be timed without a check, for a figure that goes into no verdict.
  void leave_unchecked(const std::string& name, const std::string& reason);
  /// Checks one variant on every workload. Returns whether it is `ok` on some, and `wrong` on none.
  bool passes_check(const std::string& name);
  /// A record that says why a variant is not `ok`, if there is one. A `wrong` one comes first.
  const results::check_record* fault_of(const std::string& name) const;

  const fs::path& folder() const { return folder_; }
  const matrix_spec& spec() const { return spec_; }
  const std::vector<variant>& variants() const { return variants_; }
  /// Each is complete after `build`.
  const std::vector<workload>& workloads() const { return workloads_; }
  const std::vector<built_module>& modules() const { return modules_; }
  subject& raced() { return *subject_; }
  recorder& store() { return *store_; }

 private:
  /// Sets a fingerprint, or refuses to resume if the stored one differs.
  void require_unchanged(const std::string& what, const std::string& fingerprint);
  [[noreturn]] void refuse_change(const std::string& what) const;
  /// Refuses to resume unless each module that was built before is built from the same again.
  void require_same_builds();
  /// Throws `error` if any has been deleted, which is no variant's fault.
  void require_built_files() const;
  /// A resumed run tries again what may have failed for a passing reason.
  bool needs_check(const workload& work, const variant& which) const;
  void check_one(const workload& work, const variant& which, const fs::path& dump);
  /// Fills in what only a build can tell of its variant.
  void describe(const built_module& module, results::variant_info& which);
  strings unsettled_workloads() const;
  race_context context_for(const timing_cpu& cpu);

  matrix_spec spec_;
  run_options options_;
  progress& report_;
  std::vector<variant> variants_;
  results::run_info info_;
  build_cache cache_;
  build_context context_;
  std::unique_ptr<subject> subject_;
  std::vector<workload> workloads_;
  std::vector<built_module> modules_;
  fs::path folder_;
  std::optional<file_lock> folder_lock_;
  std::optional<recorder> store_;
};

}  // namespace flagrace::matrix
