#pragma once

// Why is it faster or slower? The flags, the functions, the loops, and what else to try.

#include "tools/explain/races.hpp"

namespace flagrace::tools {

/// `pair` has raced the two, and gets their profiles. Fills in the rest of `told`.
void explain_speed(race_setting setting, side_race& pair, const matrix::variant& against,
                   const matrix::variant& variant, results::explanation& told);

}  // namespace flagrace::tools
