#include "results/summary/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "results/data/names.hpp"
#include "results/stats/deciding.hpp"
#include "results/summary/ranking.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

template <class Info>
const Info& named(const std::vector<Info>& all, std::string_view name) {
  static const Info unknown;
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Info& it) { return it.name == name; });
  return found != all.end() ? *found : unknown;
}

template <class Info>
strings names_of(const std::vector<Info>& all) {
  strings names;
  for (const Info& it : all) names.push_back(it.name);
  return names;
}

template <class Info>
void add_unlisted(std::vector<Info>& listed, std::set<std::string> names) {
  for (const Info& it : listed) names.erase(it.name);
  for (const std::string& name : names) listed.push_back({.name = name});
}

/// The context, with every workload, variant and machine that the records name.
run_info complete_context(const measurements& data) {
  std::set<std::string> workloads;
  std::set<std::string> variants;
  std::set<std::string> machines;
  const auto see = [&](const auto& key) {
    workloads.insert(key.workload);
    variants.insert(key.variant);
    machines.insert(key.machine);
  };
  for (const auto& entry : data.measured) see(entry.first);
  for (const check_record& check : data.checks) see(check);
  run_info context = data.info;
  add_unlisted(context.workloads, workloads);
  // The user's benchmarks are known only once a variant has built; the failures must still show.
  const bool has_workloads = !context.workloads.empty();
  for (const build_record& build : data.builds) {
    variants.insert(build.variant);
    if (!has_workloads && named(context.workloads, build.module).name.empty()) {
      context.workloads.push_back({.name = build.module, .kernel = build.module});
    }
  }
  add_unlisted(context.variants, variants);
  add_unlisted(context.machines, machines);
  return context;
}

template <class Info>
std::vector<Info> select(const std::vector<Info>& all, const strings& patterns,
                         std::string_view kind, bool may_lack = false) {
  if (patterns.empty()) return all;
  std::set<std::string> chosen;
  for (const std::string& pattern : patterns) {
    const strings found = may_lack ? names_like(pattern, names_of(all))
                                   : names_matching(pattern, names_of(all), kind);
    chosen.insert(found.begin(), found.end());
  }
  std::vector<Info> selected = all;
  std::erase_if(selected, [&](const Info& it) { return !chosen.contains(it.name); });
  return selected;
}

void override_rules(const measurements& data, const summary_options& options, run_info& context) {
  verdict_rules& rules = context.rules;
  rules.margin = options.margin.value_or(rules.margin);
  if (!options.baseline.empty()) {
    rules.baseline = names_matching(options.baseline, names_of(context.variants), "variant")[0];
  }
  if (data.measured.empty()) return;
  if (!options.timer.empty()) {
    std::set<std::string> timers;
    for (const auto& entry : data.measured) timers.insert(entry.first.timer);
    rules.timer = names_matching(options.timer, {timers.begin(), timers.end()}, "timer")[0];
  }
  if (options.decided_by) {
    rules.decided_by = *options.decided_by;
    const bool is_measured =
        std::any_of(data.measured.begin(), data.measured.end(), [&](const auto& entry) {
          return spread_of(entry.second, rules.decided_by).times.has_value();
        });
    if (!is_measured) {
      throw input_error(fmt::format("these results hold no {} times", name_of(rules.decided_by)),
                        "--metric real");
    }
  }
  const bool is_asked = options.decided_by || !options.timer.empty();
  if (!is_asked || rules.timer.empty() || rules.decided_by == metric::gpu) return;
  const bool can_decide = std::ranges::any_of(data.measured, [&](const auto& entry) {
    return entry.first.timer == rules.timer && spread_of(entry.second, rules.decided_by).times;
  });
  if (!can_decide) refuse_missing_time(rules.timer, rules.decided_by);
}

std::vector<build_cost> build_costs(const measurements& data, const run_info& context) {
  std::vector<build_cost> costs;
  for (const variant_info& variant : context.variants) {
    build_cost cost{variant.name};
    std::set<std::string> modules;
    for (const build_record& build : data.builds) {
      if (build.variant != variant.name || !modules.insert(build.module).second) continue;
      if (build.seconds) cost.seconds = cost.seconds.value_or(0) + *build.seconds;
      if (build.code_bytes) cost.code_bytes = cost.code_bytes.value_or(0) + *build.code_bytes;
      cost.compile_lines.insert(cost.compile_lines.end(), build.compile_lines.begin(),
                                build.compile_lines.end());
    }
    if (!modules.empty()) costs.push_back(std::move(cost));
  }
  return costs;
}

std::vector<crossover> find_crossovers(const summary& results,
                                       const std::vector<crossover::step>& steps,
                                       const strings& machines) {
  std::map<std::tuple<std::string, std::string, std::string, text_map>, crossover> families;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const workload_info& workload = results.workload(steps[at].workload);
    text_map others = workload.params;
    others.erase("batch");
    crossover& family = families[{machines[at], workload.kernel, workload.input, others}];
    family.machine = machines[at];
    family.steps.push_back(steps[at]);
  }
  std::vector<crossover> found;
  for (auto& entry : families) {
    crossover& family = entry.second;
    if (family.steps.size() < 2) continue;
    std::stable_sort(family.steps.begin(), family.steps.end(),
                     [](const auto& a, const auto& b) { return a.batch < b.batch; });
    for (auto step = family.steps.rbegin(); step != family.steps.rend(); ++step) {
      if (judge(step->speedup, results.context.rules.margin) != verdict::faster) break;
      family.from_batch = step->batch;
    }
    found.push_back(std::move(family));
  }
  return found;
}

