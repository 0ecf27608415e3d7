#include "tools/profile/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "matrix/build/elf.hpp"
#include "tools/profile/instructions.hpp"

namespace flagrace::tools {

std::string name_of_symbol(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      &std::free);
  // GCC calls its copies of a C function `f.part.0` and the like.
  return name ? short_function_name(name.get()) : symbol.substr(0, symbol.find_first_of("@.", 1));
}

bool is_library_file(const std::string& file) {
  for (const char* part : {"/usr/include/", "/usr/lib/", "/include/flagrace/", "/include/xsimd/",
                           "/include/Vc/", "/include/hwy/", "/include/c++/"}) {
    if (contains(file, part)) return true;
  }
  return false;
}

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
  const auto frames_at = [&](const std::string& symbol, std::uint64_t offset) {
    const auto range = symbols.find(symbol);
    std::vector<source_frame> frames;
    if (range != symbols.end()) frames = sources.frames_at(range->second.start + offset);
    source_frame holder = frames.empty() ? source_frame() : frames.back();
    if (!frames.empty()) frames.pop_back();
    std::erase_if(frames, [](const source_frame& frame) { return is_library_file(frame.file); });
    for (source_frame& frame : frames) frame.function = name_of_symbol(frame.function);
    // The symbol's name is the fuller one.
    holder.function = symbol == "[unknown]" && binary != symbol
                          ? '[' + fs::path(binary).filename().string() + ']'
                          : name_of_symbol(symbol);
    frames.push_back(std::move(holder));
    return frames;
  };
  for (auto& [where, site] : sites) {
    const auto& [symbol, offset] = where;
    site.frames = frames_at(symbol, offset);
    const auto samples = samples_by_symbol.find(symbol);
    if (!symbols.contains(symbol) || samples == samples_by_symbol.end() || samples->second < 3)
      continue;
    const auto [entry, is_new] = code_.try_emplace({binary, symbol});
    if (is_new) entry->second = disassemble(binary, symbols.at(symbol));
    const std::vector<instruction>& code = entry->second;
    const auto here = std::ranges::lower_bound(code, offset, {}, &instruction::offset);
    if (here == code.end()) continue;
    if (here != code.begin()) site.bits = arithmetic_bits(std::prev(here)->text);
    if (site.bits == 0) site.bits = arithmetic_bits(here->text);
    site.loop = machine_loop_at(code, offset);
    if (!site.loop.empty()) site.loop_frames = frames_at(symbol, site.loop.back().offset);
  }
}

const code_site& symbolizer::site(const stack_frame& frame, bool is_innermost) const {
  return binaries_.at(frame.binary).at(place_of(frame, is_innermost));
}

}  // namespace flagrace::tools
