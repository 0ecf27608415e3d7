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

/// `fault` is what the session has found in `variant`. `base` is taken to be right.
fault_findings trace_fault(trials& session, const matrix::variant& base,
                           const matrix::variant& variant, const trial_result& fault,
                           bool seeks_functions);

}  // namespace flagrace::tools
