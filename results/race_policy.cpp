#include "results/race_policy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "results/standings.hpp"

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

struct race_policy::state {
  struct entrant {
    std::string name;
    series samples;
    bool is_active = true;
    /// Those that it shares with the baseline.
    std::size_t blocks = 0;
    std::set<std::int64_t> workers;
  };

  std::vector<entrant> entrants;
  verdict_rules rules;
  metric decided_by = metric::real;
  std::string timer;
  std::size_t blocks = 0;
  std::size_t next_look = look_after(0);
  bool is_decided = false;
  bool has_seen_gain = false;

  std::size_t position(const std::string& name) const {
    std::size_t at = 0;
    while (at < entrants.size() && entrants[at].name != name) ++at;
    return at;
  }

  std::size_t baseline() const {
    const std::size_t wanted = position(rules.baseline);
    return wanted < entrants.size() ? wanted : 0;
  }

  standings table() const {
    std::vector<const series*> all;
    all.reserve(entrants.size());
    for (const entrant& it : entrants) all.push_back(&it.samples);
    return {std::move(all), baseline(), decided_by, rules};
  }

  std::vector<std::size_t> everyone() const {
    std::vector<std::size_t> all(entrants.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    return all;
  }

  std::size_t fewest_blocks() const {
    std::size_t fewest = blocks;
    for (const entrant& it : entrants) {
      if (it.is_active) fewest = std::min(fewest, it.blocks);
    }
    return fewest;
  }

  bool has_minimum() const {
    const auto layouts = static_cast<std::size_t>(std::max(rules.layouts, 1));
    return std::all_of(entrants.begin(), entrants.end(), [&](const entrant& it) {
      const bool has_workers = it.workers.empty() || it.workers.size() >= minimum_workers;
      return !it.is_active || (it.blocks >= std::max(minimum_blocks, layouts) && has_workers);
    });
  }

  /// The first leader that is `faster`, or else any variant that is.
  std::optional<std::size_t> winner(standings& now) const {
    for (const std::vector<std::size_t>& group : {now.leaders(everyone()), everyone()}) {
      for (const std::size_t at : group) {
        const ratio gain = now.speedup(baseline(), at).value_or(ratio{});
        if (judge(gain, rules.margin) == verdict::faster) return at;
      }
    }
    return std::nullopt;
  }

  /// Drops those who have clearly lost, and sees whether anything is still open.
  void look() {
    standings now = table();
    const std::vector<std::size_t> group = now.leaders(everyone());
    if (group.empty()) return;
    const std::size_t base = baseline();
    has_seen_gain = winner(now).has_value();
    is_decided = true;
    for (std::size_t at = 0; at < entrants.size(); ++at) {
      entrant& it = entrants[at];
      if (!it.is_active) continue;
      const ratio gain = now.speedup(base, at).value_or(ratio{});
      const ratio gap = now.speedup(group[0], at).value_or(ratio{});
      const bool is_known =
          judge(gain, rules.margin) != verdict::unsure && is_precise(gain, rules.margin);
      const bool has_lost = gap.high && *gap.high < 1 / (1 + rules.margin);
      const bool is_far_behind = has_lost && is_precise(gap, rules.margin);
      if (at != base && has_lost &&
          (is_known || (is_far_behind && it.blocks >= blocks_for_losers))) {
        it.is_active = false;
      } else if (!is_known || judge(gap, rules.margin) == verdict::unsure) {
        is_decided = false;
      }
    }
  }
};

race_policy::race_policy(strings variants, const workload_info& workload,
                         const verdict_rules& rules)
    : state_(std::make_unique<state>()) {
  for (std::string& name : variants) state_->entrants.push_back({std::move(name)});
  state_->rules = rules;
  state_->decided_by = deciding_metric(workload, rules);
  state_->timer = workload.main_timer;
}

race_policy::race_policy(race_policy&&) noexcept = default;
race_policy& race_policy::operator=(race_policy&&) noexcept = default;
race_policy::~race_policy() = default;

void race_policy::add_block(const std::vector<sample_record>& samples) {
  state& race = *state_;
  std::vector<const sample_record*> raced;
  for (const sample_record& sample : samples) {
    if (sample.purpose != pass::race) continue;
    raced.push_back(&sample);
    // The run's timer applies to the workloads that have it.
    const bool is_named = sample.timer == race.rules.timer;
    if (race.blocks == 0 && (is_named || race.timer.empty())) race.timer = sample.timer;
  }
  if (raced.empty() || race.entrants.empty()) return;
  std::stable_sort(raced.begin(), raced.end(),
                   [](const auto* a, const auto* b) { return a->round < b->round; });

  std::set<std::size_t> present;
  for (const sample_record* sample : raced) {
    const std::size_t at = race.position(sample->variant);
    if (sample->timer != race.timer || at == race.entrants.size()) continue;
    state::entrant& it = race.entrants[at];
    timing times = timing_of(*sample);
    times.block = static_cast<std::uint32_t>(race.blocks);
    if (sample->worker) {
      times.worker = static_cast<std::int32_t>(*sample->worker & 0x7FFFFFFF);
      it.workers.insert(*sample->worker);
    }
    it.samples.paired.push_back(times);
    present.insert(at);
  }
  ++race.blocks;
  if (!present.contains(race.baseline())) return;
  for (const std::size_t at : present) ++race.entrants[at].blocks;
  if (race.fewest_blocks() < race.next_look) return;
  if (race.has_minimum()) race.look();
  race.next_look = look_after(race.fewest_blocks());
}

void race_policy::withdraw(const std::string& variant) {
  state& race = *state_;
  const std::size_t at = race.position(variant);
  if (at == race.entrants.size()) return;
  const bool was_pivotal = at == race.baseline() || contains(leaders(), variant);
  race.entrants.erase(race.entrants.begin() + static_cast<std::ptrdiff_t>(at));
  if (!was_pivotal || race.entrants.empty()) return;
  standings now = race.table();
  for (const std::size_t other : race.everyone()) {
    race.entrants[other].is_active = true;
    race.entrants[other].blocks = now.paired(race.baseline(), other).blocks;
  }
  race.is_decided = false;
  race.next_look = look_after(race.fewest_blocks());
}

std::string race_policy::baseline() const {
  return state_->entrants.empty() ? std::string() : state_->entrants[state_->baseline()].name;
}

strings race_policy::active() const {
  strings names;
  for (const state::entrant& it : state_->entrants) {
    if (it.is_active) names.push_back(it.name);
  }
  return names;
}

bool race_policy::is_decided() const { return state_->is_decided || state_->entrants.empty(); }

bool race_policy::has_minimum_blocks() const { return state_->has_minimum(); }

bool race_policy::has_seen_gain() const { return state_->has_seen_gain; }

std::size_t race_policy::blocks() const { return state_->blocks; }

std::optional<ratio> race_policy::speedup(const std::string& variant) const {
  const std::size_t at = state_->position(variant);
  if (at == state_->entrants.size()) return std::nullopt;
  return state_->table().speedup(state_->baseline(), at);
}

strings race_policy::leaders() const {
  strings names;
  for (const std::size_t at : state_->table().leaders(state_->everyone())) {
    names.push_back(state_->entrants[at].name);
  }
  return names;
}

std::string race_policy::winner() const {
  if (state_->entrants.empty()) return {};
  standings now = state_->table();
  const std::optional<std::size_t> at = state_->winner(now);
  return at ? state_->entrants[*at].name : std::string();
}

}  // namespace flagrace::results
