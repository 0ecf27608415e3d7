#include "tools/profile/disassembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/system/process.hpp"

namespace flagrace::tools {

std::vector<instruction> parse_disassembly(std::string_view listing,
                                           const matrix::symbol_range& range) {
  std::vector<instruction> code;
  for (const std::string& line : split(listing, "\n")) {
    const std::size_t colon = line.find(":\t");
    if (colon == std::string::npos) continue;
    const std::string whole = line.substr(colon + 2, line.find(" # ") - colon - 2);
    instruction& it = code.emplace_back(instruction{
        std::strtoull(line.c_str(), nullptr, 16) - range.start, std::string(trim(whole))});
    // `jne    1140 <main+0x20>`
    const std::size_t label = it.text.find(" <");
    if (label == std::string::npos || starts_with_any(it.text, "call bl\t adr")) continue;
    const std::size_t address = it.text.find_last_of(" \t", label - 1) + 1;
    const std::uint64_t target =
        std::strtoull(it.text.c_str() + address, nullptr, 16) - range.start;
    if (target >= range.size) continue;
    it.jumps_to = target;
    it.text = fmt::format("{}{:x}", it.text.substr(0, address), target);
  }
  return code;
}

std::vector<instruction> disassemble(const std::string& binary, const matrix::symbol_range& range) {
  if (!find_program("objdump")) return {};
  const program_result listing = run_program(
      {{"objdump", "-d", "--no-show-raw-insn", fmt::format("--start-address={}", range.start),
        fmt::format("--stop-address={}", range.start + range.size), binary},
       {},
       {{"DEBUGINFOD_URLS", ""}, {"LC_ALL", "C"}}});
  return parse_disassembly(listing.out, range);
}

std::span<const instruction> machine_loop_at(const std::vector<instruction>& code,
                                             std::uint64_t offset) {
  const auto at = [&](std::uint64_t place) {
    return std::ranges::lower_bound(code, place, {}, &instruction::offset);
  };
  std::span<const instruction> loop;
  for (auto last = at(offset); last != code.end(); ++last) {
    if (last->jumps_to.value_or(offset + 1) > offset) continue;
    const std::span<const instruction> found(at(*last->jumps_to), last + 1);
    if (loop.empty() || found.size() < loop.size()) loop = found;
  }
  return loop;
}

}  // namespace flagrace::tools
