#pragma once

// The trial of a program: runs outside the race, which show how it can be raced without becoming
// another program. docs/method.md gives the rules.

#include <map>

#include "matrix/race/race_context.hpp"
#include "matrix/race/turns.hpp"

namespace flagrace::matrix {

struct trial_result {
  /// Its workload and machine are left for the caller.
  results::method_record method;
  /// By variant, where a plain run was made.
  std::map<std::string, pace> paces;
  /// Those that it reported beside the main one.
  strings timers;
  /// What a variant is expected to take in one block, and for one plain run.
  double entry_seconds = 0;
  double run_seconds = 0;
};

/// Where rivals might write the same file.
std::vector<fs::path> shared_folders(const race_context& context, const workload& work);

/// A variant that fails when it runs alone is recorded as such.
trial_result try_out(race_context& context, const workload& work);

}  // namespace flagrace::matrix
