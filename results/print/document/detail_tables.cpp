// The tables of throughput, frames, phases, layers and batch sizes.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"

namespace flagrace::results {
namespace {

/// As many variants as fit beside the layers' names.
constexpr std::size_t variants_per_layer_table = 3;

std::optional<double> mean_of(const std::optional<spread>& values) {
  return values ? std::optional(values->mean) : std::nullopt;
}

std::optional<double> rate_of(const row& it, const std::string& unit, double divisor = 1) {
  const auto found = it.per_second.find(unit);
  return found != it.per_second.end() ? std::optional(found->second / divisor) : std::nullopt;
}

void add_layer_table(document& to, const summary& results, const ranking& where,
                     const strings& variants) {
  const std::string& whole_timer = where.main_timer;
  table content{"Layers, timed in a pass of their own", {{"layer", "", true}, {"holds", "", true}}};
  strings sums{"sum of layers", ""};
  strings wholes{whole_timer, ""};
  for (const std::string& variant : variants) {
    for (const char* name : {"time", "share", "GFLOP/s"})
      content.columns.push_back({name, variant});
    const double sum_ns = where.layer_sum_ns.at(variant);
    const row* whole = results.find(where, whole_timer, variant);
    const double whole_ns = whole != nullptr ? layer_time_ns(*whole) : 0;
    sums.insert(sums.end(), {time_text(sum_ns), share_text(1), ""});
    const bool has_both = whole_ns > 0 && sum_ns > 0;
    wholes.insert(wholes.end(), {has_both ? time_text(whole_ns) : "",
                                 has_both ? share_text(whole_ns / sum_ns) : "", ""});
  }
  for (const std::string& timer : where.timers) {
    if (!timer.starts_with(layer_prefix)) continue;
    strings cells{timer.substr(std::string_view(layer_prefix).size()), ""};
    for (const std::string& variant : variants) {
      const row* it = results.find(where, timer, variant);
      if (it == nullptr || !it->layer) {
        cells.resize(cells.size() + 3);
        continue;
      }
      cells[1] = it->layer->holds;
      cells.insert(cells.end(), {time_text(layer_time_ns(*it)), share_text(it->layer->share),
                                 significant(rate_of(*it, "flop", 1e9))});
    }
    content.rows.push_back(std::move(cells));
  }
  content.rows.insert(content.rows.end(), {sums, wholes});
  add_table(to, std::move(content));
}

}  // namespace

void add_throughput_table(document& to, const summary& results, const ranking& where) {
  const workload_info& workload = results.workload(where.workload);
  strings units{workload.item_unit};
  for (const auto& entry : workload.work) {
    if (entry.first != "flop" && entry.first != workload.item_unit && entry.second != 1)
      units.push_back(entry.first);
  }
  const std::string budget =
      workload.frame_budget_ns ? "alone, against " + time_text(workload.frame_budget_ns) : "alone";
  table content{"Throughput of " + where.main_timer, {{"variant", "", true}, {"real"}}};
  for (const std::string& unit : units) content.columns.push_back({unit + "s/s"});
  content.columns.insert(
      content.columns.end(),
      {{"GFLOP/s"}, {"of peak"}, {"max error"}, {"precise error"}, {"peak memory"}});
  for (const char* name : {"p50", "p99", "over budget"}) content.columns.push_back({name, budget});

  // Items a second alone would only restate the time.
  bool is_news = !workload.work.empty();
  for (const row* ranked : results.fastest_first(where)) {
    const row* it = results.find(where, where.main_timer, ranked->variant);
    if (it == nullptr) continue;
    // A model's memory is shown by phase.
    const auto peak = it->timer == "total" ? mean_of(it->memory.working_set_bytes) : std::nullopt;
    is_news = is_news || it->frames || peak || it->precise_error;
    strings cells{it->variant, time_text(mean_of(it->real_ns))};
    for (const std::string& unit : units) cells.push_back(rate_text(rate_of(*it, unit)));
    cells.insert(cells.end(),
                 {significant(rate_of(*it, "flop", 1e9)), share_text(it->share_of_peak),
                  error_text(it->max_error), error_text(it->precise_error), bytes_text(peak)});
    if (it->frames) {
      cells.insert(cells.end(), {time_text(it->frames->p50_ns), time_text(it->frames->p99_ns),
                                 share_text(it->frames->share_over_budget)});
    }
    content.rows.push_back(std::move(cells));
  }
  if (is_news) add_table(to, std::move(content));
}

void add_counter_table(document& to, const summary& results, const ranking& where) {
  const std::vector<const row*> rows = results.fastest_first(where);
  std::set<std::string> names;
  for (const row* it : rows) {
    for (const auto& counter : it->counters) names.insert(counter.first);
  }
  if (names.empty()) return;
  table content{"Counters, as means", {{"variant", "", true}}};
  for (const std::string& name : names) content.columns.push_back({name});
  for (const row* it : rows) {
    strings& cells = content.rows.emplace_back(strings{it->variant});
    for (const std::string& name : names)
      cells.push_back(it->counters.contains(name) ? rate_text(it->counters.at(name)) : "");
  }
  add_table(to, std::move(content));
}

void add_phase_tables(document& to, const summary& results, const ranking& where) {
  if (std::none_of(where.timers.begin(), where.timers.end(), is_phase)) return;
  strings phases(phase_timers.begin(), phase_timers.end());
  phases.emplace_back("evaluate");
  // A phase is timed in a few processes, so one that met a busy moment can dominate the mean.
  table times{"Phases: real time", {{"variant", "", true}}};
  table host{"Phases: growth of the working set", {{"variant", "", true}}};
  table device{"Phases: growth of GPU memory", {{"variant", "", true}}};
  for (const std::string& phase : phases) {
    times.columns.insert(times.columns.end(), {{"mean", phase}, {"median", phase}});
    host.columns.push_back({phase});
    device.columns.insert(device.columns.end(), {{"dedicated", phase}, {"shared", phase}});
  }
  const row absent;
  for (const row* ranked : results.fastest_first(where)) {
    strings& time_cells = times.rows.emplace_back(1, ranked->variant);
    strings& host_cells = host.rows.emplace_back(1, ranked->variant);
    strings device_cells{ranked->variant};
    for (const std::string& phase : phases) {
      const row* found = results.find(where, phase, ranked->variant);
      const row& it = found != nullptr ? *found : absent;
      const std::optional<spread>& real = is_phase(phase) ? it.real_ns : absent.real_ns;
      time_cells.insert(time_cells.end(),
                        {time_text(mean_of(real)), time_text(real.value_or(spread{}).median)});
      host_cells.push_back(bytes_text(mean_of(it.memory.working_set_bytes)));
      device_cells.insert(device_cells.end(), {bytes_text(mean_of(it.memory.dedicated_bytes)),
                                               bytes_text(mean_of(it.memory.shared_bytes))});
    }
    if (ranked->gpu_ns) device.rows.push_back(std::move(device_cells));
  }
  for (table* each : {&times, &host, &device}) add_table(to, std::move(*each));
}

void add_layer_tables(document& to, const summary& results, const ranking& where) {
  strings variants;
  for (const row* it : results.fastest_first(where)) {
    if (where.layer_sum_ns.contains(it->variant)) variants.push_back(it->variant);
    if (variants.size() < variants_per_layer_table) continue;
    add_layer_table(to, results, where, variants);
    variants.clear();
  }
  if (!variants.empty()) add_layer_table(to, results, where, variants);
}

void add_crossover_tables(document& to, const summary& results) {
  if (!results.crossovers.empty()) to.emplace_back(heading{"GPU against CPU"});
  for (const crossover& family : results.crossovers) {
    table content{
        family.from_batch
            ? fmt::format("The GPU beats the best CPU variant from batch {}", *family.from_batch)
            : "The GPU does not beat the best CPU variant at the largest batch",
        {{"batch"},
         {"workload", "", true},
         {"best CPU", "", true},
         {"best GPU", "", true},
         {"GPU speedup"},
         {"95% interval"}}};
    if (results.context.machines.size() > 1) content.title += " on " + family.machine;
    content.title += ", transfers included";
    for (const crossover::step& step : family.steps) {
      content.rows.push_back({std::to_string(step.batch), step.workload, step.cpu_variant,
                              step.gpu_variant, ratio_text(step.speedup),
                              interval_text(step.speedup)});
    }
    add_table(to, std::move(content));
  }
}

}  // namespace flagrace::results
