// The HTML report: one file that asks for nothing else. Its script only adds sorting, filtering
// and zooming; everything can be read without it.

#include <algorithm>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/flame_graph.hpp"
#include "results/print/html/page.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results {
namespace {

using html::as_html;
using html::folded;
using html::markup;

/// With more workloads, their sections start folded and only the overview links to them.
constexpr std::size_t most_unfolded = 6;

/// The page's sections, and a link to each.
struct outline {
  markup links;
  markup sections;

  void add(std::string_view id, std::string_view link, std::string_view title,
           const markup& content) {
    if (content.empty()) return;
    links.add(R"(<a href="#{}">{}</a>)", id, link);
    sections.add("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title, content);
  }
};

template <class Add>
markup shared_part(const summary& results, const ranking& where, std::initializer_list<Add> parts) {
  document content;
  for (const Add add : parts) add(content, results, where);
  return as_html(content);
}

/// Those that are not `ok` have a section of their own.
markup remarks_of(const summary& results, const ranking& where) {
  document content;
  add_remarks(content, results, where);
  if (content.empty()) return {};
  auto& lines = std::get<facts>(content[0]).lines;
  std::erase_if(lines, [](const auto& line) { return status_named(line.first).has_value(); });
  return lines.empty() ? markup() : as_html(content);
}

markup ranking_body(const summary& results, const ranking& where) {
  markup body(R"(<p class="hint">Decided by the {} time of <code>{}</code>)",
              name_of(where.decided_by), where.timer);
  if (where.blocks > 0) body.add(", in {}", counted(where.blocks, "block"));
  if (!where.baseline.empty()) body.add(", against <code>{}</code>", where.baseline);
  body.add(".</p>\n");
  body += html::heat_map(results, where);
  body += html::speedup_table(results, where);
  body += remarks_of(results, where);
  body += html::sample_table(results, where);
  body += html::layer_bars(results, where);
  body += html::histograms(results, where);
  body += folded("Every timer: mean, deviation, least and most",
                 shared_part(results, where, {add_time_tables, add_gpu_table}));
  body +=
      folded("Throughput", shared_part(results, where, {add_throughput_table, add_counter_table}));
  body += folded("Phases and memory", shared_part(results, where, {add_phase_tables}));
  return body += folded("Every layer", shared_part(results, where, {add_layer_tables}));
}

void add_rankings(outline& page, const summary& results) {
  for (std::size_t at = 0; at < results.rankings.size(); ++at) {
    const ranking& where = results.rankings[at];
    const std::string id = fmt::format("workload-{}", at + 1);
    const std::string title = title_of(results, where);
    if (results.rankings.size() <= most_unfolded) {
      page.add(id, title, title, ranking_body(results, where));
    } else {
      page.sections.add("<details class=\"workload\" id=\"{}\"><summary>{}</summary>{}</details>\n",
                        id, title, ranking_body(results, where));
    }
  }
}

markup flame_graphs(const summary& results) {
  markup graphs;
  for (const profile& it : results.profiles) {
    const std::string title = fmt::format("{}: {}", it.workload, it.variant);
    markup content = markup::trusted(flame_graph_svg(it.folded, it.event));
    table loops{"Hot loops that the compiler did not vectorise",
                {{"loop", "", true}, {"share"}, {"why", "", true}}};
    for (const scalar_loop& loop : it.loops)
      loops.rows.push_back({loop.place, share_text(loop.share), loop.text});
    if (!it.loops.empty()) content += as_html({loops});
    graphs += folded(title, content, graphs.empty());
  }
  if (graphs.empty()) return {};
  return markup(R"(<p class="hint">A frame's width is its share of the samples. Click one to zoom )"
                "in, and the bottom one to zoom out.</p>{}",
                graphs);
}

/// The notes that no workload's section shows.
markup general_notes(const summary& results) {
  markup notes;
  for (const note_record& note : results.notes) {
    if (std::ranges::count(results.rankings, note.workload, &ranking::workload) > 0) continue;
    strings about{note.workload, results.context.machines.size() > 1 ? note.machine : "",
                  note.text};
    std::erase(about, "");
    notes.add(R"(<p class="warning">{}</p>)", join(about, ": "));
  }
  return notes;
}

markup setting_of(const summary& results) {
  document content;
  add_context(content, results);
  markup matrix;
  for (const std::string& line : split(results.context.matrix, "\n")) matrix.add("{}\n", line);
  markup setting = as_html(content);
  if (!matrix.empty()) setting += folded("The matrix", markup("<pre>{}</pre>", matrix));
  return setting += html::build_table(results);
}

markup top_panel(const decided_summary& results) {
  if (results.context.explanation) return html::explanation_panel(*results.context.explanation);
  return results.changes ? html::gate_panel(*results.changes, results.gate)
                         : html::recommendation_panel(results);
}

}  // namespace

std::string print_html(const decided_summary& results) {
  outline page;
  page.add("explanation", "Evidence", "The evidence", html::explanation_section(results));
  page.add("search", "Search", "The search", html::search_section(results));
  page.add("overview", "Overview", "Overview", html::overview_table(results));
  add_rankings(page, results);
  document across;
  add_crossover_tables(across, results);
  add_machine_tables(across, results);
  page.add("hardware", "Across hardware", "Across hardware", as_html(across));
  page.add("profiles", "Flame graphs", "Flame graphs", flame_graphs(results));
  page.add("faults", "Not ranked", "Wrong, failed and skipped", html::fault_table(results));
  page.add("setting", "Machine and builds", "Machine and builds", setting_of(results));

  const run_info& run = results.context;
  strings about{run.name, counted(run.variants.size(), "variant"),
                run.machines.size() == 1 ? run.machines[0].cpu : "", run.started.substr(0, 10)};
  std::erase(about, "");
  std::size_t longest_name = 0;
  for (const variant_info& it : run.variants) longest_name = std::max(longest_name, it.name.size());
  return markup(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; )"
                R"(style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>flagrace: {0}</title>
<style>
{1}</style>
</head>
<body style="--name-width:{7}ch">
<header><h1>flagrace</h1><p>{0}</p></header>
<main>
{2}{3}
<nav>{4}</nav>
{5}</main>
<script>
{6}</script>
</body>
</html>
)",
                join(about, " \u00b7 "), markup::trusted(html::style_sheet), top_panel(results),
                general_notes(results), page.links, page.sections, markup::trusted(html::script),
                longest_name + 6)
      .text();
}

}  // namespace flagrace::results
