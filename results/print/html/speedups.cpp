#include <algorithm>
#include <cmath>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {
namespace {

/// Logarithmic, so that half as fast lies as far from 1 as twice as fast.
class speedup_axis {
 public:
  speedup_axis(const std::vector<const row*>& rows, double margin) {
    low_ = -(high_ = 2 * std::log1p(std::max(margin, 0.005)));
    for (const row* it : rows) {
      if (!it->speedup) continue;
      // One wild interval may run off the scale, rather than squeeze all the others.
      const double value = it->speedup->value;
      low_ = std::min(low_, std::log(std::max(it->speedup->low.value_or(value), value / 1.5)));
      high_ = std::max(high_, std::log(std::min(it->speedup->high.value_or(value), value * 1.5)));
    }
  }

  /// In percent of the width.
  double place(double speedup) const {
    return std::clamp(6 + 88 * (std::log(speedup) - low_) / (high_ - low_), 0.0, 100.0);
  }

  std::vector<double> ticks() const {
    if (high_ - low_ < std::log(3.0)) return round_ticks(std::exp(low_), std::exp(high_), 6);
    const double step = std::log(high_ - low_ < std::log(70.0) ? 2.0 : 10.0);
    const double stride = step * std::ceil((high_ - low_) / step / 7);
    std::vector<double> values;
    for (auto at = static_cast<int>(std::ceil(low_ / stride)); at * stride <= high_; ++at) {
      values.push_back(std::exp(at * stride));
    }
    return values;
  }

 private:
  double low_;
  double high_;
};

markup axis_heading(const speedup_axis& axis) {
  markup labels;
  for (const double tick : axis.ticks()) {
    labels.add(R"(<text x="{:.1f}%" y="12">{:.4g}x</text>)", axis.place(tick), tick);
  }
  return markup(R"(<th class="plot"><svg height="16">{}</svg></th>)", labels);
}

markup interval_cell(const row& it, const speedup_axis& axis, double margin) {
  if (!it.speedup || !it.verdict) return markup("<td></td>");
  const double one = axis.place(1);
  const double value = axis.place(it.speedup->value);
  const double band = axis.place(1 / (1 + margin));
  markup shapes(R"(<rect class="margin" x="{:.2f}%" width="{:.2f}%" height="100%"/>)"
                R"(<line class="rule" x1="{:.2f}%" x2="{:.2f}%" y2="100%"/>)"
                R"(<rect class="bar" x="{:.2f}%" y="8" width="{:.2f}%" height="12"/>)",
                band, axis.place(1 + margin) - band, one, one, std::min(one, value),
                std::abs(value - one));
  if (it.speedup->low && it.speedup->high && it.verdict != verdict::baseline) {
    shapes.add(R"(<line x1="{0:.2f}%" x2="{1:.2f}%" y1="14" y2="14"/>)"
               R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y1="9" y2="19"/>)"
               R"(<line x1="{1:.2f}%" x2="{1:.2f}%" y1="9" y2="19"/>)",
               axis.place(*it.speedup->low), axis.place(*it.speedup->high));
  }
  return markup(R"(<td class="plot {}"><svg height="28" aria-hidden="true">{})"
                R"(<circle cx="{:.2f}%" cy="14" r="2.5"/></svg></td>)",
                name_of(*it.verdict), shapes, value);
}

markup verdict_cells(const row& it) {
  if (!it.speedup || !it.verdict) return markup("<td></td><td></td><td></td>");
  const bool is_baseline = it.verdict == verdict::baseline;
  return markup(R"({}{}<td class="{}" data-sort="{}"><i>{}</i> {}</td>)",
                number_cell(ratio_text(*it.speedup), it.speedup->value),
                number_cell(is_baseline ? "" : interval_text(*it.speedup), it.speedup->low),
                name_of(*it.verdict), name_of(*it.verdict), sign_of(*it.verdict),
                name_of(*it.verdict));
}

}  // namespace

markup speedup_table(const summary& results, const ranking& where) {
  const std::vector<const row*> rows = results.fastest_first(where);
  const double margin = results.context.rules.margin;
  const speedup_axis axis(rows, margin);
  std::vector<metric> metrics = {metric::real, metric::cpu, metric::gpu};
  std::erase_if(metrics, [&](metric which) {
    return std::ranges::none_of(rows, [&](const row* it) { return it->time(which).has_value(); });
  });

  markup headings = text_heading("variant");
  for (const metric which : metrics) headings += number_heading(name_of(which));
  headings.add("{}{}{}{}", axis_heading(axis), number_heading("speedup"),
               number_heading("95% interval"), text_heading("verdict"));
  markup lines;
  for (const row* it : rows) {
    markup cells = variant_cell(it->variant, it->is_leader && rows.size() > 1);
    for (const metric which : metrics) cells += time_cell(it->time(which));
    lines.add("<tr>{}{}{}</tr>\n", cells, interval_cell(*it, axis, margin), verdict_cells(*it));
  }
  const std::string unit = results.workload(where.workload).item_unit_of(where.timer);
  return titled("Speedups",
                fmt::format("Mean time per {}. Whiskers are the {} 95% interval, and the band "
                            "around 1x is the {:g}% margin.",
                            unit.empty() ? "item" : unit, where.is_paired ? "paired" : "unpaired",
                            100 * margin),
                table_of("speedups", headings, lines));
}

}  // namespace flagrace::results::html
