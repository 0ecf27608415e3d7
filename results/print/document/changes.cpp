#include "results/print/document/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"

namespace flagrace::results {
namespace {

std::string kind_text(change_kind kind) {
  constexpr const char* names[] = {"no longer ok", "vanished", "slower", "too few samples",
                                   "faster",       "unsure",   "same",   "ok now",
                                   "still not ok", "removed",  "added"};
  static_assert(std::size(names) == static_cast<std::size_t>(change_kind::added) + 1);
  return names[static_cast<std::size_t>(kind)];
}

std::string percent(double time_ratio) { return fmt::format("{:+.1f}%", 100 * (time_ratio - 1)); }

}  // namespace

std::vector<change> in_order(std::vector<change> changes) {
  const auto rank = [](const change& it) {
    const double value = it.slowdown.value_or(ratio{}).value;
    return std::pair(it.kind, it.kind == change_kind::slower   ? -value
                              : it.kind == change_kind::faster ? value
                                                               : 0);
  };
  std::stable_sort(changes.begin(), changes.end(),
                   [&](const change& a, const change& b) { return rank(a) < rank(b); });
  return changes;
}

void add_changes(document& to, const std::vector<change>& shown, const comparison& all) {
  const auto varies = [&](std::string row_key::*part) {
    std::set<std::string> values;
    for (const change& it : all.changes) {
      // A row that is gone goes by its old names, which the others need not share.
      if (it.kind != change_kind::vanished && it.kind != change_kind::removed)
        values.insert(it.*part);
    }
    const bool has_removed =
        std::ranges::count(all.changes, change_kind::removed, &change::kind) > 0;
    return values.size() > 1 || has_removed;
  };
  const bool shows_timer = varies(&row_key::timer);
  const bool shows_variant = varies(&row_key::variant);
  const bool shows_machine = varies(&row_key::machine);
  table content{"",
                {{"workload", "", true},
                 {"timer", "", true},
                 {"variant", "", true},
                 {"machine", "", true},
                 {"metric", "", true},
                 {"old"},
                 {"new"},
                 {"change"},
                 {"95% interval"},
                 {"verdict", "", true}}};
  for (const change& it : shown) {
    const ratio by = it.slowdown.value_or(ratio{});
    content.rows.push_back(
        {it.workload, shows_timer ? it.timer : "", shows_variant ? it.variant : "",
         shows_machine ? it.machine : "",
         std::string(it.measured_in == metric::real ? "" : name_of(it.measured_in)),
         time_text(it.old_ns), time_text(it.new_ns), it.slowdown ? percent(by.value) : "",
         by.low && by.high ? percent(*by.low) + " to " + percent(*by.high) : "",
         kind_text(it.kind) + (it.detail.empty() ? "" : " (" + it.detail + ")")});
  }
  add_table(to, std::move(content));
}

heading title_of(const comparison& changes) {
  return {fmt::format("{} against {}", changes.new_name, changes.old_name)};
}

std::string word_for(gate_outcome outcome) {
  constexpr const char* words[] = {"Passed", "Failed", "Undecided"};
  return words[static_cast<std::size_t>(outcome)];
}

paragraph outcome_of(const comparison& changes, const gate_result& result) {
  return {(changes.is_gated ? word_for(result.outcome) + ": " : "") + result.reason};
}

facts remarks_on(const comparison& changes, const gate_result& result) {
  facts list;
  for (const std::string& text : changes.warnings) list.lines.emplace_back("warning", text);
  if (result.doubtful_rows > 0 && !changes.is_gated) {
    list.lines.emplace_back(
        "warning", fmt::format("In {}, the noise could hide a slowdown beyond {:g}%.",
                               counted(result.doubtful_rows, "row"), 100 * changes.threshold));
  }
  if (changes.is_gated && result.doubtful_rows > 0 && result.outcome == gate_outcome::undecided) {
    list.lines.emplace_back(
        "note",
        fmt::format("{} may decide it.{}", changes.is_paired ? "A larger --budget" : "More samples",
                    changes.fails_if_unsure ? "" : " --fail-if-unsure makes this a failure."));
  }
  if (std::ranges::count(changes.changes, change_kind::too_few_samples, &change::kind) > 0) {
    list.lines.emplace_back("note", changes.is_paired
                                        ? "A larger --budget gives more samples."
                                        : "Take at least 5 samples of each side, as with "
                                          "--benchmark_repetitions=10.");
  }
  list.lines.emplace_back(
      "note", changes.is_paired
                  ? "The revisions were interleaved, so the intervals are paired."
                  : "The two sides were not interleaved. The intervals come from the spread within "
                    "each run, which understates the drift between two runs. Race `revisions` in "
                    "one run for a paired answer.");
  return list;
}

}  // namespace flagrace::results
