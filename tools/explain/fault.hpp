#pragma once

// Why is it wrong? The flags, then the files, then the functions.

#include "tools/explain/trials.hpp"

namespace flagrace::tools {

struct fault_findings {
  /// All but its repair.
  results::explanation told;
  /// What to try as a repair, the fastest first.
  std::vector<matrix::variant> repairs;
};

/// `fault` is what the session has found in `variant`. Throws input_error if `against` has one too.
fault_findings trace_fault(trials& session, const matrix::variant& against,
                           const matrix::variant& variant, const trial_result& fault,
                           bool uses_sanitizers);

}  // namespace flagrace::tools
