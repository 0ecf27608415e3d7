#include "results/decide/change.hpp"

#include <algorithm>
#include <map>

#include "results/data/names.hpp"
#include "results/stats/speedups.hpp"

namespace flagrace::results {
namespace {

/// With fewer replicates, an interval that reaches past the threshold is blamed on their number,
/// and the gate does not pass. With more, it is blamed on the machine's noise.
constexpr double enough_replicates = 5;

std::string status_of(const row& entry) {
  return std::string(name_of(entry.outcome)) + (entry.reason.empty() ? "" : ": " + entry.reason);
}

const series* samples_of(const side& from, const row_key& key) {
  const auto found = from.data.measured.find(key);
  return found == from.data.measured.end() ? nullptr : &found->second;
}

/// Nothing unless that very metric was measured.
std::optional<moments> moments_in(const series* samples, metric which) {
  if (samples == nullptr || !spread_of(*samples, which).times) return std::nullopt;
  return replicates_of(*samples, which);
}

change_kind kind_of(const ratio& slowdown, double replicates, double threshold) {
  if (!slowdown.high) return change_kind::too_few_samples;
  // `judge` reads speedups, so its `faster` is a ratio above 1.
  const verdict judged = judge(slowdown, threshold);
  if (judged == verdict::faster) return change_kind::slower;
  if (judged == verdict::slower) return change_kind::faster;
  if (judged == verdict::same) return change_kind::same;
  const bool may_be_slower = *slowdown.high > 1 + threshold;
  return may_be_slower && replicates < enough_replicates ? change_kind::too_few_samples
                                                         : change_kind::unsure;
}

}  // namespace

void change_list::add_match(const ranking& was, const row& old_row, const ranking& is,
                            const row& new_row) {
  const bool was_ok = old_row.outcome == status::ok;
  const bool is_ok = new_row.outcome == status::ok;
  if (!was_ok || !is_ok) {
    add_alone(is, new_row, is_ok ? change_kind::mended : change_kind::still_not_ok);
    change& entry = changes_.back();
    if (is_ok) entry.detail = "was " + status_of(old_row);
    if (was_ok) entry.kind = change_kind::broken;
    if (const auto& times = old_row.time(entry.measured_in)) entry.old_ns = times->mean;
    return;
  }
  for (const std::string& timer : was.timers) {
    const row* old_times = before_.results.find(was, timer, old_row.variant);
    // Phases and layers have no verdict: they explain a time, and were not raced.
    if (old_times == nullptr || (timer != was.timer && !old_times->verdict)) continue;
    const row_key key{new_row.workload, timer, new_row.variant, new_row.machine};
    const series* new_samples = samples_of(after_, key);
    if (new_samples == nullptr && timer != was.timer) {
      add_alone(was, *old_times, change_kind::removed);
      continue;
    }
    const metric which = old_times->time(was.decided_by) ? was.decided_by : metric::real;
    matches_.push_back({changes_.size(), samples_of(before_, *old_times), new_samples});
    changes_.push_back({key, change_kind::too_few_samples, which});
  }
}

void change_list::add_alone(const ranking& where, const row& only, change_kind kind) {
  change entry{only, kind, only.time(where.decided_by) ? where.decided_by : metric::real};
  const bool is_old = kind == change_kind::vanished || kind == change_kind::removed;
  if (const auto& times = only.time(entry.measured_in)) {
    (is_old ? entry.old_ns : entry.new_ns) = times->mean;
  }
  if (only.outcome != status::ok) entry.detail = status_of(only);
  changes_.push_back(std::move(entry));
}

comparison change_list::finish(const compare_options& options) && {
  const verdict_rules& rules = before_.results.context.rules;
  const double threshold = options.fail_if_slower.value_or(rules.margin);
  for (const match& pair : matches_) {
    change& entry = changes_[pair.place];
    const metric which = entry.measured_in;
    const auto was = moments_in(pair.old_samples, which);
    const auto is = moments_in(pair.new_samples, which);
    if (was) entry.old_ns = was->mean;
    if (is) entry.new_ns = is->mean;
    if (!was || !is) continue;
    entry.slowdown = unpaired_ratio(*is, *was, matches_.size());
    double replicates = std::min(was->count, is->count);
    if (is_paired_) {
      const paired_estimate paired =
          pair_up(pair.new_samples->paired, pair.old_samples->paired, which);
      if (paired.replicates > 1) {
        entry.slowdown = interval_of(paired, error_share(paired.blocks), matches_.size());
        // The two may have left the race at different times, which their own means would show.
        entry.new_ns = was->mean * entry.slowdown->value;
        replicates = static_cast<double>(paired.replicates);
      }
    }
    entry.kind = kind_of(*entry.slowdown, replicates, threshold);
  }
  return {.threshold = threshold,
          .is_gated = options.fail_if_slower.has_value(),
          .fails_if_unsure = options.fail_if_unsure,
          .is_paired = is_paired_,
          .changes = std::move(changes_)};
}

}  // namespace flagrace::results
