// The tables that span all workloads.

#include <algorithm>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {

markup overview_table(const summary& results) {
  if (results.rankings.size() < 2) return {};
  const bool is_race = results.context.variants.size() > 1;
  markup headings("{}{}{}", text_heading("workload"), text_heading(is_race ? "fastest" : "variant"),
                  number_heading("time"));
  if (is_race) headings.add("{}{}", number_heading("speedup"), number_heading("95% interval"));
  markup lines;
  for (std::size_t at = 0; at < results.rankings.size(); ++at) {
    const ranking& where = results.rankings[at];
    markup cells(R"(<th scope="row"><a href="#workload-{}">{}</a></th>)", at + 1,
                 title_of(results, where));
    const row* best =
        where.leaders.empty() ? nullptr : results.find(where, where.timer, where.leaders[0]);
    if (best == nullptr) {
      lines.add(R"(<tr>{}<td class="skipped" colspan="{}">nothing was timed</td></tr>)", cells,
                is_race ? 4 : 2);
      continue;
    }
    const std::size_t ties = where.leaders.size() - 1;
    const auto& times = best->time(where.decided_by) ? best->time(where.decided_by) : best->real_ns;
    cells.add("<td><code>{}</code> <small>{}</small></td>{}", best->variant,
              ties == 0 ? "" : "not told apart from " + counted(ties, "other"), time_cell(times));
    if (is_race) {
      const ratio gain = best->speedup.value_or(ratio{});
      const bool is_baseline = best->verdict == verdict::baseline;
      cells.add("{}{}", number_cell(ratio_text(gain), gain.value),
                number_cell(is_baseline ? "baseline" : interval_text(gain), gain.low));
    }
    lines.add("<tr>{}</tr>\n", cells);
  }
  return table_of("plain", headings, lines);
}

markup fault_table(const summary& results) {
  // A variant that did not build is listed once, and not for every workload.
  std::vector<std::pair<const row*, strings>> faults;
  for (const ranking& where : results.rankings) {
    for (const row* it : results.rows_of(where)) {
      if (it->outcome == status::ok) continue;
      auto known = std::ranges::find_if(faults, [&](const auto& fault) {
        const row& first = *fault.first;
        return first.variant == it->variant && first.outcome == it->outcome &&
               first.reason == it->reason && first.log == it->log;
      });
      if (known == faults.end()) known = faults.insert(known, {it, {}});
      known->second.push_back(title_of(results, where));
    }
  }
  std::stable_sort(faults.begin(), faults.end(), [](const auto& a, const auto& b) {
    return a.first->outcome < b.first->outcome;
  });
  markup lines;
  for (const auto& fault : faults) {
    const row& it = *fault.first;
    const bool is_everywhere =
        fault.second.size() > 1 && fault.second.size() == results.rankings.size();
    lines.add(R"(<tr>{}<td class="{}">{} {}</td><td class="prose">{}</td>)"
              R"(<td class="prose">{} <small>{}</small></td></tr>)"
              "\n",
              variant_cell(it.variant), name_of(it.outcome), sign_of(it.outcome),
              name_of(it.outcome), is_everywhere ? "all" : join(fault.second, ", "), it.reason,
              it.log.empty() ? "" : "see " + it.log);
  }
  const markup headings("{}{}{}{}", text_heading("variant"), text_heading("status"),
                        text_heading("workload"), text_heading("reason"));
  return table_of("faults", headings, lines);
}

markup build_table(const summary& results) {
  markup lines;
  for (const build_cost& cost : results.builds) {
    const std::optional<double> bytes =
        cost.code_bytes ? std::optional(static_cast<double>(*cost.code_bytes)) : std::nullopt;
    markup commands;
    for (const std::string& line : cost.compile_lines) commands.add("<pre>{}</pre>", line);
    lines.add(R"(<tr>{}{}{}<td class="prose wide">{}</td></tr>)"
              "\n",
              variant_cell(cost.variant),
              number_cell(cost.seconds ? significant(cost.seconds, 2) + " s" : "", cost.seconds),
              number_cell(bytes_text(bytes), bytes),
              folded(counted(cost.compile_lines.size(), "line"), commands));
  }
  const markup headings("{}{}{}{}", text_heading("variant"), number_heading("build time"),
                        number_heading("code size"), text_heading("compile lines"));
  return table_of("builds", headings, lines);
}

}  // namespace flagrace::results::html
