#include "results/summary/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "results/data/names.hpp"
#include "results/stats/speedups.hpp"
#include "results/stats/stopping_rule.hpp"

namespace flagrace::results {
namespace {

/// The `ok` variants that have samples of one timer.
struct timed_variants {
  strings names;
  std::vector<const series*> samples;

  std::size_t position(const std::string& name) const {
    return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  }
};

class ranking_builder {
 public:
  ranking_builder(const record_index& records, const run_info& whole, const workload_info& workload,
                  const machine_info& machine, summary& results)
      : records_(records),
        whole_(whole),
        workload_(workload),
        machine_(machine),
        results_(results),
        ranking_{.workload = workload.name,
                 .machine = machine.name,
                 .decided_by = deciding_metric(workload, whole.rules),
                 .first_row = results.rows.size()} {
    for (const variant_info& variant : results.context.variants) shown_.insert(variant.name);
  }

  std::optional<crossover::step> build() {
    order_timers();
    find_statuses();
    choose_baseline();
    ranking_.method = own_of(records_.data().methods);
    ranking_.confirmation = own_of(records_.data().confirmations);
    for (const std::string& timer : ranking_.timers) add_rows(timer);
    ranking_.row_count = results_.rows.size() - ranking_.first_row;
    if (ranking_.row_count == 0) return std::nullopt;
    share_out_layers();
    results_.rankings.push_back(ranking_);
    return gpu_against_cpu();
  }

 private:
  row_key key(const std::string& timer, const std::string& variant) const {
    return {workload_.name, timer, variant, machine_.name};
  }

  template <class Record>
  std::optional<Record> own_of(const std::vector<Record>& all) const {
    for (const Record& it : all) {
      if (it.workload == workload_.name && it.machine == machine_.name) return it;
    }
    return std::nullopt;
  }

  void note(std::string text) {
    results_.notes.push_back({workload_.name, machine_.name, std::move(text)});
  }

