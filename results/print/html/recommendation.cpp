#include <set>

#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"
#include "support/words.hpp"

namespace flagrace::results::html {
namespace {

markup tile(std::string_view figure, std::string_view label) {
  if (figure.empty()) return {};
  return markup(R"(<div class="tile"><b>{}</b><span>{}</span></div>)", figure, label);
}

std::string with_interval(const std::string& label, const ratio& gain) {
  const std::string interval = interval_text(gain);
  return label + (interval.empty() ? ", no interval" : ", " + interval);
}

markup tiles_of(const choice& pick) {
  markup tiles;
  const bool is_baseline = pick.variant.name == pick.baseline;
  if (!is_baseline) tiles += tile(ratio_text(pick.gain), with_interval("speedup", pick.gain));
  if (!is_baseline && pick.workloads > 1) {
    tiles += tile(ratio_text(pick.worst_gain), "at the least, on " + pick.worst_workload);
  }
  tiles += tile(error_text(pick.max_error), "largest error");
  if (pick.cost.code_bytes) {
    tiles += tile(bytes_text(static_cast<double>(*pick.cost.code_bytes)), "of code");
  }
  if (pick.cost.seconds) tiles += tile(significant(pick.cost.seconds, 2) + " s", "to build");
  return markup(R"(<div class="tiles">{}</div>)", tiles);
}

markup contributions_of(const choice& pick) {
  markup steps;
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const contribution& step : pick.contributions) {
    steps.add("<dt>{}</dt><dd><code>{}</code> &rarr; <code>{}</code> {}</dd>", step.axis,
              shown(step.from), shown(step.to),
              step.gain ? markup("<b>{}</b>", ratio_text(*step.gain))
                        : markup("<small>not timed alone</small>"));
  }
  return steps.empty()
             ? steps
             : markup("<aside><h3>What each change is worth</h3><dl>{}</dl></aside>", steps);
}

markup ties_of(const choice& pick) {
  markup names;
  for (const std::string& name : pick.tied_with) names.add("<li><code>{}</code></li>", name);
  if (names.empty()) return {};
  return folded(
      fmt::format("Not told apart from {}", counted(pick.tied_with.size(), "other variant")),
      markup("<ul>{}</ul>", names));
}

/// A wrong answer must not wait at the foot of the page.
markup faults_of(const summary& results) {
  strings counts;
  for (const status outcome : {status::wrong, status::failed}) {
    std::set<std::string> variants;
    for (const row& it : results.rows) {
      if (it.outcome == outcome) variants.insert(it.variant);
    }
    if (variants.empty()) continue;
    counts.push_back(fmt::format("{} {}", counted(variants.size(), "variant"),
                                 outcome == status::wrong ? "gave wrong answers" : "failed"));
  }
  if (counts.empty()) return {};
  return markup(R"(<p class="warning">{}: <a href="#faults">see why</a>.</p>)",
                join(counts, ", and "));
}

markup panel_of(const choice& pick, std::string label, const markup& ending) {
  if (!pick.machine.empty()) label += " on " + pick.machine;
  markup against("against <code>{}</code>", pick.baseline);
  if (pick.variant.name == pick.baseline) against = markup("the baseline");
  if (pick.workloads > 1) against.add(", over {} workloads", pick.workloads);
  markup warnings;
  for (const std::string& text : pick.warnings) warnings.add(R"(<p class="warning">{}</p>)", text);
  return markup(R"(<section class="verdict"><div><p class="label">{}</p><h2>{}</h2>)"
                R"(<p class="hint">{}</p>{}</div>{}<footer>{}{}{}</footer></section>)"
                "\n",
                label, pick.variant.name, against, tiles_of(pick), contributions_of(pick), ending,
                warnings, ties_of(pick));
}

}  // namespace

markup recommendation_panel(const decided_summary& results) {
  markup ending("<p>{}</p>", conclusion(results));
  const recommendation& advice = results.advice;
  if (!results.refusal.empty())
    ending.add(R"(<p class="warning">There is no single choice: {}.</p>)", results.refusal);
  if (advice.overall && !advice.overall->handed.cxx_flags.empty()) {
    ending.add(R"(<p>Flags: <code class="take">{}</code></p>)",
               quote_words(advice.overall->handed.cxx_flags));
    for (const file_flags& entry : advice.overall->variant.file_flags) {
      ending.add(R"(<p>After those, in <code>{}</code>: <code class="take">{}</code></p>)",
                 entry.match, quote_words(entry.flags));
    }
    if (!results.is_imported)
      ending.add(
          R"(<p class="hint"><code>flagrace choose RUN --export DIR</code> writes all that builds it.</p>)");
  }
  ending += faults_of(results);
  const bool is_open =
      results.search && results.search->result == search_outcome::kind::inconclusive;
  const std::string label = results.is_imported ? "Choice"
                            : is_open           ? "Inconclusive; the safest choice"
                                                : "Ship";
  markup panels;
  if (advice.overall) {
    panels = panel_of(*advice.overall, label, ending);
  } else {
    panels.add(R"(<section class="verdict"><div><p class="label">Result</p>{}</div></section>)",
               ending);
  }
  markup machines;
  for (const choice& pick : advice.by_machine) machines += panel_of(pick, label, {});
  return panels += folded("The choice for each machine", machines, !advice.overall);
}

}  // namespace flagrace::results::html
