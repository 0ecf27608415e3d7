#pragma once

#include <string>

namespace flagrace::tools {

/// x86-64 assembly in which each function sets the floating-point mode for itself and for the
/// libraries that it calls. With `flushes`, those that use floating point flush subnormal numbers
/// to zero.
std::string with_own_float_mode(const std::string& assembly, bool flushes);

}  // namespace flagrace::tools
