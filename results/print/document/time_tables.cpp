// The tables of real, CPU and GPU time.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"

namespace flagrace::results {
namespace {

time_scale scale_for(const std::vector<const row*>& rows, metric which) {
  std::set<double> means;
  for (const row* it : rows) {
    const std::optional<spread>& times = it->time(which) ? it->time(which) : it->gpu_ns;
    if (times && times->mean > 0) means.insert(times->mean);
  }
  return means.empty() ? time_scale(1, 1) : time_scale(*means.begin(), *means.rbegin());
}

void add_spread_columns(table& to, std::string_view group) {
  for (const char* name : {"mean", "stdev", "min", "max"}) {
    to.columns.push_back({name, std::string(group)});
  }
}

void add_spread(strings& cells, const std::optional<spread>& times, const auto& scale) {
  if (!times) return cells.resize(cells.size() + 4);
  cells.insert(cells.end(),
               {scale(times->mean), scale(times->stdev), scale(times->min), scale(times->max)});
}

std::string unit_text(const time_scale& scale, const workload_info& workload,
                      const std::string& timer) {
  if (workload.rate_units.contains(timer))
    return workload.rate_units.at(timer) + ", higher is better";
  return fmt::format("{} per {}", scale.unit,
                     workload.item_unit.empty() ? "item" : workload.item_unit);
}

bool is_transfer(const std::string& timer) { return timer == "upload" || timer == "download"; }

std::string basis_text(const summary& results, const ranking& where) {
  std::string text = where.blocks > 0 ? ", " + counted(where.blocks, "block") : "";
  const int layouts = results.context.rules.layouts;
  if (layouts > 1) text += fmt::format(" in {} layouts", layouts);
  if (!where.is_paired) text += ", unpaired";
  if (where.decided_by != metric::real) {
    text += fmt::format(", ranked by {} time", name_of(where.decided_by));
  }
  return text;
}

void add_time_table(document& to, const summary& results, const ranking& where,
                    const std::string& timer, const std::vector<const row*>& rows) {
  const time_scale scale = scale_for(rows, metric::real);
  table content{
      fmt::format("{}, {}{}", timer, unit_text(scale, results.workload(where.workload), timer),
                  timer == where.timer ? basis_text(results, where) : ""),
      {{"", "", true}, {"variant", "", true}, {"samples"}}};
  const bool is_rate = results.workload(where.workload).rate_units.contains(timer);
  add_spread_columns(content, is_rate ? "rate" : name_of(metric::real));
  add_spread_columns(content, name_of(metric::cpu));
  content.columns.insert(content.columns.end(),
                         {{"speedup"}, {"95% interval"}, {"verdict", "", true}});
  for (const row* it : rows) {
    const char* mark = it->is_leader && rows.size() > 1 ? "*" : it->drift_correction ? "~" : "";
    const bool shows_count = !where.is_paired && it->samples > 0;
    strings cells{mark, it->variant, shows_count ? std::to_string(it->samples) : ""};
    if (is_rate) {
      add_spread(cells, it->rate, [](std::optional<double> rate) { return significant(rate, 4); });
    } else {
      add_spread(cells, it->real_ns, scale);
    }
    add_spread(cells, it->cpu_ns, scale);
    if (it->speedup && it->verdict) {
      cells.insert(cells.end(),
                   {ratio_text(*it->speedup),
                    it->verdict == verdict::baseline ? "" : interval_text(*it->speedup),
                    std::string(name_of(*it->verdict))});
    }
    content.rows.push_back(std::move(cells));
  }
  add_table(to, std::move(content));
}

/// The mean of a transfer, as the device timed it if it did.
std::optional<double> transfer_ns(const row* transfer) {
  if (transfer == nullptr) return std::nullopt;
  const std::optional<spread>& times = transfer->gpu_ns ? transfer->gpu_ns : transfer->real_ns;
  return times ? std::optional(times->mean) : std::nullopt;
}

void add_machine_table(document& to, const summary& results,
                       const std::vector<const ranking*>& rankings) {
  table content{rankings[0]->workload + ": " + rankings[0]->timer, {{"variant", "", true}}};
  for (const ranking* where : rankings) {
    for (const char* name : {"real", "speedup", ""})
      content.columns.push_back({name, where->machine});
  }
  for (const variant_info& variant : results.context.variants) {
    strings cells{variant.name};
    bool has_any = false;
    for (const ranking* where : rankings) {
      const row* it = results.find(*where, where->timer, variant.name);
      has_any = has_any || it != nullptr;
      if (it == nullptr) {
        cells.resize(cells.size() + 3);
        continue;
      }
      cells.insert(cells.end(),
                   {it->real_ns ? time_text(it->real_ns->mean) : std::string(name_of(it->outcome)),
                    it->speedup ? ratio_text(*it->speedup) : "", it->is_leader ? "*" : ""});
    }
    if (has_any) content.rows.push_back(std::move(cells));
  }
  add_table(to, std::move(content));
}

}  // namespace

void add_time_tables(document& to, const summary& results, const ranking& where) {
  const std::vector<const row*> order = results.fastest_first(where);
  for (const std::string& timer : where.timers) {
    const bool has_own_table =
        is_phase(timer) || is_transfer(timer) || timer.starts_with(layer_prefix);
    if (has_own_table && timer != where.timer) continue;
    std::vector<const row*> rows;
    for (const row* ranked : order) {
      if (const row* it = results.find(where, timer, ranked->variant)) rows.push_back(it);
    }
    add_time_table(to, results, where, timer, rows);
  }
}

void add_gpu_table(document& to, const summary& results, const ranking& where) {
  std::vector<const row*> rows = results.fastest_first(where);
  std::erase_if(rows, [](const row* it) { return !it->gpu_ns; });
  const time_scale scale = scale_for(rows, metric::gpu);
  table content{fmt::format("{} on the GPU, {}", where.timer,
                            unit_text(scale, results.workload(where.workload), where.timer)),
                {{"variant", "", true}}};
  add_spread_columns(content, name_of(metric::gpu));
  content.columns.insert(content.columns.end(), {{"upload"}, {"download"}, {"throttled"}});
  for (const row* it : rows) {
    strings cells{it->variant};
    add_spread(cells, it->gpu_ns, scale);
    for (const char* timer : {"upload", "download"}) {
      cells.push_back(scale(transfer_ns(results.find(where, timer, it->variant))));
    }
    if (it->throttled_samples > 0) {
      cells.push_back(fmt::format("{} of {} samples", it->throttled_samples, it->samples));
    }
    content.rows.push_back(std::move(cells));
  }
  add_table(to, std::move(content));
}

void add_workload_table(document& to, const summary& results) {
  table content{results.context.variants[0].name,
                {{"workload", "", true}, {"samples"}, {"unit", "", true}}};
  constexpr metric metrics[] = {metric::real, metric::cpu, metric::gpu};
  for (const metric which : metrics) add_spread_columns(content, name_of(which));
  content.columns.push_back({"status", "", true});
  for (const ranking& where : results.rankings) {
    const row& it = results.rows[where.first_row];
    const time_scale scale = scale_for({&it}, metric::real);
    const bool is_ok = it.outcome == status::ok;
    strings cells{title_of(results, where), it.samples > 0 ? std::to_string(it.samples) : "",
                  std::string(is_ok ? scale.unit : "")};
    for (const metric which : metrics) add_spread(cells, it.time(which), scale);
    if (!is_ok) cells.push_back(fmt::format("{}: {}", name_of(it.outcome), it.reason));
    if (is_ok && results.context.variants[0].is_emulated)
      cells.push_back(fmt::format("ok, not timed: {}", emulation_reason));
    content.rows.push_back(std::move(cells));
  }
  add_table(to, std::move(content));
}

void add_machine_tables(document& to, const summary& results) {
  document tables;
  std::vector<const ranking*> same_workload;
  for (std::size_t at = 0; at < results.rankings.size(); ++at) {
    same_workload.push_back(&results.rankings[at]);
    const bool has_more = at + 1 < results.rankings.size() &&
                          results.rankings[at + 1].workload == results.rankings[at].workload;
    if (has_more) continue;
    if (same_workload.size() > 1) add_machine_table(tables, results, same_workload);
    same_workload.clear();
  }
  if (tables.empty()) return;
  to.emplace_back(heading{"By machine"});
  to.insert(to.end(), tables.begin(), tables.end());
}

}  // namespace flagrace::results
