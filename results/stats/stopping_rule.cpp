#include "results/stats/stopping_rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace flagrace::results {
namespace {

/// A clear loser whose own verdict is still open gets this many blocks to settle it.
constexpr std::size_t blocks_for_losers = 48;

/// Whether a speedup is worth printing as it stands: known to half the margin, or to a twentieth of
/// its own size. Stopping at the first significant result would overstate small differences.
bool is_precise(const ratio& speedup, double margin) {
  const std::optional<double> half_width = half_width_of(speedup);
  return half_width && *half_width <= std::max(margin / 2, std::abs(std::log(speedup.value)) / 20);
}

}  // namespace

stopping_rule::stopping_rule(const strings& variants, workload_info workload, verdict_rules rules)
    : workload_(std::move(workload)), rules_(std::move(rules)) {
  for (const std::string& name : variants) entrants_.push_back({name});
}

std::size_t stopping_rule::position(const std::string& name) const {
  return static_cast<std::size_t>(std::ranges::find(entrants_, name, &entrant::name) -
                                  entrants_.begin());
}

std::size_t stopping_rule::baseline_position() const {
  const std::size_t wanted = position(rules_.baseline);
  return wanted < entrants_.size() ? wanted : 0;
}

speedups stopping_rule::table() const {
  std::vector<const series*> all;
  all.reserve(entrants_.size());
  for (const entrant& it : entrants_) all.push_back(&it.samples);
  return {std::move(all), baseline_position(), deciding_metric(workload_, rules_), rules_.margin};
}

