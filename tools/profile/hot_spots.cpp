#include "tools/profile/hot_spots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/profile/instructions.hpp"
#include "tools/profile/loops.hpp"

namespace flagrace::tools {
namespace {

constexpr int fewest_arithmetic_samples = 3;

bool is_harness(const stack_frame& frame) {
  return frame.binary.ends_with("/flagrace-worker") || contains(frame.binary, "/libbenchmark.so") ||
         frame.symbol.starts_with("_ZNK9benchmark8internal17BenchmarkInstance3Run");
}

bool is_root(const stack_frame& frame) {
  static const strings roots =
      split("main _start __libc_start_call_main start_thread __clone __clone3 clone3", " ");
  return is_harness(frame) || frame.symbol.starts_with("__libc_start_main") ||
         contains(roots, frame.symbol);
}

}  // namespace

void sample_tally::add(int bits) {
  ++samples;
  if (bits != 0) ++by_bits[bits];
}

std::optional<double> sample_tally::packed_share() const {
  int arithmetic = 0;
  int packed = 0;
  for (const auto& [bits, count] : by_bits) {
    arithmetic += count;
    if (bits != scalar_bits) packed += count;
  }
  if (arithmetic < fewest_arithmetic_samples) return std::nullopt;
  return static_cast<double>(packed) / arithmetic;
}

std::string sample_tally::width() const {
  if (!packed_share()) return {};
  const int bits =
      std::max_element(by_bits.begin(), by_bits.end(), [](const auto& a, const auto& b) {
        return a.second < b.second;
      })->first;
  return bits == scalar_bits ? "scalar" : fmt::format("{}-bit", bits);
}

hot_spots find_hot_spots(const recorded_stacks& recorded, const compiler_remarks& remarks) {
  const symbolizer symbols(recorded);
  hot_spots found{.event = recorded.event, .loops = find_hot_loops(recorded, symbols, remarks)};
  std::map<std::string, int> folded;
  for (const std::vector<stack_frame>& stack : recorded.stacks) {
    if (std::none_of(stack.begin(), stack.end(), is_root)) ++found.cut_stacks;
    const code_site unknown{{{"[unknown]"}}};
    const code_site& site = stack.empty() ? unknown : symbols.site(stack[0], true);
    found.total.add(site.bits);
    found.functions[site.frames[0].function].add(site.bits);
    if (!site.frames[0].file.empty())
      found.files.emplace(site.frames[0].function, site.frames[0].file);

    // What lies above the timed region is the same for every variant.
    strings names;
    for (std::size_t i = 0; i == 0 || (i < stack.size() && !is_harness(stack[i])); ++i) {
      for (const source_frame& frame : (i == 0 ? site : symbols.site(stack[i], false)).frames) {
        std::string& name = names.emplace_back(printable(frame.function));
        std::replace(name.begin(), name.end(), ';', ':');
      }
    }
    ++folded[join({names.rbegin(), names.rend()}, ";")];
  }
  for (const auto& [stack, count] : folded) found.folded += fmt::format("{} {}\n", stack, count);
  return found;
}

}  // namespace flagrace::tools
