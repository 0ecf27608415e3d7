#pragma once

#include <map>

#include "matrix/subjects/common/subject.hpp"
#include "support/system/process.hpp"

namespace flagrace::matrix {

/// The user's `check_command`, run once for each variant however many workloads there are.
class check_gate {
 public:
  /// The last argument of `check` is the user's line. False if it tested nothing. Throws
  /// variant_fault if it fails.
  bool passes(const variant& which, program check, double timeout_seconds);

 private:
  std::map<std::string, program_result> runs_;
};

}  // namespace flagrace::matrix
