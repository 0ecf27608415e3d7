// Backends across and flags down: there are few backends, and flags are long.

#include <algorithm>
#include <cmath>
#include <map>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {
namespace {

std::string without_prefix(const std::string& name, const std::string& word) {
  const bool has_it = !word.empty() && (name + " ").starts_with(word + " ");
  return std::string(has_it ? trim(std::string_view(name).substr(word.size())) : name);
}

struct grid {
  strings columns;
  strings lines;
  std::map<std::pair<std::string, std::string>, const row*> cells;
};

/// Without backends, compilers are the columns. A line is what remains of a variant's name.
grid arrange(const summary& results, const std::vector<const row*>& rows) {
  strings compilers;
  bool has_backends = false;
  for (const row* it : rows) {
    const variant_info& variant = results.variant(it->variant);
    has_backends = has_backends || (!variant.backend.empty() && !variant.is_peer);
    if (!variant.compiler.empty() && !contains(compilers, variant.compiler)) {
      compilers.push_back(variant.compiler);
    }
  }
  grid map;
  if (!has_backends && compilers.empty()) return map;
  for (const row* it : rows) {
    const variant_info& variant = results.variant(it->variant);
    const std::string& column = variant.backend.empty() ? variant.compiler : variant.backend;
    std::string line = without_prefix(it->variant, column);
    if (compilers.size() == 1) line = without_prefix(line, variant.compiler);
    if (!contains(map.columns, column)) map.columns.push_back(column);
    if (!contains(map.lines, line)) map.lines.push_back(line);
    map.cells[{line, column}] = it;
  }
  return map;
}

markup cell_of(const row& it, double widest_log) {
  if (it.outcome != status::ok) {
    return markup(R"(<td class="{0}" data-sort="" title="{2}: {3}">{1} {0}</td>)",
                  name_of(it.outcome), sign_of(it.outcome), it.variant, it.reason);
  }
  if (!it.speedup || !it.verdict)
    return markup(R"(<td class="skipped" data-sort="">not timed</td>)");
  const bool differs = it.verdict == verdict::faster || it.verdict == verdict::slower;
  return markup(R"(<td class="{}{}" style="--heat:{:.2f}" data-sort="{:.7g}" title="{}: {}, {}">)"
                "<i>{}</i> {}</td>",
                name_of(*it.verdict), it.is_leader ? " leader" : "",
                differs ? std::abs(std::log(it.speedup->value)) / widest_log : 0, it.speedup->value,
                it.variant, gain_text(*it.speedup), name_of(*it.verdict), sign_of(*it.verdict),
                ratio_text(*it.speedup));
}

}  // namespace

markup heat_map(const summary& results, const ranking& where) {
  const std::vector<const row*> rows = results.rows_of(where);
  const grid map = arrange(results, rows);
  if (map.cells.size() < 2) return {};
  // A few percent stay pale, even where nothing differs by more.
  double widest_log = std::log(1.25);
  for (const row* it : rows) {
    if (it->speedup) widest_log = std::max(widest_log, std::abs(std::log(it->speedup->value)));
  }
  markup headings = text_heading("flags");
  for (const std::string& column : map.columns) headings += number_heading(column);
  markup lines;
  for (const std::string& line : map.lines) {
    markup cells(R"(<th scope="row"><code>{}</code></th>)", line.empty() ? "(none)" : line);
    for (const std::string& column : map.columns) {
      const auto found = map.cells.find({line, column});
      cells += found == map.cells.end() ? markup("<td></td>") : cell_of(*found->second, widest_log);
    }
    lines.add("<tr>{}</tr>\n", cells);
  }
  return titled("Backends and flags",
                "Speedup over the baseline. \u2605 leads, \u25b2 faster, \u25bc slower, = same, "
                "? unsure, \u25cb baseline.",
                table_of("heat", headings, lines));
}

}  // namespace flagrace::results::html
