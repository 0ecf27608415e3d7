#pragma once

// What a variant may ask of the CPU, and of floating point.

#include "results/summary/summary.hpp"
#include "support/instruction_sets.hpp"

namespace flagrace::results {

struct limits {
  /// The rank of the highest level; or 0 for any instructions.
  int isa_level = 0;
  bool is_fp_strict = false;
  /// That of the level.
  architecture family = architecture::x86_64;
};

/// The rank of the level with that name, or 0 if there is none.
int isa_level(const std::string& name);

/// `max_isa` is a level's name, or empty. Throws input_error.
limits limits_of(const std::string& max_isa, bool is_fp_strict);

/// Why the variant is outside the limits, as in `may use SSE4A`. Empty if it is within them.
std::string breach_of(const limits& allowed, const variant_info& variant, const summary& results);

}  // namespace flagrace::results