std::vector<std::size_t> stopping_rule::everyone() const {
  std::vector<std::size_t> all(entrants_.size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  return all;
}

std::size_t stopping_rule::fewest_blocks() const {
  std::size_t fewest = blocks_;
  for (const entrant& it : entrants_) {
    if (it.is_active) fewest = std::min(fewest, it.blocks);
  }
  return fewest;
}

std::size_t stopping_rule::entries_to_minimum(std::size_t most) const {
  const std::size_t least = std::max(minimum_blocks, static_cast<std::size_t>(rules_.layouts));
  std::size_t of_rivals = 0;
  std::size_t longest = 0;
  for (const entrant& it : entrants_) {
    const std::size_t lacking = it.is_active ? least - std::min(least, it.blocks) : 0;
    longest = std::max(longest, lacking);
    if (&it != &entrants_[baseline_position()]) of_rivals += lacking;
  }
  // The baseline is in every block.
  return of_rivals + std::max(longest, of_rivals / std::max<std::size_t>(most - 1, 1));
}

void stopping_rule::pass_checkpoint() {
  speedups now = table();
  const std::vector<std::size_t> group = now.leaders(everyone());
  if (group.empty()) return;
  const std::size_t base = baseline_position();
  const double margin = rules_.margin;
  is_decided_ = true;
  if (rules_.fail_if_slower) return;
  has_seen_gain_ = !winner().empty();
  for (const std::size_t at : everyone()) {
    entrant& it = entrants_[at];
    if (!it.is_active) continue;
    const ratio gain = now.speedup(base, at).value_or(ratio{});
    const ratio gap = now.speedup(group[0], at).value_or(ratio{});
    const bool is_known = judge(gain, margin) != verdict::unsure && is_precise(gain, margin);
    const bool has_lost = gap.high && *gap.high < 1 / (1 + margin);
    const bool is_far_behind = has_lost && is_precise(gap, margin);
    if (at != base && has_lost && (is_known || (is_far_behind && it.blocks >= blocks_for_losers))) {
      it.is_active = false;
    } else if (!is_known || judge(gap, margin) == verdict::unsure) {
      is_decided_ = false;
    }
  }
}

void stopping_rule::add_block(const std::vector<sample_record>& samples) {
  std::vector<const sample_record*> raced;
  strings timers;
  for (const sample_record& sample : samples) {
    if (sample.purpose != pass::race) continue;
    raced.push_back(&sample);
    if (blocks_ == 0) timers.push_back(sample.timer);
  }
  if (raced.empty() || entrants_.empty()) return;
  if (blocks_ == 0) timer_ = deciding_timer(workload_, rules_, timers);
  std::stable_sort(raced.begin(), raced.end(),
                   [](const auto* a, const auto* b) { return a->round < b->round; });

  std::set<std::size_t> present;
  for (const sample_record* sample : raced) {
    const std::size_t at = position(sample->variant);
    if (sample->timer != timer_ || at == entrants_.size()) continue;
    timing& times = entrants_[at].samples.paired.emplace_back(timing_of(*sample));
    times.block = static_cast<std::uint32_t>(blocks_);
    if (sample->worker) {
      times.worker = static_cast<std::int32_t>(*sample->worker & 0x7FFFFFFF);
      entrants_[at].workers.insert(*sample->worker);
    }
    present.insert(at);
  }
  ++blocks_;
  if (rules_.fail_if_slower) go_on();
  if (!present.contains(baseline_position())) return;
  for (const std::size_t at : present) ++entrants_[at].blocks;
  if (fewest_blocks() < next_checkpoint_) return;
  if (has_minimum_blocks()) pass_checkpoint();
  next_checkpoint_ = checkpoint_after(fewest_blocks());
}

void stopping_rule::withdraw(const std::string& variant) {
  const std::size_t at = position(variant);
  if (at == entrants_.size()) return;
  const bool was_pivotal = at == baseline_position() || contains(leaders(), variant);
  entrants_.erase(entrants_.begin() + static_cast<std::ptrdiff_t>(at));
  if (!was_pivotal || entrants_.empty()) return;

  speedups now = table();
  for (const std::size_t other : everyone()) {
    entrants_[other].is_active = true;
    entrants_[other].blocks = now.paired(baseline_position(), other).blocks;
  }
  is_decided_ = false;
  next_checkpoint_ = checkpoint_after(fewest_blocks());
}

void stopping_rule::keep_only(const strings& variants) {
  for (entrant& it : entrants_) it.is_active = it.name == baseline() || contains(variants, it.name);
  go_on();
}

std::string stopping_rule::baseline() const {
  return entrants_.empty() ? std::string() : entrants_[baseline_position()].name;
}

strings stopping_rule::active() const {
  strings names;
  for (const entrant& it : entrants_) {
    if (it.is_active) names.push_back(it.name);
  }
  return names;
}

strings stopping_rule::next_entrants(std::size_t most, std::mt19937_64& random) const {
  const bool do_all_fit = active().size() <= most;
  const std::size_t fewest = fewest_blocks();
  strings names = {baseline()};
  for (const entrant& it : entrants_) {
    const bool is_due = it.is_active && (do_all_fit || it.blocks == fewest);
    if (is_due && it.name != names[0]) names.push_back(it.name);
  }
  if (!rules_.fail_if_slower) std::shuffle(names.begin() + 1, names.end(), random);
  if (names.size() <= most) return names;
  // In matrix order, the revisions of a variant are neighbours.
  const auto twin_name = [&](std::size_t at) { return names[at].substr(0, names[at].rfind(" @")); };
  while (rules_.fail_if_slower && most > 2 && twin_name(most - 1) == twin_name(most)) --most;
  names.resize(most);
  return names;
}

bool stopping_rule::has_minimum_blocks() const {
  const auto layouts = static_cast<std::size_t>(std::max(rules_.layouts, 1));
  return std::ranges::all_of(entrants_, [&](const entrant& it) {
    const bool has_workers = it.workers.empty() || it.workers.size() >= minimum_workers;
    return !it.is_active || (it.blocks >= std::max(minimum_blocks, layouts) && has_workers);
  });
}

std::optional<ratio> stopping_rule::speedup(const std::string& variant) const {
  const std::size_t at = position(variant);
  return at < entrants_.size() ? table().speedup(baseline_position(), at) : std::nullopt;
}

paired_estimate stopping_rule::paired(const std::string& variant) const {
  const std::size_t at = position(variant);
  return at < entrants_.size() ? table().paired(baseline_position(), at) : paired_estimate{};
}

strings stopping_rule::leaders() const {
  strings names;
  for (const std::size_t at : table().leaders(everyone())) names.push_back(entrants_[at].name);
  return names;
}

std::string stopping_rule::winner() const {
  speedups now = table();
  for (const std::vector<std::size_t>& group : {now.leaders(everyone()), everyone()}) {
    for (const std::size_t at : group) {
      const ratio gain = now.speedup(baseline_position(), at).value_or(ratio{});
      if (judge(gain, rules_.margin) == verdict::faster) return entrants_[at].name;
    }
  }
  return {};
}

}  // namespace flagrace::results
