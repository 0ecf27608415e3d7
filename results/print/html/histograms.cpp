#include <algorithm>
#include <cmath>

#include "results/print/document/numbers.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {
namespace {

// The plot's place in a picture of 320 by 170.
constexpr double left = 38;
constexpr double right = 312;
constexpr double top = 8;
constexpr double bottom = 134;

bool is_drawable(const finding& it) { return !it.counts.empty() && it.high > it.low; }

/// `mass_gev` as `mass (GeV)`.
std::string label_of(std::string name) {
  if (name.ends_with("_gev")) name.replace(name.size() - 4, 4, " (GeV)");
  if (name.ends_with("_mev")) name.replace(name.size() - 4, 4, " (MeV)");
  std::ranges::replace(name, '_', ' ');
  return name;
}

markup outline_of(const finding& it, double most) {
  markup path("M{} {}", left, bottom);
  const double width = (right - left) / static_cast<double>(it.counts.size());
  for (const std::uint32_t count : it.counts) {
    path.add("V{:.1f}h{:.3f}", bottom - (bottom - top) * count / most, width);
  }
  return path.add("V{}", bottom);
}

markup axes_of(const finding& it, double most) {
  markup axes;
  for (const double tick : round_ticks(0, most, 5)) {
    const double y = bottom - (bottom - top) * tick / most;
    axes.add(R"(<path class="rule" d="M{} {:.1f}H{}"/>)"
             R"(<text class="count" x="{}" y="{:.1f}">{:g}</text>)",
             left, y, right, left - 4, y + 3, tick);
  }
  for (const double tick : round_ticks(it.low, it.high, 7)) {
    const double x = left + (right - left) * (tick - it.low) / (it.high - it.low);
    axes.add(R"(<path class="rule" d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{2}">{3:g}</text>)", x,
             bottom, bottom + 15, tick);
  }
  return axes.add(R"(<text x="{}" y="166">{}</text>)", (left + right) / 2,
                  label_of(it.histogram_of));
}

markup figure_of(const finding& it, const finding* other) {
  double most = std::max(std::ranges::max(it.counts), 4U);
  if (other != nullptr) most = std::max<double>(most, std::ranges::max(other->counts));
  markup shapes(R"({}<path class="area" d="{}"/>)", axes_of(it, most), outline_of(it, most));
  if (other != nullptr) shapes.add(R"(<path class="other" d="{}"/>)", outline_of(*other, most));
  markup figures;
  for (const auto& figure : it.figures) {
    const bool is_whole = figure.second == std::floor(figure.second);
    figures.add("<dt>{}</dt><dd>{}</dd>", label_of(figure.first),
                significant(figure.second, is_whole ? 1 : 4));
  }
  return markup(R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 320 170" role="img" )"
                R"(aria-label="{0}: {1}">{2}</svg><dl>{3}</dl></figure>)"
                "\n",
                it.subject, it.histogram_of, shapes, figures);
}

const finding* same_axis_in(const row* other, const finding& it) {
  if (other == nullptr) return nullptr;
  const auto found = std::ranges::find_if(other->findings, [&](const finding& twin) {
    return twin.subject == it.subject && is_drawable(twin) && twin.low == it.low &&
           twin.high == it.high;
  });
  return found == other->findings.end() ? nullptr : &*found;
}

}  // namespace

markup histograms(const summary& results, const ranking& where) {
  std::vector<const row*> rows = results.rows_of(where);
  std::erase_if(rows,
                [](const row* it) { return std::ranges::none_of(it->findings, is_drawable); });
  if (rows.empty()) return {};
  const auto first_that = [&](const auto& test) {
    const auto found = std::ranges::find_if(rows, test);
    return found == rows.end() ? nullptr : *found;
  };
  const row* shown = first_that(
      [&](const row* it) { return !where.leaders.empty() && it->variant == where.leaders[0]; });
  if (shown == nullptr) shown = rows[0];
  // A wrong variant is the telling contrast. Without one, the baseline shows that nothing moved.
  const row* other = first_that([](const row* it) { return it->outcome == status::wrong; });
  if (other == nullptr)
    other = first_that([&](const row* it) { return it->variant == where.baseline; });
  if (other == shown) other = nullptr;

  markup figures;
  for (const finding& it : shown->findings) {
    if (is_drawable(it)) figures += figure_of(it, same_axis_in(other, it));
  }
  std::string explanation = fmt::format("Filled: {}.", shown->variant);
  if (other != nullptr) {
    explanation += fmt::format(" Dashed: {}, {}.", other->variant,
                               other->outcome == status::wrong ? "which is wrong" : "the baseline");
  }
  const bool is_physics = results.workload(where.workload).kernel == "particle";
  return titled(is_physics ? "Reconstructed mass peaks" : "Output", explanation,
                markup(R"(<div class="figures">{}</div>)", figures));
}

}  // namespace flagrace::results::html
