#include "tools/profile/hot_spots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/profile/instructions.hpp"
#include "tools/profile/symbols.hpp"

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

/// The remark on the nearest loop that starts at or just above one of the site's lines.
loop_remarks::const_iterator loop_around(const code_site& site, const loop_remarks& remarks) {
  constexpr int longest_loop_lines = 12;
  for (const source_frame& frame : site.frames) {
    const std::string file = fs::path(frame.file).filename();
    auto found = remarks.upper_bound({file, frame.line});
    if (found == remarks.begin()) continue;
    --found;
    if (found->first.first == file && frame.line - found->first.second <= longest_loop_lines)
      return found;
  }
  return remarks.end();
}

}  // namespace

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

hot_spots find_hot_spots(const recorded_stacks& recorded, const loop_remarks& remarks) {
  const symbolizer symbols(recorded);
  hot_spots found{.event = recorded.event};
  std::map<std::string, int> folded;
  std::map<loop_remarks::key_type, std::pair<unvectorised_loop, sample_tally>> loops;
  for (const std::vector<stack_frame>& stack : recorded.stacks) {
    if (std::none_of(stack.begin(), stack.end(), is_root)) ++found.cut_stacks;
    const code_site unknown{{{"[unknown]"}}};
    const code_site& site = stack.empty() ? unknown : symbols.site(stack[0], true);
    std::vector<sample_tally*> tallies = {&found.total, &found.functions[site.frames[0].function]};
    if (const auto loop = loop_around(site, remarks);
        loop != remarks.end() && !loop->second.empty()) {
      auto& [described, tally] = loops[loop->first];
      described = {fmt::format("{}:{}", loop->first.first, loop->first.second),
                   site.frames[0].function, tally.samples + 1, loop->second};
      tallies.push_back(&tally);
    }
    for (sample_tally* tally : tallies) {
      ++tally->samples;
      if (site.bits != 0) ++tally->by_bits[site.bits];
    }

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
  for (const auto& [place, loop] : loops) {
    // A loop over lanes is packed already, and has no need of the vectoriser.
    const bool is_packed =
        loop.second.packed_share().value_or(found.total.packed_share().value_or(0)) > 0.5;
    if (!is_packed && loop.first.samples * 50 >= found.total.samples)
      found.loops.push_back(loop.first);
  }
  std::stable_sort(found.loops.begin(), found.loops.end(),
                   [](const auto& a, const auto& b) { return a.samples > b.samples; });
  return found;
}

}  // namespace flagrace::tools
