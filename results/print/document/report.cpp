#include "results/print/document/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

std::string pairs_text(const text_map& entries, std::string_view between) {
  strings pieces;
  for (const auto& entry : entries) {
    const bool says_its_name = between == " " && entry.second.starts_with(entry.first);
    pieces.push_back(says_its_name ? entry.second
                                   : entry.first + std::string(between) + entry.second);
  }
  return join(pieces, ", ");
}

std::string machine_text(const machine_info& machine) {
  strings parts{machine.name,
                machine.cpu,
                machine.isa,
                machine.cores > 0 ? counted(static_cast<std::size_t>(machine.cores), "core") : "",
                machine.system,
                machine.peak_gflops ? significant(machine.peak_gflops) + " GFLOP/s peak" : "",
                pairs_text(machine.details, " ")};
  std::erase(parts, "");
  return join(parts, ", ");
}

/// Variants, gathered under what there is to say about them, in order of first mention.
class gathering {
 public:
  void add(const std::string& label, const std::string& text, const std::string& variant) {
    for (entry& it : entries_) {
      if (it.label == label && it.text == text) return it.variants.push_back(variant);
    }
    entries_.push_back({label, text, {variant}});
  }

  void add_to(facts& list, std::size_t variant_count) const {
    for (const entry& it : entries_) {
      const bool is_all = it.variants.size() == variant_count && variant_count > 1;
      list.lines.emplace_back(it.label,
                              (is_all ? "all variants" : join(it.variants, ", ")) + it.text);
    }
  }

 private:
  struct entry {
    std::string label;
    std::string text;
    strings variants;
  };
  std::vector<entry> entries_;
};

std::string method_text(const method_record& it) {
  const std::string turns =
      it.method == race_method::turns ? fmt::format(" of {:.0f} ms", 1e3 * it.turn_seconds) : "";
  return fmt::format("{}{} on {}: {}", name_of(it.method), turns,
                     it.is_pinned ? "one CPU" : "any CPU", it.reason);
}

std::string confirmation_text(const confirmation_record& it) {
  const char* meaning = it.outcome == agreement::contradicted ? ", and that race is left out"
                        : it.outcome == agreement::inconclusive
                            ? ", which so few runs neither show nor rule out"
                            : "";
  return fmt::format(R"(alone, "{}" ran at {} the speed of "{}", in {} of each; {} gave {}{})",
                     it.variant, gain_text({it.speedup, it.low, it.high}), it.baseline,
                     counted(static_cast<std::size_t>(it.runs), "run"), name_of(it.method),
                     ratio_text({it.raced_speedup}), meaning);
}

bool belongs_to(const note_record& note, const ranking& where) {
  return note.workload == where.workload && (note.machine.empty() || note.machine == where.machine);
}

void add_legend_and_notes(document& to, const summary& results, bool has_ranking_notes) {
  facts list;
  const auto any_row = [&](const auto& test) {
    return std::any_of(results.rows.begin(), results.rows.end(), test);
  };
  if (results.context.variants.size() > 1 && any_row([](const row& it) { return it.is_leader; })) {
    list.lines.emplace_back(
        "*", fmt::format("the fastest, or cannot be told apart from it (margin {:g}%)",
                         results.context.rules.margin * 100));
  }
  if (any_row([](const row& it) { return it.drift_correction.has_value(); })) {
    list.lines.emplace_back(
        "~",
        "timed in fewer blocks than the baseline: all but min and max are corrected for drift");
  }
  for (const note_record& note : results.notes) {
    const auto is_home = [&](const ranking& where) { return belongs_to(note, where); };
    if (has_ranking_notes &&
        std::any_of(results.rankings.begin(), results.rankings.end(), is_home)) {
      continue;
    }
    strings about{note.workload, results.context.machines.size() > 1 ? note.machine : ""};
    std::erase(about, "");
    list.lines.emplace_back("note",
                            about.empty() ? note.text : join(about, " on ") + ": " + note.text);
  }
  if (!list.lines.empty()) to.emplace_back(std::move(list));
}

}  // namespace

