#pragma once

// Profile-guided modules: built with counters, trained on the workloads, and built again.

#include <functional>

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// The training of one module.
struct training_run {
  const variant& which;
  /// The recipe's name.
  std::string name;
  /// The build with counters.
  fs::path module;
  /// For its workers: where they leave their counts.
  text_map environment;
  /// Trains on one workload, in the worker that `start` gives. One that fails is passed over.
  std::function<void(const workload& work, const std::function<std::unique_ptr<runner>()>& start)>
      exercise;
  /// The same for one plain run of a program.
  std::function<void(const plain_run& what)> run;
};

struct training {
  /// Changes if the workloads do, so that a cached profile is not used for others.
  std::string identity;
  /// Calls `exercise` or `run` for each workload that the module serves. May throw variant_fault.
  std::function<void(const training_run&)> train;
};

/// Turns the raw counts in `folder` into a profile that any build of `sources` can use. A relative
/// path to the compiler starts at `directory`. Throws variant_fault.
void finish_profile(const fs::path& folder, bool is_clang, const std::string& compiler,
                    const fs::path& directory, const strings& sources);

/// As `build_modules`, with a handover, and with a cached profile for the variants that have `pgo`.
std::vector<built_module> build_trained_modules(const std::vector<module_request>& requests,
                                                const build_context& context, const training& how);

}  // namespace flagrace::matrix