  void order_timers() {
    strings timers = records_.timers_of(workload_.name, machine_.name);
    ranking_.main_timer = main_timer(workload_, timers);
    ranking_.timer = deciding_timer(workload_, whole_.rules, timers);
    strings last(phase_timers.begin(), phase_timers.end());
    for (const layer_info& layer : workload_.layers) last.push_back(layer_prefix + layer.name);
    const auto rank = [&](const std::string& timer) -> std::ptrdiff_t {
      const auto found = std::find(last.begin(), last.end(), timer);
      if (timer == ranking_.timer) return -2;
      if (found == last.end() && !timer.starts_with(layer_prefix)) return -1;
      return found - last.begin();
    };
    if (!contains(timers, ranking_.timer)) timers.push_back(ranking_.timer);
    std::stable_sort(timers.begin(), timers.end(),
                     [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    ranking_.timers = std::move(timers);
  }

  /// A row without times for each variant that has a status here.
  void find_statuses() {
    std::map<std::string, std::string> by_code;
    std::map<std::string, std::string> by_device_code;
    const auto first_with = [](auto& seen, const std::string& hash, const std::string& variant) {
      const auto found = seen.emplace(hash, variant);
      return hash.empty() || found.second ? std::string() : found.first->second;
    };
    for (const variant_info& variant : whole_.variants) {
      row it{key(ranking_.timer, variant.name)};
      const build_record* build = records_.build(workload_.kernel, it);
      if (const check_record* check = records_.check(it)) {
        it.outcome = check->outcome;
        it.reason = variant.is_emulated && check->reason.empty() ? emulation_reason : check->reason;
        it.log = check->log;
        it.checked = check->checked;
        it.max_error = check->max_error;
        it.precise_error = check->precise_error;
        it.caveat = check->caveat;
        it.findings = check->findings;
      } else if (build != nullptr && build->outcome != status::ok) {
        it.outcome = build->outcome;
        it.reason = build->reason;
      } else if (std::none_of(ranking_.timers.begin(), ranking_.timers.end(),
                              [&](const auto& timer) {
                                return records_.samples(key(timer, variant.name)) != nullptr;
                              })) {
        continue;
      }
      if (build != nullptr) {
        if (it.log.empty() && build->outcome != status::ok) it.log = build->log;
        it.identical_to = first_with(by_code, build->code_hash, it.variant);
        it.device_identical_to = first_with(by_device_code, build->device_code_hash, it.variant);
      }
      statuses_.push_back(std::move(it));
    }
  }

  timed_variants timed_on(const std::string& timer) const {
    timed_variants found;
    for (const row& it : statuses_) {
      const series* samples = records_.samples(key(timer, it.variant));
      if (it.outcome != status::ok || samples == nullptr) continue;
      found.names.push_back(it.variant);
      found.samples.push_back(samples);
    }
    return found;
  }

  void choose_baseline() {
    strings candidates = timed_on(ranking_.timer).names;
    const bool is_timed = !candidates.empty();
    for (const row& it : statuses_) {
      if (!is_timed && it.outcome == status::ok) candidates.push_back(it.variant);
    }
    if (candidates.empty()) return;
    const std::string& wanted =
        whole_.rules.baseline.empty() ? whole_.variants[0].name : whole_.rules.baseline;
    ranking_.baseline = contains(candidates, wanted) ? wanted : candidates[0];
    if (ranking_.baseline == wanted) return;
    ranking_.replaced_baseline = wanted;
    const auto old = std::find_if(statuses_.begin(), statuses_.end(),
                                  [&](const row& it) { return it.variant == wanted; });
    // Files that hold different benchmarks are ordinary, and the verdict column says enough.
    if (!is_timed || (old == statuses_.end() && results_.is_imported)) return;
    const bool has_status = old != statuses_.end() && old->outcome != status::ok;
    note(fmt::format("The baseline is \"{}\", in place of \"{}\" ({}).", ranking_.baseline, wanted,
                     has_status ? name_of(old->outcome) : "not timed"));
  }

  void add_rows(const std::string& timer) {
    const timed_variants entrants = timed_on(timer);
    const bool decides = timer == ranking_.timer;
    const std::size_t base = entrants.position(ranking_.baseline);
    const bool has_base = base < entrants.names.size();
    const bool is_compared =
        has_base && (decides || (!is_phase(timer) && !timer.starts_with(layer_prefix)));
    speedups table(entrants.samples, has_base ? base : 0, ranking_.decided_by, whole_.rules.margin);
    if (decides && has_base) {
      find_leaders(entrants, table);
      compare_clocks(entrants, base, table);
    }

    for (const row& status_row : statuses_) {
      const std::size_t at = entrants.position(status_row.variant);
      const bool is_timed = at < entrants.names.size();
      if (!shown_.contains(status_row.variant) || (!decides && !is_timed)) continue;
      row& it = results_.rows.emplace_back(status_row);
      it.timer = timer;
      if (!decides) it.findings.clear();
      if (!is_timed) continue;
      add_times(it, *entrants.samples[at], ranking_.decided_by, records_.data().blocks);
      correct_drift(it, *entrants.samples[at], *entrants.samples[table.most_timed()]);
      add_frames(it, records_.frames(it), workload_.frame_budget_ns);
      add_work(it);
      if (is_compared) it.speedup = table.speedup(base, at);
      if (!it.speedup) continue;
      it.verdict = at == base ? verdict::baseline : judge(*it.speedup, whole_.rules.margin);
      if (!decides || ranking_.leaders.empty()) continue;
      ranking_.has_interval = ranking_.has_interval || (at != base && it.speedup->low);
      it.is_leader = contains(ranking_.leaders, it.variant);
      it.against_leader = table.speedup(entrants.position(ranking_.leaders[0]), at);
    }
  }

  void add_work(row& it) const {
    if (workload_.rate_units.contains(it.timer)) {
      add_rate(it);
    } else if (it.timer == ranking_.main_timer) {
      std::map<std::string, double> work = workload_.work;
      if (!workload_.item_unit.empty()) work[workload_.item_unit] = 1;
      add_throughput(it, work, machine_);
    } else if (it.timer.starts_with(layer_prefix)) {
      it.layer = layer_share{};
      for (const layer_info& layer : workload_.layers) {
        if (it.timer != layer_prefix + layer.name) continue;
        it.layer = layer_share{layer.holds};
        add_throughput(it, {{"flop", layer.flop}}, machine_);
      }
    }
  }

  void share_out_layers() {
    const auto rows = results_.rows.begin() + static_cast<std::ptrdiff_t>(ranking_.first_row);
    for (auto it = rows; it != results_.rows.end(); ++it) {
      if (it->layer) ranking_.layer_sum_ns[it->variant] += layer_time_ns(*it);
    }
    std::for_each(rows, results_.rows.end(), [&](row& it) {
      if (it.layer && layer_time_ns(it) > 0) {
        it.layer->share = layer_time_ns(it) / ranking_.layer_sum_ns[it.variant];
      }
    });
  }

  std::vector<std::size_t> shown_of(const timed_variants& entrants) const {
    std::vector<std::size_t> shown;
    for (std::size_t at = 0; at < entrants.names.size(); ++at) {
      if (shown_.contains(entrants.names[at])) shown.push_back(at);
    }
    return shown;
  }

  /// Pooled runs need not share a variant.
  void find_unpaired(const timed_variants& entrants, speedups& table,
                     const std::vector<std::size_t>& leaders) {
    const std::size_t base = entrants.position(ranking_.baseline);
    for (const std::size_t at : shown_of(entrants)) {
      for (const std::size_t other : {base, leaders.empty() ? base : leaders[0]}) {
        if (table.is_paired(other, at)) continue;
        const bool is_first = std::exchange(ranking_.is_paired, false);
        if (!is_first || results_.is_imported || at == other) continue;
        note(fmt::format(
            "\"{}\" and \"{}\" were never interleaved, nor with a common rival. Such speedups are "
            "unpaired, and cannot tell a difference from a drift of the machine.",
            entrants.names[other], entrants.names[at]));
      }
    }
  }

  void find_leaders(const timed_variants& entrants, speedups& table) {
    const double seconds_per_block = count_blocks(*entrants.samples[table.most_timed()]);
    const std::vector<std::size_t> group = table.leaders(shown_of(entrants));
    find_unpaired(entrants, table, group);
    const double margin = whole_.rules.margin;
    ranking_.is_settled = true;
    for (const std::size_t at : group) {
      ranking_.leaders.push_back(entrants.names[at]);
      const ratio gap = table.speedup(group[0], at).value_or(ratio{});
      if (judge(gap, margin) == verdict::same) continue;
      ranking_.is_settled = false;
      // More blocks do not add layouts, and say nothing of imported samples.
      const std::optional<double> half_width = half_width_of(gap);
      if (!half_width || !ranking_.is_paired || whole_.rules.layouts > 1 || margin <= 0) continue;
      const double distance = std::abs(std::log(gap.value));
      const double needed = std::max({distance, margin - distance, margin / 2});
      const double growth = std::max(std::pow(*half_width / needed, 2) - 1, 0.1);
      const double seconds =
          growth * static_cast<double>(table.paired(group[0], at).blocks) * seconds_per_block;
      if (seconds > ranking_.seconds_to_settle.value_or(0)) ranking_.seconds_to_settle = seconds;
    }
  }

  /// Where other programs share the CPU, they interrupt a slow variant's long slices more often
  /// than a fast one's short ones. Pairing does not cancel that, but CPU time shows it.
  void compare_clocks(const timed_variants& entrants, std::size_t base, speedups& by_real) {
    if (!ranking_.is_paired || ranking_.decided_by != metric::real || workload_.is_real_time_only)
      return;
    const auto is_gpu = [&](std::size_t at) {
      return !std::isnan(entrants.samples[at]->paired[0].gpu_ns);
    };
    speedups by_cpu(entrants.samples, base, metric::cpu, whole_.rules.margin);
    double widest = 0;
    std::string text;
    for (const std::size_t at : shown_of(entrants)) {
      if (at == base || is_gpu(at) || is_gpu(base)) continue;
      const ratio real = by_real.speedup(base, at).value_or(ratio{});
      const ratio cpu = by_cpu.speedup(base, at).value_or(ratio{});
      const bool only_cpu_decides =
          judge(real, whole_.rules.margin) == verdict::unsure &&
          half_width_of(real).value_or(0) > 2 * half_width_of(cpu).value_or(unmeasured);
      if (only_cpu_decides && text.empty()) {
        text = fmt::format(
            "Real time cannot decide on \"{}\", and CPU time is {:.0f} times as precise. Unless "
            "the code waits, the machine was too busy: use --metric cpu.",
            entrants.names[at], half_width_of(real).value_or(0) / half_width_of(cpu).value_or(1));
      }
      // What the two intervals cannot account for; not a number if either is missing.
      const double gap = std::abs(std::log(real.value / cpu.value)) -
                         half_width_of(real).value_or(unmeasured) -
                         half_width_of(cpu).value_or(unmeasured);
      if (!(gap > std::max(widest, whole_.rules.margin))) continue;
      widest = gap;
      text = fmt::format(
          "Real and CPU time disagree: \"{}\" is at {:.2f}x by one and {:.2f}x by the other. "
          "Unless the code waits or has threads, the machine was overloaded: use --metric cpu.",
          entrants.names[at], real.value, cpu.value);
    }
    if (!text.empty()) note(text);
  }

  /// Returns what the last blocks took, each: by then the clear losers had stopped.
  double count_blocks(const series& most_timed) {
    const std::vector<block_info>& blocks = records_.data().blocks;
    std::vector<double> seconds;
    for (const block_value& block : block_medians(most_timed.paired, ranking_.decided_by)) {
      seconds.push_back(block.block < blocks.size() ? blocks[block.block].seconds : 0);
      ranking_.seconds += seconds.back();
    }
    ranking_.blocks = seconds.size();
    if (seconds.empty()) return 0;
    if (seconds.size() < minimum_blocks) {
      note(fmt::format("The count of blocks, {}, is below the minimum of {}.", seconds.size(),
                       minimum_blocks));
    } else {
      seconds.erase(seconds.begin(), seconds.end() - minimum_blocks);
    }
    return median_of(seconds);
  }

  std::optional<crossover::step> gpu_against_cpu() const {
    const auto found = workload_.params.find("batch");
    const double batch =
        found != workload_.params.end() ? parse_number(found->second).value_or(0) : 0;
    if (!(batch >= 1 && batch < 1e18)) return std::nullopt;
    const timed_variants entrants = timed_on(ranking_.main_timer);
    std::vector<std::size_t> cpus;
    std::vector<std::size_t> gpus;
    for (const std::size_t at : shown_of(entrants)) {
      (spread_of(*entrants.samples[at], metric::gpu).times ? gpus : cpus).push_back(at);
    }
    if (cpus.empty() || gpus.empty()) return std::nullopt;
    const std::size_t base = entrants.position(ranking_.baseline);
    speedups table(entrants.samples, base < entrants.names.size() ? base : 0, metric::real,
                   whole_.rules.margin);
    cpus = table.leaders(cpus);
    gpus = table.leaders(gpus);
    if (cpus.empty() || gpus.empty()) return std::nullopt;
    return crossover::step{static_cast<std::uint64_t>(batch), workload_.name,
                           entrants.names[cpus[0]], entrants.names[gpus[0]],
                           table.speedup(cpus[0], gpus[0]).value_or(ratio{})};
  }

  const record_index& records_;
  const run_info& whole_;
  const workload_info& workload_;
  const machine_info& machine_;
  summary& results_;
  ranking ranking_;
  std::set<std::string> shown_;
  std::vector<row> statuses_;
};

}  // namespace

std::optional<crossover::step> add_ranking(const record_index& records, const run_info& whole,
                                           const workload_info& workload,
                                           const machine_info& machine, summary& results) {
  return ranking_builder(records, whole, workload, machine, results).build();
}

}  // namespace flagrace::results
