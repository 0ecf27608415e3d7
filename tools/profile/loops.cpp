#include "tools/profile/loops.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "tools/profile/advice.hpp"
#include "tools/profile/hot_spots.hpp"

namespace flagrace::tools {
namespace {

constexpr int longest_loop_lines = 12;
constexpr std::size_t most_listed_instructions = 120;

struct source_loop {
  source_frame start;
  std::string remark;
  sample_tally tally;
  /// By line of its file.
  std::map<int, int> lines;
  /// Each copy by its last instruction.
  std::map<const instruction*, std::pair<std::span<const instruction>, int>> copies;
  std::map<const instruction*, int> instructions;
};

/// The jump that closes a loop may belong to a line of its body. The compiler's remarks tell where
/// the loop starts.
std::pair<source_frame, std::string> start_of(const code_site& site, const loop_remarks& remarks) {
  for (source_frame frame : site.loop_frames) {
    // The compiler may have been given a relative path.
    for (std::string file = frame.file; !file.empty();
         file.erase(0, std::min(file.find('/'), file.size() - 1) + 1)) {
      auto found = remarks.upper_bound({file, frame.line});
      if (found == remarks.begin() || (--found)->first.first != file) continue;
      if (frame.line - found->first.second > longest_loop_lines) break;
      frame.line = found->first.second;
      return {frame, found->second};
    }
  }
  return {site.loop_frames.at(0), ""};
}

std::vector<results::listing_line> source_of(const source_loop& loop) {
  std::vector<results::listing_line> listing;
  int last = loop.start.line;
  for (const auto& [line, samples] : loop.lines) {
    if (line <= loop.start.line + 3 * longest_loop_lines) last = std::max(last, line);
  }
  std::istringstream file(read_start(loop.start.file, std::size_t{1} << 26));
  std::string text;
  for (int line = 1; line <= last && std::getline(file, text); ++line) {
    if (line < loop.start.line) continue;
    if (text.ends_with('\r')) text.pop_back();
    listing.push_back({std::to_string(line), text.substr(0, 200),
                       loop.lines.contains(line) ? loop.lines.at(line) : 0});
  }
  return listing;
}

std::vector<results::listing_line> code_of(const source_loop& loop) {
  std::span<const instruction> code = std::ranges::max_element(loop.copies, {}, [](auto& copy) {
                                        return copy.second.second;
                                      })->second.first;
  const auto samples_at = [&](const instruction& it) {
    return loop.instructions.contains(&it) ? loop.instructions.at(&it) : 0;
  };
  if (code.size() > most_listed_instructions) {
    const auto hottest =
        static_cast<std::size_t>(std::ranges::max_element(code, {}, samples_at) - code.begin());
    const std::size_t first = hottest - std::min(hottest, most_listed_instructions / 2);
    code = code.subspan(std::min(first, code.size() - most_listed_instructions),
                        most_listed_instructions);
  }
  std::vector<results::listing_line> listing;
  for (const instruction& it : code)
    listing.push_back({fmt::format("{:x}", it.offset), it.text, samples_at(it)});
  return listing;
}

}  // namespace

std::vector<results::loop_listing> find_hot_loops(const recorded_stacks& recorded,
                                                  const symbolizer& symbols,
                                                  const compiler_remarks& remarks) {
  std::map<std::pair<std::string, int>, source_loop> loops;
  for (const std::vector<stack_frame>& stack : recorded.stacks) {
    if (stack.empty()) continue;
    const code_site& site = symbols.site(stack[0], true);
    if (site.loop.empty() || site.loop_frames.at(0).line == 0) continue;
    const auto [start, remark] = start_of(site, remarks.loops);
    source_loop& loop = loops[{start.file, start.line}];
    loop.start = start;
    loop.remark = remark;
    loop.tally.add(site.bits);
    const auto own = std::ranges::find(site.frames, start.file, &source_frame::file);
    if (own != site.frames.end()) ++loop.lines[own->line];
    ++loop.copies.try_emplace(&site.loop.back(), site.loop, 0).first->second.second;
    ++loop.instructions[&*std::ranges::lower_bound(site.loop, stack[0].offset, {},
                                                   &instruction::offset)];
  }

  std::vector<results::loop_listing> listings;
  for (const auto& [place, loop] : loops) {
    const double share = loop.tally.samples / static_cast<double>(recorded.stacks.size());
    if (share < 0.02) continue;
    results::loop_listing& it = listings.emplace_back(results::loop_listing{
        .place = fmt::format("{}:{}", fs::path(place.first).filename().string(), place.second),
        .function = loop.start.function,
        .share = share,
        .width = loop.tally.width(),
        .source = source_of(loop),
        .code = code_of(loop)});
    // A loop over lanes is packed already, and has no need of the vectoriser.
    if (loop.tally.packed_share().value_or(0) > 0.5 || loop.remark.empty()) continue;
    it.remark = loop.remark;
    it.advice = advice_for(it, remarks.has_strict_cost_model);
  }
  std::ranges::stable_sort(listings, std::greater(), &results::loop_listing::share);
  return listings;
}

}  // namespace flagrace::tools
