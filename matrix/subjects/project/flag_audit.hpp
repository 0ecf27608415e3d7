#pragma once

// Compares what a file was really compiled with to what its variant says.

#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

/// The C and C++ files that a compiler's command line compiles. None if it only links or asks.
strings compiled_files(const strings& line);

/// Whether a word of a command line shows it to be one of the tests that configuring makes.
bool is_configure_test(const std::string& word);

/// What a flag sets: equal for -O2 and -O3, -fx and -fno-x, -DX=1 and -UX. Empty if flags of its
/// kind add up and cannot override each other.
std::string setting_of(const std::string& flag);

/// Why a compile line does not give the `wanted` flags their meaning, as in `is compiled with -O3,
/// which overrides -O2`. Empty if it does. `compiler` is asked what the -m flags amount to.
std::string find_flag_conflict(const strings& line, const strings& wanted,
                               const fs::path& compiler);

/// The line's flags that may bear on its instructions or on its floating point.
strings limit_flags(const strings& line);

/// The line's flags that change speed in a way that `wanted` says nothing about.
strings unasked_flags(const strings& line, const strings& wanted);

}  // namespace flagrace::matrix