void add_context(document& to, const summary& results) {
  const run_info& run = results.context;
  facts list;
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) list.lines.emplace_back(label, text);
  };
  strings about{run.name, run.started,
                run.flagrace_version.empty() ? "" : "flagrace " + run.flagrace_version,
                results.sources > 1 ? fmt::format("{} sources pooled", results.sources) : ""};
  std::erase(about, "");
  add("run", join(about, ", "));
  for (const machine_info& machine : run.machines) add("machine", machine_text(machine));
  add("compilers", pairs_text(run.compilers, " "));
  add("libraries", pairs_text(run.libraries, " "));
  text_map commits;
  for (const variant_info& it : run.variants) {
    if (!it.commit.empty()) commits['@' + it.revision] = it.commit.substr(0, 12);
  }
  add("revisions", pairs_text(commits, " is "));
  add("common flags", run.common_flags);
  add("meta", pairs_text(run.meta, "="));
  add("command", quote_words(run.command_line));
  if (!list.lines.empty()) to.emplace_back(std::move(list));
}

std::string title_of(const summary& results, const ranking& where) {
  const bool is_one_of_several = results.context.machines.size() > 1 && !where.machine.empty();
  return is_one_of_several ? where.workload + " on " + where.machine : where.workload;
}

void add_remarks(document& to, const summary& results, const ranking& where) {
  const std::vector<const row*> rows = results.rows_of(where);
  gathering remarks;
  gathering twins;
  for (const row* it : rows) {
    const std::string reason = it->reason.empty() ? "" : ": " + it->reason;
    if (!it->caveat.empty()) remarks.add("caveat", ": " + it->caveat, it->variant);
    if (it->outcome != status::ok) {
      const std::string log = it->log.empty() ? "" : " (see " + it->log + ")";
      remarks.add(std::string(name_of(it->outcome)), reason + log, it->variant);
      continue;
    }
    if (!it->checked && !results.is_imported) remarks.add("unchecked", reason, it->variant);
    if (!it->identical_to.empty()) {
      twins.add("identical", ": the same code as " + it->identical_to, it->variant);
    } else if (!it->device_identical_to.empty()) {
      twins.add("identical", ": the same device code as " + it->device_identical_to, it->variant);
    }
    if (results.variant(it->variant).is_emulated) {
      remarks.add("not timed", fmt::format(": {}", emulation_reason), it->variant);
    } else if (where.blocks > 0 && it->course.empty()) {
      remarks.add("not timed", "", it->variant);
    }
  }
  facts list;
  remarks.add_to(list, rows.size());
  twins.add_to(list, rows.size());
  if (where.method) list.lines.emplace_back("method", method_text(*where.method));
  if (where.confirmation) {
    list.lines.emplace_back(name_of(where.confirmation->outcome),
                            confirmation_text(*where.confirmation));
  }
  // With one ranking, the closing sentence says this.
  if (where.seconds_to_settle && results.rankings.size() > 1) {
    list.lines.emplace_back(
        "open", fmt::format("about {} more would settle the order of the {} leaders",
                            duration_text(*where.seconds_to_settle), where.leaders.size()));
  }
  for (const note_record& note : results.notes) {
    if (belongs_to(note, where)) list.lines.emplace_back("note", note.text);
  }
  if (!list.lines.empty()) to.emplace_back(std::move(list));
}

document report(const summary& results) {
  document content;
  add_context(content, results);
  const bool is_a_list = results.context.variants.size() == 1 &&
                         (results.is_imported || is_large(results)) &&
                         results.rows.size() == results.rankings.size();
  if (is_a_list) {
    add_workload_table(content, results);
  } else {
    if (is_large(results) && results.rankings.size() > 1) add_mean_table(content, results);
    for (const ranking& where : results.rankings) {
      content.emplace_back(heading{title_of(results, where)});
      add_time_tables(content, results, where);
      add_gpu_table(content, results, where);
      add_throughput_table(content, results, where);
      add_counter_table(content, results, where);
      add_phase_tables(content, results, where);
      add_layer_tables(content, results, where);
      add_remarks(content, results, where);
    }
  }
  add_crossover_tables(content, results);
  add_machine_tables(content, results);
  add_legend_and_notes(content, results, !is_a_list);
  content.emplace_back(paragraph{conclusion(results)});
  return content;
}

}  // namespace flagrace::results
