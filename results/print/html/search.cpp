#include "results/print/document/search.hpp"

#include <algorithm>

#include "results/print/document/numbers.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {
namespace {

/// A picture of 720 by 220.
markup curve_of(const search_info& search) {
  constexpr double x0 = 46;
  constexpr double x1 = 708;
  constexpr double y0 = 184;
  constexpr double y1 = 10;
  if (search.steps.empty() || !(search.seconds > 0)) return {};
  double least = 1;
  double most = 1.05;
  for (const search_step& step : search.steps) {
    least = std::min(least, step.speedup);
    most = std::max(most, 1.05 * step.speedup);
  }
  const auto x_of = [&](double seconds) { return x0 + (x1 - x0) * seconds / search.seconds; };
  const auto y_of = [&](double gain) { return y0 + (y1 - y0) * (gain - least) / (most - least); };
  markup shapes;
  for (const double tick : round_ticks(least, most, 6)) {
    shapes.add(R"(<path class="rule" d="M{} {:.1f}H{}"/>)"
               R"(<text class="count" x="{}" y="{:.1f}">{:g}x</text>)",
               x0, y_of(tick), x1, x0 - 4, y_of(tick) + 3, tick);
  }
  for (const double tick : round_ticks(0, search.seconds, 8))
    shapes.add(R"(<text x="{:.1f}" y="{}">{:g}</text>)", x_of(tick), y0 + 15, tick);
  markup line("M{} {:.1f}", x0, y_of(1));
  markup points;
  for (const search_step& step : search.steps) {
    line.add("H{:.1f}V{:.1f}", x_of(step.seconds), y_of(step.speedup));
    points.add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"><title>{:.2f}x: {}</title></circle>)",
               x_of(step.seconds), y_of(step.speedup), step.speedup, step.variant);
  }
  return markup(R"(<figure class="curve"><svg viewBox="0 0 720 220" role="img" )"
                R"(aria-label="The best speedup so far">{}<text x="{}" y="216">seconds</text>)"
                R"(<path class="line" d="{}H{}"/>{}</svg></figure>)",
                shapes, (x0 + x1) / 2, line, x1, points);
}

markup step_table(const search_info& search) {
  markup rows;
  for (const search_step& step : search.steps) {
    rows.add("<tr>{}{}{}</tr>\n", variant_cell(step.variant),
             number_cell(duration_text(step.seconds), step.seconds),
             number_cell(fmt::format("{:.2f}x", step.speedup), step.speedup));
  }
  return table_of(
      "",
      markup("{}{}{}", text_heading("variant"), number_heading("after"), number_heading("speedup")),
      rows);
}

markup flag_table(const search_info& search, bool is_kept) {
  markup rows;
  for (const flag_worth& it : search.flags) {
    if (it.is_kept != is_kept) continue;
    const std::optional<double> worth = it.speedup ? std::optional(1 / *it.speedup) : std::nullopt;
    rows.add("<tr>{}{}<td>{}</td></tr>\n", variant_cell(it.flags),
             number_cell(worth ? ratio_text({*worth}) : "", worth), worth_text(it));
  }
  return table_of(
      "", markup("{}{}{}", text_heading("flag"), number_heading("worth"), text_heading("evidence")),
      rows);
}

}  // namespace

markup search_section(const decided_summary& results) {
  if (!results.context.search) return {};
  const search_info& search = *results.context.search;
  markup section("<p>The search {}.</p>", effort_text(search));
  for (const std::string& note : search.notes) section.add(R"(<p class="warning">{}</p>)", note);
  markup lines;
  for (const std::string& line : outcome_lines(results, "RUN")) lines.add("{}\n", line);
  if (results.search) section.add("<pre>{}</pre>", lines);
  section += titled("The best so far",
                    "Speedups over the baseline, by the short races that steered the search. They "
                    "tend to be too high; the last race decides.",
                    curve_of(search));
  section += folded("Each step", step_table(search));
  section +=
      titled("What each flag is worth",
             fmt::format("Each was left out of \"{}\" in turn. The figures need not multiply "
                         "to the whole.",
                         search.variant),
             flag_table(search, true));
  section += folded("Flags that were dropped", flag_table(search, false));
  markup rejected;
  for (const auto& [name, reason] : search.rejected)
    rejected.add("<dt><code>{}</code></dt><dd>{}</dd>", name, reason);
  if (!rejected.empty())
    section += folded("Variants that did not work", markup("<dl>{}</dl>", rejected));
  return section;
}

}  // namespace flagrace::results::html
