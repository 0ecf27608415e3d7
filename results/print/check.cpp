#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {
namespace {

std::string figure_text(double value) {
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : significant(value, 4);
}

table findings_table(const std::vector<finding>& findings) {
  table content{"", {{"", "", true}}};
  strings names{""};
  for (const finding& it : findings) {
    if (it.figures.empty()) continue;
    strings cells{it.subject};
    for (const auto& figure : it.figures) {
      if (!contains(names, figure.first)) {
        names.push_back(figure.first);
        content.columns.push_back({figure.first});
      }
      cells.resize(names.size());
      const auto at = std::find(names.begin(), names.end(), figure.first) - names.begin();
      cells[static_cast<std::size_t>(at)] = figure_text(figure.second);
    }
    content.rows.push_back(std::move(cells));
  }
  return content;
}

/// One table for all the variants whose figures print alike, as those of right ones mostly do.
void add_findings(document& to, const std::vector<const row*>& rows) {
  std::vector<table> tables;
  std::vector<strings> variants;
  for (const row* it : rows) {
    table content = findings_table(it->findings);
    if (content.rows.empty()) continue;
    std::size_t at = 0;
    while (at < tables.size() && tables[at].rows != content.rows) ++at;
    if (at == tables.size()) tables.push_back(std::move(content));
    variants.resize(tables.size());
    variants[at].push_back(it->variant);
  }
  for (std::size_t at = 0; at < tables.size(); ++at) {
    tables[at].title = "Found by " + join(variants[at], ", ");
    add_table(to, std::move(tables[at]));
  }
}

}  // namespace

std::string print_check(const summary& results) {
  document content;
  add_context(content, results);
  std::map<status, std::size_t> counts;
  std::size_t unchecked = 0;
  for (const ranking& where : results.rankings) {
    content.emplace_back(heading{title_of(results, where)});
    const std::vector<const row*> rows = results.rows_of(where);
    table statuses{"",
                   {{"variant", "", true}, {"status", "", true}, {"max error"}, {"precise error"}}};
    for (const row* it : rows) {
      const bool is_unchecked = it->outcome == status::ok && !it->checked;
      ++counts[it->outcome];
      unchecked += is_unchecked ? 1 : 0;
      statuses.rows.push_back(
          {it->variant, std::string(name_of(it->outcome)) + (is_unchecked ? ", unchecked" : ""),
           error_text(it->max_error), error_text(it->precise_error)});
    }
    add_table(content, std::move(statuses));
    add_findings(content, rows);
    add_remarks(content, results, where);
  }
  strings totals;
  for (const auto& count : counts) {
    totals.push_back(fmt::format("{} {}", count.second, name_of(count.first)));
    if (count.first == status::ok && unchecked > 0) {
      totals.back() += fmt::format(" ({} unchecked)", unchecked);
    }
  }
  content.emplace_back(
      paragraph{totals.empty() ? "Nothing was checked." : join(totals, ", ") + '.'});
  return as_console(content);
}

}  // namespace flagrace::results
