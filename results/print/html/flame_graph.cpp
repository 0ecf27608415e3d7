#include "results/print/html/flame_graph.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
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
  /// The same stack in the graph that this is compared with, if it has it.
  const frame* twin = nullptr;
};

void lay_out(const std::vector<frame>& frames, const std::vector<frame>& others, std::size_t at,
             const box& place, std::vector<box>& boxes) {
  if (!(place.share >= least_share)) return;
  boxes.push_back(place);
  double start = place.start;
  for (const auto& callee : frames[at].callees) {
    const double share = frames[callee.second].weight / frames[0].weight;
    const bool has_twin = place.twin != nullptr && place.twin->callees.contains(callee.first);
    lay_out(frames, others, callee.second,
            {callee.first, start, share, place.depth + 1,
             has_twin ? &others[place.twin->callees.at(callee.first)] : nullptr},
            boxes);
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

struct paint {
  std::string colour;
  std::string remark;
};

std::string draw(const std::vector<frame>& frames, const std::vector<frame>& others,
                 std::string_view title, const std::function<paint(const box&)>& paint_of) {
  std::vector<box> boxes;
  if (frames[0].weight > 0) lay_out(frames, others, 0, {"all", 0, 1, 0, others.data()}, boxes);
  int deepest = 0;
  for (const box& place : boxes) deepest = std::max(deepest, place.depth);

  markup svg(R"(<svg xmlns="http://www.w3.org/2000/svg" class="flame" width="100%" height="{}" )"
             R"(font-family="sans-serif" font-size="12">)"
             R"(<text x="2" y="17" font-size="14" fill="currentColor">{}{}</text>)"
             "\n",
             title_height + (deepest + 1) * row_height, title,
             boxes.empty() ? " (no samples)" : "");
  for (const box& place : boxes) {
    const paint painted = paint_of(place);
    // An inner <svg> clips its label, at whatever width the picture is shown.
    svg.add(R"(<svg x="{:.3f}%" y="{}" width="{:.3f}%" height="{}"><title>{} ({:.1f}%{})</title>)"
            R"(<rect width="100%" height="100%" fill="{}" stroke="#fff" stroke-opacity=".7"/>)"
            R"(<text x="4" y="13" fill="#1a1a1a">{}</text></svg>)"
            "\n",
            100 * place.start, title_height + (deepest - place.depth) * row_height,
            100 * place.share, row_height, place.name, 100 * place.share, painted.remark,
            painted.colour, frame_label(place));
  }
  return svg.add("</svg>\n").text();
}

}  // namespace

std::string flame_graph_svg(std::string_view folded, std::string_view title) {
  return draw(merge_stacks(folded), merge_stacks(""), title,
              [](const box& place) { return paint{colour_of(place.name)}; });
}

std::string differential_flame_graph_svg(std::string_view slower, std::string_view faster,
                                         double time_ratio, std::string_view title) {
  const std::vector<frame> others = merge_stacks(faster);
  return draw(merge_stacks(slower), others, title, [&](const box& place) {
    const double weight = place.twin != nullptr ? place.twin->weight : 0;
    const double change = time_ratio * weight / std::max(others[0].weight, 1.0) / place.share - 1;
    return paint{fmt::format("hsl({},80%,{:.0f}%)", change < 0 ? 210 : 15,
                             94 - 30 * std::sqrt(std::min(std::abs(change), 1.0))),
                 fmt::format("; {:+.0f}% in the faster variant", 100 * change)};
  });
}

}  // namespace flagrace::results
