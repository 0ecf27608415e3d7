#pragma once

// What GCC and Clang mean by -ffast-math, by an -O level and by -march, and what they do unasked.

#include "tools/explain/flag_parts.hpp"

namespace flagrace::tools {

/// `-fno-x` for `-fx`, and so on. Empty if the option has none.
strings opposite_of(const strings& option);

/// Given the `parts` that two variants of one compiler spell out, adds those that umbrella flags
/// hold and the compiler's defaults, says of what kind each is, and puts the narrowest first.
void add_known_parts(const matrix::variant& base, const matrix::variant& variant,
                     const matrix::build_context& context, std::vector<flag_part>& parts);

}  // namespace flagrace::tools
