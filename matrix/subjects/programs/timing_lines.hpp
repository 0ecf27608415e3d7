#pragma once

// Tells the timings in a program's output from its results. A lifetime in ns and a velocity in m/s
// are results, so a unit alone never makes a timing.

#include <string>

namespace flagrace::matrix {

/// Whether the line speaks of the computer's time, as in `elapsed`, `CPU time` or `MB/s`.
bool names_a_clock(const std::string& line);

/// The line with `#` for each number that has a unit of time or of rate, or follows a clock's name.
std::string without_times(const std::string& line);

}  // namespace flagrace::matrix
