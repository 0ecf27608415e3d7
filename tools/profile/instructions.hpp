#pragma once

#include <string_view>

namespace flagrace::tools {

/// How many bits of data an instruction computes on, from its text as objdump prints it for x86-64
/// or AArch64: `scalar_bits` for floating point on one value, 128 to 512 for packed arithmetic, and
/// 0 for all else. Moves and bitwise operations are 0, since scalar code uses the packed forms too.
int arithmetic_bits(std::string_view instruction);

inline constexpr int scalar_bits = 1;

}  // namespace flagrace::tools
