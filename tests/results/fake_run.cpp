#include "tests/results/fake_run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace flagrace::testing {

using namespace results;

true_times identical(int count) {
  true_times times;
  for (int at = 0; at < count; ++at) times.emplace_back("v" + std::to_string(at), 100);
  return times;
}

fake_run::fake_run(disturbance noise, std::uint64_t seed) : noise_(noise), random_(seed) {}

variant_info& fake_run::variant(const std::string& name) {
  for (variant_info& known : info.variants) {
    if (known.name == name) return known;
  }
  variant_info& added = info.variants.emplace_back(variant_info{name});
  const strings words = split(name, " ");
  if (words.size() >= 3) {
    added = {name, words[0], words[1], join({words.begin() + 2, words.end()}, " ")};
  }
  return added;
}

workload_info& fake_run::add_workload(const std::string& name, const true_times& times) {
  for (const auto& entry : times) {
    variant(entry.first);
    set_status(name, entry.first, status::ok);
  }
  for (workload_info& known : info.workloads) {
    if (known.name == name) return known;
  }
  return info.workloads.emplace_back(
      workload_info{.name = name, .kernel = "source", .item_unit = "event", .main_timer = "total"});
}

void fake_run::set_status(const std::string& workload, const std::string& variant, status outcome,
                          const std::string& reason) {
  records.emplace_back(check_record{workload, variant, machine, outcome, reason, true});
}

double fake_run::offset(const std::string& variant, const std::string& kind, std::int64_t number,
                        double size) {
  if (size == 0) return 0;
  return offsets_.try_emplace({variant + kind, number}, size * normal_(random_)).first->second;
}

double fake_run::next_disturbance() {
  std::uniform_real_distribution<double> uniform;
  if (burst_left_ == 0 && uniform(random_) < noise_.burst) {
    burst_left_ = 1 + static_cast<int>(random_() % 8);
    burst_ = 0.1 + uniform(random_);
  }
  const double burst = burst_left_ > 0 ? burst_ : 0;
  burst_left_ = std::max(burst_left_ - 1, 0);
  // A Pareto scale gives tails like those of Student's t with 3 degrees of freedom.
  return level_ + burst + noise_.jitter * normal_(random_) / std::cbrt(1 - uniform(random_));
}

std::vector<sample_record> fake_run::add_block(const std::string& workload,
                                               const true_times& times) {
  constexpr std::uint64_t items = 10;
  sample_record sample{workload, "total", "", machine};
  sample.items = items;
  sample.layout = static_cast<int>(block_ % info.rules.layouts);
  if (blocks_per_worker > 0) sample.worker = block_ / blocks_per_worker;
  std::vector<double> offsets;
  for (const auto& entry : times) {
    offsets.push_back(
        offset(entry.first, "process", sample.worker.value_or(block_), noise_.process) +
        offset(entry.first, "layout", sample.layout, noise_.layout));
  }
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::vector<sample_record> samples;
  for (sample.round = 0; sample.round < rounds; ++sample.round) {
    std::shuffle(order.begin(), order.end(), random_);
    level_ += noise_.drift * normal_(random_);
    for (const std::size_t at : order) {
      const double total_ns =
          items * slowdown * times[at].second * std::exp(offsets[at] + next_disturbance());
      sample.variant = times[at].first;
      sample.real_ns = total_ns;
      sample.cpu_ns = total_ns * 0.75;
      samples.push_back(sample);
    }
  }
  add_samples(samples);
  return samples;
}

void fake_run::add_samples(std::vector<sample_record> samples) {
  const std::string workload = samples.at(0).workload;
  for (sample_record& sample : samples) {
    sample.block = block_;
    sample.machine = machine;
    records.emplace_back(std::move(sample));
  }
  const double time =
      1e9 + static_cast<double>(block_) + static_cast<double>(random_() % 1000) / 1e4;
  records.emplace_back(block_end_record{workload, machine, block_++, 0.5, time});
}

workload_info& fake_run::race(const std::string& name, const true_times& times, int blocks) {
  for (int block = 0; block < blocks; ++block) add_block(name, times);
  return add_workload(name, times);
}

measurements fake_run::data() const {
  measurements_builder builder(info);
  for (const record& entry : records) builder.add(entry);
  return std::move(builder).finish();
}

summary fake_run::summarize(const summary_options& options) const {
  return results::summarize(data(), options);
}

const row& row_of(const summary& results, const std::string& variant) {
  const ranking& where = results.rankings.at(0);
  const row* found = results.find(where, where.timer, variant);
  if (found == nullptr) throw std::logic_error("no row for " + variant);
  return *found;
}

}  // namespace flagrace::testing
