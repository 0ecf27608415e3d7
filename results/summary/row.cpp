#include "results/summary/row.hpp"

#include <algorithm>
#include <cmath>

#include "results/stats/replicates.hpp"

namespace flagrace::results {
namespace {

std::optional<spread> memory_of(const std::vector<memory_use>& uses,
                                std::optional<double> memory_use::*kind) {
  std::vector<double> bytes;
  for (const memory_use& use : uses) {
    if (const std::optional<double>& value = use.*kind) bytes.push_back(*value);
  }
  return spread_of(std::move(bytes));
}

/// Empty if the variant was in all of the blocks of `most_timed`, or in none.
std::optional<double> drift(const series& samples, const series& most_timed, metric which) {
  std::vector<double> all;
  std::vector<double> shared;
  auto own = samples.paired.begin();
  for (const block_value& block : block_medians(most_timed.paired, which)) {
    while (own != samples.paired.end() && own->block < block.block) ++own;
    all.push_back(std::log(block.value));
    if (own != samples.paired.end() && own->block == block.block) shared.push_back(all.back());
  }
  if (shared.empty() || shared.size() == all.size()) return std::nullopt;
  return std::exp(moments_of(all).mean - moments_of(shared).mean);
}

void scale(std::optional<spread>& times, std::optional<double> factor) {
  if (!times || !factor) return;
  times->mean *= *factor;
  for (std::optional<double>* part : {&times->stdev, &times->median}) {
    if (*part) **part *= *factor;
  }
}

}  // namespace

double layer_time_ns(const row& layer) {
  return layer.gpu_ns ? layer.gpu_ns->mean : layer.real_ns ? layer.real_ns->mean : 0;
}

void add_times(row& to, const series& samples, metric decided_by,
               const std::vector<block_info>& blocks) {
  to.real_ns = spread_of(samples, metric::real).times;
  to.cpu_ns = spread_of(samples, metric::cpu).times;
  to.gpu_ns = spread_of(samples, metric::gpu).times;
  to.memory = {memory_of(samples.memory, &memory_use::working_set_bytes),
               memory_of(samples.memory, &memory_use::dedicated_bytes),
               memory_of(samples.memory, &memory_use::shared_bytes)};
  for (const auto& [name, values] : samples.counters) to.counters[name] = moments_of(values).mean;

  const std::vector<timing>& counted = samples.paired.empty() ? samples.unpaired : samples.paired;
  to.samples = counted.size();
  for (const timing& sample : counted) {
    to.items += sample.items;
    to.throttled_samples += sample.is_throttled ? 1 : 0;
  }
  for (std::size_t at = 0; at < samples.paired.size(); ++at) {
    if (at == 0 || samples.paired[at].block != samples.paired[at - 1].block) ++to.blocks;
  }
  for (const block_value& block : block_medians(samples.paired, decided_by)) {
    const bool has_time = block.block < blocks.size();
    to.course.push_back({has_time ? blocks[block.block].time - blocks[0].time : 0, block.value});
  }
  if (samples.paired.empty()) {
    for (const aggregates& given : samples.reported) {
      to.blocks += given.blocks;
      to.samples += given.samples;
      to.items += given.items;
    }
    for (const timing& sample : samples.unpaired) {
      const double time_ns = ranked_time(sample, decided_by);
      if (std::isfinite(time_ns))
        to.course.push_back({static_cast<double>(to.course.size()), time_ns});
    }
  }
  std::vector<double> times(to.course.size());
  std::ranges::transform(to.course, times.begin(), &point::time_ns);
  if (!times.empty()) to.course_median_ns = median_of(times);
}

void correct_drift(row& to, const series& samples, const series& most_timed) {
  // A CPU's drift says nothing of a GPU's, nor the other way round.
  if (&samples == &most_timed || most_timed.paired.empty()) return;
  if (to.gpu_ns.has_value() == std::isnan(most_timed.paired[0].gpu_ns)) return;
  to.drift_correction = drift(samples, most_timed, metric::real);
  if (!to.drift_correction) return;
  scale(to.real_ns, to.drift_correction);
  scale(to.cpu_ns, drift(samples, most_timed, metric::cpu));
  scale(to.gpu_ns, drift(samples, most_timed, metric::gpu));
}

void add_rate(row& to) {
  if (!to.real_ns) return;
  const spread& times = *to.real_ns;
  const auto rate = [](std::optional<double> ns) { return ns ? std::optional(1e9 / *ns) : ns; };
  to.rate = {1e9 / times.mean, times.stdev, rate(times.max), rate(times.median), rate(times.min)};
  if (to.rate->stdev) *to.rate->stdev *= to.rate->mean / times.mean;
}

void add_throughput(row& to, const std::map<std::string, double>& work,
                    const machine_info& machine) {
  const double time_ns = to.layer ? layer_time_ns(to) : to.real_ns.value_or(spread{}).mean;
  if (!(time_ns > 0)) return;
  for (const auto& entry : work) {
    if (entry.second > 0) to.per_second[entry.first] = entry.second * 1e9 / time_ns;
  }
  const double peak_gflops = machine.peak_gflops.value_or(0);
  if (to.per_second.contains("flop") && peak_gflops > 0 && !to.gpu_ns) {
    to.share_of_peak = to.per_second["flop"] / (peak_gflops * 1e9);
  }
}

void add_frames(row& to, const std::vector<const frames_record*>& records,
                std::optional<double> budget_ns) {
  frame_times frames{.budget_ns = budget_ns};
  for (const frames_record* record : records) {
    if (!record->gpu_ns.empty()) frames.gpu_ns.resize(frames.real_ns.size(), unmeasured);
    frames.real_ns.insert(frames.real_ns.end(), record->real_ns.begin(), record->real_ns.end());
    frames.gpu_ns.insert(frames.gpu_ns.end(), record->gpu_ns.begin(), record->gpu_ns.end());
  }
  const auto finite = [](std::vector<double> times) {
    std::erase_if(times, [](double time_ns) { return !std::isfinite(time_ns); });
    return times;
  };
  std::vector<double> sorted = finite(frames.real_ns);
  if (sorted.empty()) return;
  frames.real = {spread_of(sorted), sorted.size()};
  frames.gpu = {spread_of(finite(frames.gpu_ns)), finite(frames.gpu_ns).size()};
  frames.p50_ns = median_of(sorted);
  frames.p99_ns = quantile(sorted, 0.99);
  if (budget_ns) {
    const auto over = sorted.end() - std::upper_bound(sorted.begin(), sorted.end(), *budget_ns);
    frames.share_over_budget = static_cast<double>(over) / static_cast<double>(sorted.size());
  }
  to.frames = std::move(frames);
}

}  // namespace flagrace::results
