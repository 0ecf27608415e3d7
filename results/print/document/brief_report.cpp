// What fits a screen of a report with many workloads or variants.

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/summary/overview.hpp"

namespace flagrace::results {
namespace {

constexpr std::size_t most_whole_rankings = 20;
constexpr std::size_t most_whole_variants = 50;
constexpr std::size_t worst_shown = 2;
constexpr std::size_t extremes_shown = 4;
constexpr std::size_t remarks_shown = 4;

std::string count_text(std::size_t count) { return count == 0 ? "" : std::to_string(count); }

/// With one ranking, a variant's own time and verdict say more than counts do.
void add_variant_table(document& to, const summary& results, const overview& whole,
                       std::size_t best_shown) {
  const bool is_single = results.rankings.size() == 1;
  const ranking& first = results.rankings[0];
  const char* noun = results.context.machines.size() > 1 ? "table" : "workload";
  table content{
      is_single
          ? title_of(results, first)
          : fmt::format("The geometric mean over {}, less any that a variant or the baseline lacks",
                        counted(results.rankings.size(), noun)),
      {{"", "", true},
       {"variant", "", true},
       {"real"},
       {"cpu"},
       {"speedup"},
       {"95% interval"},
       {"verdict", "", true}}};
  constexpr verdict tallied[] = {verdict::faster, verdict::same, verdict::unsure, verdict::slower};
  for (const verdict each : tallied) content.columns.push_back({std::string(name_of(each))});
  content.columns.insert(content.columns.end(), {{"not ok"}, {"left out"}});

  std::size_t left_out = 0;
  for (std::size_t at = 0; at < whole.variants.size(); ++at) {
    const variant_overview& it = whole.variants[at];
    const bool is_baseline = it.verdicts.contains(verdict::baseline);
    const bool is_last_timed =
        at + worst_shown >= whole.variants.size() || !whole.variants[at + worst_shown].mean;
    if (at >= best_shown && !is_baseline && !(it.mean && is_last_timed)) {
      ++left_out;
      continue;
    }
    if (left_out > 0)
      content.rows.push_back({"", fmt::format("({} more)", std::exchange(left_out, 0))});
    const row* own = is_single ? results.find(first, first.timer, it.variant) : nullptr;
    const auto mean_time = [&](metric clock) {
      return own != nullptr && own->time(clock)
                 ? time_text(own->time(clock).value_or(spread{}).mean)
                 : "";
    };
    const std::optional<verdict> word = own != nullptr ? own->verdict : it.verdict;
    strings& cells = content.rows.emplace_back(
        strings{own != nullptr && own->is_leader ? "*" : "", it.variant, mean_time(metric::real),
                mean_time(metric::cpu), it.mean ? ratio_text(*it.mean) : "",
                it.mean && !is_baseline ? interval_text(*it.mean) : "",
                std::string(word ? name_of(*word) : "")});
    for (const verdict each : tallied)
      cells.push_back(!is_single && it.verdicts.contains(each) ? count_text(it.verdicts.at(each))
                                                               : "");
    cells.insert(cells.end(), {count_text(it.not_ok), count_text(it.left_out)});
  }
  if (left_out > 0) content.rows.push_back({"", fmt::format("({} more)", left_out)});
  add_table(to, std::move(content));
}

void add_extremes(document& to, const summary& results, const overview& whole) {
  table content{"The largest gains and losses",
                {{"workload", "", true},
                 {"machine", "", true},
                 {"variant", "", true},
                 {"real"},
                 {"speedup"},
                 {"95% interval"}}};
  for (std::vector<const row*> rows : {whole.gains, whole.losses}) {
    rows.resize(std::min(rows.size(), extremes_shown));
    for (const row* it : rows) {
      const ratio speedup = it->speedup.value_or(ratio{});
      content.rows.push_back({it->workload, results.context.machines.size() > 1 ? it->machine : "",
                              it->variant, it->real_ns ? time_text(it->real_ns->mean) : "",
                              ratio_text(speedup), interval_text(speedup)});
    }
  }
  add_table(to, std::move(content));
}

/// Each kind of thing that calls a figure into doubt: how often it happened, and the first time.
void add_doubts(facts& list, const summary& results) {
  std::map<std::string, std::pair<std::size_t, std::string>> kinds;
  const auto count = [&](std::string_view kind, const row& it, const std::string& text) {
    auto& [rows, example] = kinds[std::string(kind)];
    if (rows++ == 0)
      example =
          fmt::format("{} on {}{}{:.200}", it.variant, it.workload, text.empty() ? "" : ": ", text);
  };
  std::map<std::string_view, std::size_t> methods;
  for (const ranking& where : results.rankings) {
    if (where.method) ++methods[name_of(where.method->method)];
    for (const row* it : results.rows_of(where)) {
      if (it->outcome != status::ok) count(name_of(it->outcome), *it, it->reason);
      if (it->outcome == status::ok && !it->checked && !results.is_imported)
        count("unchecked", *it, it->reason);
      if (!it->caveat.empty()) count("caveat", *it, it->caveat);
    }
  }
  for (const auto& [kind, seen] : kinds)
    list.lines.emplace_back(kind,
                            fmt::format("{}, such as {}", counted(seen.first, "row"), seen.second));
  strings parts;
  for (const auto& [method, times] : methods)
    parts.push_back(fmt::format("{} for {}", method, times));
  if (!parts.empty()) list.lines.emplace_back("method", join(parts, ", "));
}

void add_first_notes(facts& list, const summary& results) {
  std::vector<note_record> notes = results.notes;
  std::stable_partition(notes.begin(), notes.end(),
                        [](const note_record& it) { return it.workload.empty(); });
  const std::size_t shown = std::min(notes.size(), remarks_shown);
  for (const note_record& note : std::span(notes).first(shown))
    list.lines.emplace_back("note",
                            note.workload.empty() ? note.text : note.workload + ": " + note.text);
  if (shown < notes.size())
    list.lines.emplace_back("note", fmt::format("({} more)", notes.size() - shown));
}

}  // namespace

bool is_large(const summary& results) {
  return !results.rankings.empty() && (results.rankings.size() > most_whole_rankings ||
                                       results.context.variants.size() > most_whole_variants);
}

void add_mean_table(document& to, const summary& results) {
  add_variant_table(to, results, overview_of(results), SIZE_MAX);
}

document brief_report(const summary& results) {
  const overview whole = overview_of(results);
  document content;
  add_context(content, results);
  constexpr std::size_t best_shown = 7;
  add_variant_table(content, results, whole, best_shown);
  if (results.rankings.size() > 1) add_extremes(content, results, whole);
  facts list;
  add_doubts(list, results);
  add_first_notes(list, results);
  list.lines.emplace_back("the rest",
                          "every table is in the md and html reports; `flagrace collate` shows "
                          "those of --workload or --variant");
  content.insert(content.end(), {std::move(list), paragraph{conclusion(results)}});
  return content;
}

}  // namespace flagrace::results
