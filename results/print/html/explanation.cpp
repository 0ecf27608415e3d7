#include "results/print/document/explanation.hpp"

#include <algorithm>

#include "results/print/document/numbers.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/flame_graph.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {
namespace {

markup table_with_rows(const table& content) {
  return content.rows.empty() ? markup() : as_html({content});
}

markup fault_detail(const explanation& told) {
  markup detail;
  if (told.repair)
    detail += titled("The repair", "As lines of a matrix file.",
                     markup("<pre>{}</pre>", repair_toml(*told.repair)));
  markup reports;
  for (const sanitizer_report& it : told.sanitizers.value_or(std::vector<sanitizer_report>()))
    reports.add("<pre>{}</pre>", join(it.lines, "\n"));
  detail +=
      titled("What the sanitizers say", "Any reports from the blamed code come first.", reports);
  table trials{"", {{"#"}, {"build", "", true}, {"outcome", "", true}}};
  for (const trial_note& it : told.trials)
    trials.rows.push_back({std::to_string(trials.rows.size() + 1), it.build, it.outcome});
  return detail += titled("The builds that were checked",
                          "A build whose code had been checked before was not run again.",
                          table_with_rows(trials));
}

markup share_table(const explanation& told) {
  table content{"", {{"change", "", true}}};
  for (const char* group : {"alone", "after the others"}) {
    for (const char* name : {"time", "share", "speedup"}) content.columns.push_back({name, group});
  }
  for (const difference_share& it : told.shares) {
    strings& row = content.rows.emplace_back(1, it.name);
    for (const std::optional<time_change>& change : {it.alone, it.last}) {
      row.insert(row.end(),
                 {change ? change_text(change->ns) : "", change ? share_text(change->share) : "",
                  change ? gain_text(change->speedup) : ""});
    }
  }
  return titled("What each change accounts for",
                "Changes that need each other gain little alone and much after the others, so the "
                "shares need not add up.",
                table_with_rows(content));
}

markup function_table(const explanation& told) {
  table content{"",
                {{"function", "", true}, {told.against}, {told.variant}, {"change"}, {"share"}}};
  for (const function_times& it : told.times) {
    const double change = it.variant_ns - it.against_ns;
    content.rows.push_back(
        {it.name, time_text(it.against_ns), time_text(it.variant_ns), change_text(change),
         told.is_different ? share_text(change / (told.variant_ns - told.against_ns)) : ""});
  }
  return titled(
      "What each function accounts for",
      "Its share of the samples, times the raced time. An inlined function counts as its own.",
      table_with_rows(content));
}

markup listing_of(const std::vector<listing_line>& lines) {
  int most = 1;
  for (const listing_line& line : lines) most = std::max(most, line.samples);
  markup text;
  for (const listing_line& line : lines) {
    text.add("<span style=\"--heat:{:.2f}\">{:>5} {:>5}  {}</span>\n",
             line.samples / static_cast<double>(most),
             line.samples > 0 ? std::to_string(line.samples) : "", line.label, line.text);
  }
  return text.empty() ? text : markup(R"(<pre class="listing">{}</pre>)", text);
}

markup loop_column(const loop_listing& loop, const std::string& variant, double whole_ns) {
  if (loop.share == 0)
    return markup("<div><h4>{}</h4><p>It takes under 2% of the time.</p></div>", variant);
  return markup(
      "<div><h4>{}</h4><p>{} in {}{}. {}</p>{}{}</div>", variant, time_text(loop.share * whole_ns),
      loop.function, loop.width.empty() ? "" : ", " + loop.width,
      loop.remark.empty() ? "" : advice_text(loop), listing_of(loop.source), listing_of(loop.code));
}

markup loop_listings(const explanation& told) {
  markup all;
  for (const loop_pair& it : told.loops) {
    all += folded(it.against.place,
                  markup(R"(<div class="sides">{}{}</div>)",
                         loop_column(it.against, told.against, told.against_ns),
                         loop_column(it.variant, told.variant, told.variant_ns)),
                  all.empty());
  }
  return titled(
      "The loops",
      "Each line starts with its samples. A sample often falls just after the instruction "
      "that took the time.",
      all);
}

markup differential_graph(const summary& results, const explanation& told) {
  const auto folded_of = [&](const std::string& variant) {
    const auto found = std::ranges::find(results.profiles, variant, &profile::variant);
    return found != results.profiles.end() ? found->folded : "";
  };
  const bool is_faster = told.variant_ns < told.against_ns;
  const std::string& slower = is_faster ? told.against : told.variant;
  const std::string faster = folded_of(is_faster ? told.variant : told.against);
  if (faster.empty() || folded_of(slower).empty()) return {};
  const auto [least, most] = std::minmax(told.variant_ns, told.against_ns);
  return titled(
      "Where the time went",
      "The flame graph of the slower variant. The faster one spends less time in the blue "
      "frames, and more in the red.",
      markup::trusted(
          differential_flame_graph_svg(folded_of(slower), faster, least / most, slower)));
}

}  // namespace

markup explanation_panel(const explanation& told) {
  return markup(R"(<section class="verdict"><footer><p class="label">Why</p>{}</footer></section>)"
                "\n",
                as_html(explanation_lines(told)));
}

markup explanation_section(const summary& results) {
  if (!results.context.explanation) return {};
  const explanation& told = *results.context.explanation;
  markup section;
  for (const auto part : {fault_detail, share_table, function_table, loop_listings})
    section += part(told);
  return section += differential_graph(results, told);
}

}  // namespace flagrace::results::html
