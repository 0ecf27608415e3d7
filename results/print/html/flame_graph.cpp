#include "results/print/html/flame_graph.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "results/print/html/markup.hpp"
#include "support/text.hpp"

namespace flagrace::results {
namespace {

using html::markup;

constexpr int row_height = 18;
constexpr int title_height = 28;
constexpr std::size_t deepest_stack = 256;
constexpr double least_share = 0.001;

struct frame {
  double weight = 0;
  /// Positions in the list of frames, by name.
  std::map<std::string, std::size_t> callees;
};

/// The first frame is the root.
std::vector<frame> merge_stacks(std::string_view folded) {
  std::vector<frame> frames(1);
  for (const std::string& line : split(folded, "\n")) {
    const std::size_t gap = line.find_last_of(" \t");
    if (gap == std::string::npos) continue;
    const double weight = parse_number(std::string_view(line).substr(gap)).value_or(0);
    if (!std::isfinite(weight) || weight <= 0) continue;
    strings names = split(std::string_view(line).substr(0, gap), ";");
    names.resize(std::min(names.size(), deepest_stack));
    std::size_t at = 0;
    frames[at].weight += weight;
    for (const std::string& name : names) {
      at = frames[at].callees.emplace(name, frames.size()).first->second;
      if (at == frames.size()) frames.emplace_back();
      frames[at].weight += weight;
    }
  }
  return frames;
}

struct box {
  std::string_view name;
  double start = 0;
  double share = 0;
  int depth = 0;
};

void lay_out(const std::vector<frame>& frames, std::size_t at, const box& place,
             std::vector<box>& boxes) {
  if (!(place.share >= least_share)) return;
  boxes.push_back(place);
  double start = place.start;
  for (const auto& callee : frames[at].callees) {
    const double share = frames[callee.second].weight / frames[0].weight;
    lay_out(frames, callee.second, {callee.first, start, share, place.depth + 1}, boxes);
    start += share;
  }
}

/// A pale, warm colour that a name keeps from graph to graph. Dark text reads on all of them.
std::string colour_of(std::string_view name) {
  unsigned mix = 0;
  for (const char letter : name) mix = (mix * 31 + static_cast<unsigned char>(letter)) % 9973;
  return fmt::format("hsl({},85%,{}%)", 12 + mix % 38, 68 + mix / 38 % 12);
}

/// A narrow frame has room only for the start of its label, which must not be a namespace.
std::string_view frame_label(const box& place) {
  constexpr double least_share_in_full = 0.3;
  const std::size_t scope = place.name.substr(0, place.name.find_first_of("<(")).rfind("::");
  const bool is_whole = place.share >= least_share_in_full || scope == std::string_view::npos;
  return is_whole ? place.name : place.name.substr(scope + 2);
}

}  // namespace

std::string flame_graph_svg(std::string_view folded, std::string_view title) {
  const std::vector<frame> frames = merge_stacks(folded);
  std::vector<box> boxes;
  if (frames[0].weight > 0) lay_out(frames, 0, {"all", 0, 1, 0}, boxes);
  int deepest = 0;
  for (const box& place : boxes) deepest = std::max(deepest, place.depth);

  markup svg(R"(<svg xmlns="http://www.w3.org/2000/svg" class="flame" width="100%" height="{}" )"
             R"(font-family="sans-serif" font-size="12">)"
             R"(<text x="2" y="17" font-size="14" fill="currentColor">{}{}</text>)"
             "\n",
             title_height + (deepest + 1) * row_height, title,
             boxes.empty() ? " (no samples)" : "");
  for (const box& place : boxes) {
    // An inner <svg> clips its label, at whatever width the picture is shown.
    svg.add(R"(<svg x="{:.3f}%" y="{}" width="{:.3f}%" height="{}"><title>{} ({:.1f}%)</title>)"
            R"(<rect width="100%" height="100%" fill="{}" stroke="#fff" stroke-opacity=".7"/>)"
            R"(<text x="4" y="13" fill="#1a1a1a">{}</text></svg>)"
            "\n",
            100 * place.start, title_height + (deepest - place.depth) * row_height,
            100 * place.share, row_height, place.name, 100 * place.share, colour_of(place.name),
            frame_label(place));
  }
  return svg.add("</svg>\n").text();
}

}  // namespace flagrace::results
