#include "tools/profile/symbols.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "matrix/build/elf.hpp"
#include "support/system/process.hpp"
#include "tools/profile/instructions.hpp"

namespace flagrace::tools {
namespace {

std::string name_of_symbol(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      &std::free);
  return name ? short_function_name(name.get()) : symbol.substr(0, symbol.find('@'));
}

bool is_library_code(const source_frame& frame) {
  for (const char* part : {"/usr/include/", "/usr/lib/", "/include/flagrace/", "/include/xsimd/",
                           "/include/Vc/", "/include/c++/"}) {
    if (contains(frame.file, part)) return true;
  }
  return false;
}

/// `code_site::bits` by offset.
std::map<std::uint64_t, int> disassemble(const std::string& binary,
                                         const matrix::symbol_range& range) {
  std::map<std::uint64_t, int> bits;
  int before = 0;
  if (!find_program("objdump")) return bits;
  const program_result listing = run_program(
      {{"objdump", "-d", "--no-show-raw-insn", fmt::format("--start-address={}", range.start),
        fmt::format("--stop-address={}", range.start + range.size), binary},
       {},
       {{"DEBUGINFOD_URLS", ""}, {"LC_ALL", "C"}}});
  for (const std::string& line : split(listing.out, "\n")) {
    const std::size_t colon = line.find(":\t");
    if (colon == std::string::npos) continue;
    const int own = arithmetic_bits(std::string_view(line).substr(colon + 2));
    bits[std::strtoull(line.c_str(), nullptr, 16) - range.start] = before != 0 ? before : own;
    before = own;
  }
  return bits;
}

}  // namespace

std::string short_function_name(std::string_view demangled) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = demangled; !rest.empty(); rest.remove_prefix(1)) {
    while (rest.starts_with(anonymous)) rest.remove_prefix(anonymous.size());
    if (depth == 0 && rest.starts_with("operator")) {
      // Its own brackets open nothing.
      const std::size_t length =
          rest.starts_with("operator()") ? 10 : std::min(rest.find_first_of("( ", 9), rest.size());
      name += rest.substr(0, length);
      rest.remove_prefix(length - 1);
    } else if (contains("<([", rest.substr(0, 1))) {
      ++depth;
    } else if (contains(">)]", rest.substr(0, 1))) {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && rest.starts_with(" const")) {
      rest.remove_prefix(5);
    } else if (depth == 0) {
      name += rest[0];
    }
  }
  // What stands before a space is the return type of a template.
  const strings words = split(name, " ");
  return words.empty() ? std::string(demangled) : words.back();
}

symbolizer::place symbolizer::place_of(const stack_frame& frame, bool is_innermost) {
  // A return address may already belong to the next line, or the next inlined function.
  return {frame.symbol, frame.offset - (is_innermost || frame.offset == 0 ? 0 : 1)};
}

symbolizer::symbolizer(const recorded_stacks& recorded) {
  std::map<std::string, std::map<std::string, int>> samples;
  for (const auto& stack : recorded.stacks) {
    if (!stack.empty()) ++samples[stack[0].binary][stack[0].symbol];
    for (std::size_t i = 0; i < stack.size(); ++i)
      binaries_[stack[i].binary][place_of(stack[i], i == 0)];
  }
  for (auto& [binary, sites] : binaries_) resolve(binary, sites, samples[binary]);
}

void symbolizer::resolve(const std::string& binary, binary_sites& sites,
                         const std::map<std::string, int>& samples_by_symbol) {
  const bool is_read = fs::is_regular_file(binary) && !binary.ends_with("/flagrace-worker");
  const auto symbols =
      (is_read ? matrix::inspect_binary(binary) : matrix::binary_facts()).functions;
  const debug_info sources(binary);
  std::map<std::string, std::map<std::uint64_t, int>> bits;
  for (auto& [where, site] : sites) {
    const auto& [symbol, offset] = where;
    const auto range = symbols.find(symbol);
    if (range != symbols.end()) site.frames = sources.frames_at(range->second.start + offset);
    source_frame holder = site.frames.empty() ? source_frame() : site.frames.back();
    if (!site.frames.empty()) site.frames.pop_back();
    std::erase_if(site.frames, is_library_code);
    for (source_frame& frame : site.frames) frame.function = name_of_symbol(frame.function);
    // The symbol's name is the fuller one.
    holder.function = symbol == "[unknown]" && binary != symbol
                          ? '[' + fs::path(binary).filename().string() + ']'
                          : name_of_symbol(symbol);
    site.frames.push_back(std::move(holder));

    const auto samples = samples_by_symbol.find(symbol);
    if (range == symbols.end() || samples == samples_by_symbol.end() || samples->second < 3)
      continue;
    if (!bits.contains(symbol)) bits[symbol] = disassemble(binary, range->second);
    site.bits = bits[symbol][offset];
  }
}

const code_site& symbolizer::site(const stack_frame& frame, bool is_innermost) const {
  return binaries_.at(frame.binary).at(place_of(frame, is_innermost));
}

}  // namespace flagrace::tools
