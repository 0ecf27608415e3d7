// Every variant is drawn around its own median and on one scale, so that a noisy or two-humped
// variant stands out, and a drift of the machine shows as the same shape in every row.

#include <algorithm>
#include <array>
#include <cmath>

#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {
namespace {

constexpr std::size_t bins = 27;
constexpr std::size_t most_points = 150;
constexpr int height = 28;

struct sampled {
  const row* of = nullptr;
  double median_ns = 0;

  double deviation(const point& it) const { return it.time_ns / median_ns - 1; }
};

/// A round share that holds nearly all deviations. The rest are drawn at the edge.
double reach_of(const std::vector<sampled>& rows) {
  std::vector<double> sizes;
  for (const sampled& it : rows) {
    for (const point& at : it.of->course) sizes.push_back(std::abs(it.deviation(at)));
  }
  std::sort(sizes.begin(), sizes.end());
  for (const double reach : {0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5}) {
    if (quantile(sizes, 0.97) <= reach) return reach;
  }
  return 1;
}

markup distribution_cell(const sampled& it, double reach) {
  std::array<int, bins> counts{};
  for (const point& at : it.of->course) {
    const double share = std::clamp(it.deviation(at) / reach, -1.0, 1.0);
    ++counts[static_cast<std::size_t>(std::lround((share + 1) / 2 * (bins - 1)))];
  }
  const int most = std::max(std::ranges::max(counts), 4);
  markup bars;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    if (counts[bin] == 0) continue;
    const int size = std::max((height - 4) * counts[bin] / most, 2);
    bars.add("M{} {}v-{}h1v{}z", bin, height, size, size);
  }
  return markup(R"(<td class="plot narrow"><svg height="{0}" viewBox="0 0 {1} {0}" )"
                R"(preserveAspectRatio="none" aria-hidden="true"><path class="area" d="{2}"/>)"
                "</svg></td>",
                height, bins, bars);
}

markup course_cell(const sampled& it, double reach, double first, double last) {
  const std::vector<point>& course = it.of->course;
  const std::size_t stride = (course.size() + most_points - 1) / most_points;
  markup dots;
  for (std::size_t at = 0; at < course.size(); at += stride) {
    const double along = last > first ? (course[at].seconds - first) / (last - first) : 0;
    const double up = std::clamp(it.deviation(course[at]) / reach, -1.0, 1.0);
    dots.add("M{:.0f} {:.0f}h0", 10 + 980 * along, 50 - 42 * up);
  }
  return markup(R"(<td class="plot"><svg height="{}" viewBox="0 0 1000 100" )"
                R"(preserveAspectRatio="none" aria-hidden="true">)"
                R"(<path class="rule" d="M0 50h1000"/><path class="dots" d="{}"/></svg></td>)",
                height, dots);
}

markup scale_heading(std::string_view kind, const strings& labels) {
  return markup(R"(<th class="plot {}"><div class="scale"><span>{}</span><span>{}</span>)"
                "<span>{}</span></div></th>",
                kind, labels[0], labels[1], labels[2]);
}

}  // namespace

markup sample_table(const summary& results, const ranking& where) {
  std::vector<sampled> rows;
  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  for (const row* it : results.fastest_first(where)) {
    for (const point& at : it->course) {
      first = std::min(first, at.seconds);
      last = std::max(last, at.seconds);
    }
    if (it->course.size() > 1 && it->course_median_ns > 0)
      rows.push_back({it, it->course_median_ns});
  }
  if (rows.empty()) return {};

  const double reach = reach_of(rows);
  const std::string percent = fmt::format("{:g}%", 100 * reach);
  const strings course_labels =
      where.is_paired ? strings{"0 s", "over time", significant(last - first, 2) + " s"}
                      : strings{"first", "in order", "last"};
  const markup headings(
      "{}{}{}{}{}", text_heading("variant"), number_heading(where.is_paired ? "blocks" : "samples"),
      number_heading("median"),
      scale_heading("narrow", {"\u2212" + percent, "distribution", "+" + percent}),
      scale_heading("", course_labels));
  markup lines;
  for (const sampled& it : rows) {
    const std::size_t count = it.of->course.size();
    lines.add("<tr>{}{}{}{}{}</tr>\n",
              variant_cell(it.of->variant, it.of->is_leader && rows.size() > 1),
              number_cell(std::to_string(count), static_cast<double>(count)),
              number_cell(time_text(it.median_ns), it.median_ns), distribution_cell(it, reach),
              course_cell(it, reach, first, last));
  }
  const char* subject = where.is_paired ? "Each block's median time" : "Each sample";
  const char* ending = where.is_paired ? " Clear losers stop early." : "";
  return titled("Samples",
                fmt::format("{}, within \u00b1{} of the variant's own median; outliers sit at the "
                            "edge. Higher dots are slower.{}",
                            subject, percent, ending),
                table_of("samples", headings, lines));
}

}  // namespace flagrace::results::html
