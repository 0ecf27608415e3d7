#pragma once

// What a variant may ask of the CPU, and of floating point.

#include "results/summary/summary.hpp"

namespace flagrace::results {

struct limits {
  /// The highest x86-64 level, from 1 to 4; or 0 for any instructions.
  int isa_level = 0;
  bool is_fp_strict = false;
};

/// 1 to 4 for `x86-64-v1` to `x86-64-v4`, 1 for `x86-64`, and 0 for anything else.
int isa_level(const std::string& name);

/// `max_isa` is a level's name, or empty. Throws input_error.
limits limits_of(const std::string& max_isa, bool is_fp_strict);

/// Why the variant is outside the limits, as in `may use SSE4A`. Empty if it is within them.
std::string breach_of(const limits& allowed, const variant_info& variant, const summary& results);

}  // namespace flagrace::results
