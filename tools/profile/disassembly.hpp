#pragma once

// A function's instructions, and the loops among them.

#include <optional>
#include <span>

#include "matrix/build/elf.hpp"

namespace flagrace::tools {

struct instruction {
  /// Within the function.
  std::uint64_t offset = 0;
  /// As objdump prints it. A jump within the function names an offset.
  std::string text;
  std::optional<std::uint64_t> jumps_to;
};

/// Empty if there is no objdump.
std::vector<instruction> disassemble(const std::string& binary, const matrix::symbol_range& range);
std::vector<instruction> parse_disassembly(std::string_view listing,
                                           const matrix::symbol_range& range);

/// The shortest stretch around the offset that ends with a jump back to its start. Empty if there
/// is none.
std::span<const instruction> machine_loop_at(const std::vector<instruction>& code,
                                             std::uint64_t offset);

}  // namespace flagrace::tools