overall_lead find_lead(const summary& results) {
  overall_lead lead;
  for (const variant_info& variant : results.context.variants) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        results.rankings, [&](const ranking& it) { return contains(it.leaders, variant.name); }));
    if (count > lead.count) lead = {.count = count};
    if (count == lead.count) lead.variants.push_back(variant.name);
  }
  std::set<double> gains;
  for (const ranking& where : results.rankings) {
    const row* it = lead.count > 0 ? results.find(where, where.timer, lead.variants[0]) : nullptr;
    if (it != nullptr && it->speedup) gains.insert(it->speedup->value);
  }
  if (gains.empty()) return lead;
  return {lead.variants, lead.count, *gains.begin(), *gains.rbegin()};
}

void add_general_notes(summary& results) {
  const auto add = [&](const char* text) { results.notes.push_back({.text = text}); };
  const auto any_row = [&](const auto& test) {
    return std::any_of(results.rows.begin(), results.rows.end(), test);
  };
  if (results.is_partial && !results.is_imported) {
    add("This run is partial: it stopped before it had measured all that it meant to.");
  }
  if (results.is_imported) {
    add("Imported samples were not interleaved. Their intervals are unpaired, and cannot tell a "
        "difference from a drift of the machine.");
  }
  if (results.context.rules.decided_by == metric::gpu &&
      any_row([](const row& it) { return it.speedup && !it.gpu_ns; })) {
    add("Variants without a GPU are ranked by their real time, against the others' GPU time.");
  }
  if (any_row([](const row& it) { return !it.device_identical_to.empty(); })) {
    add("Host flags such as -O2 and -O3 leave CUDA device code identical; cuda_flags change it.");
  }
}

}  // namespace

const variant_info& summary::variant(std::string_view name) const {
  return named(context.variants, name);
}

const workload_info& summary::workload(std::string_view name) const {
  static const workload_info unknown;
  const auto found = workload_places.find(name);
  return found != workload_places.end() ? context.workloads.at(found->second) : unknown;
}

const machine_info& summary::machine(std::string_view name) const {
  return named(context.machines, name);
}

std::vector<const row*> summary::rows_of(const ranking& where, std::string_view timer) const {
  if (timer.empty()) timer = where.timer;
  std::vector<const row*> found;
  for (std::size_t at = where.first_row; at < where.first_row + where.row_count; ++at) {
    if (rows[at].timer == timer) found.push_back(&rows[at]);
  }
  return found;
}

std::vector<const row*> summary::fastest_first(const ranking& where) const {
  std::vector<const row*> found = rows_of(where);
  std::erase_if(found, [](const row* it) { return !it->real_ns && !it->cpu_ns && !it->gpu_ns; });
  const auto merit = [](const row* it) {
    return std::pair(it->is_leader, it->speedup ? it->speedup->value : 0);
  };
  std::stable_sort(found.begin(), found.end(),
                   [&](const row* a, const row* b) { return merit(a) > merit(b); });
  return found;
}

const row* summary::find(const ranking& where, std::string_view timer,
                         std::string_view variant) const {
  for (std::size_t at = where.first_row; at < where.first_row + where.row_count; ++at) {
    if (rows[at].variant == variant && rows[at].timer == timer) return &rows[at];
  }
  return nullptr;
}

summary summarize(const measurements& data, const summary_options& options) {
  run_info whole = complete_context(data);
  override_rules(data, options, whole);
  summary results{whole, data.sources, data.is_partial, data.is_imported};
  results.is_selection = !options.variants.empty() || !options.workloads.empty();
  results.context.variants = select(whole.variants, options.variants, "variant");
  results.context.workloads =
      select(whole.workloads, options.workloads, "workload", options.may_lack_workloads);
  for (std::size_t at = 0; at < results.context.workloads.size(); ++at)
    results.workload_places.emplace(results.context.workloads[at].name, at);
  for (const note_record& note : data.notes) {
    const bool is_left_out = !options.workloads.empty() && !note.workload.empty() &&
                             results.workload(note.workload).name.empty();
    if (!is_left_out) results.notes.push_back(note);
  }

  for (const profile& it : data.profiles) {
    if (!options.workloads.empty() && results.workload(it.workload).name.empty()) continue;
    if (!options.variants.empty() && results.variant(it.variant).name.empty()) continue;
    results.profiles.push_back(it);
  }

  const record_index records(data);
  std::vector<crossover::step> steps;
  strings step_machines;
  for (const workload_info& workload : results.context.workloads) {
    for (const machine_info& machine : records.machines_of(workload, whole.machines)) {
      if (auto step = add_ranking(records, whole, workload, machine, results)) {
        steps.push_back(std::move(*step));
        step_machines.push_back(machine.name);
      }
    }
  }
  results.crossovers = find_crossovers(results, steps, step_machines);
  results.lead = find_lead(results);
  results.builds = build_costs(data, results.context);
  add_general_notes(results);
  return results;
}

}  // namespace flagrace::results
