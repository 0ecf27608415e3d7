#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "results/records.hpp"
#include "results/run_info.hpp"
#include "results/statistics.hpp"

namespace flagrace::results {

/// No race is decided on fewer blocks of each variant, or on fewer than there are layouts.
inline constexpr std::size_t minimum_blocks = 10;
/// Nor on fewer workers, where one serves several blocks.
inline constexpr std::size_t minimum_workers = 5;

/// Decides whom to go on timing, and when to stop, for one workload on one machine. It is a
/// function of the blocks and withdrawals alone, so a resumed run replays the stored ones through
/// it.
///
/// A block holds the baseline and any of the other active variants. Samples pair by `round`.
class race_policy {
 public:
  /// `variants` are those that are `ok`, in matrix order; the first stands in if `rules.baseline`
  /// is not among them. The timer and the metric follow from `rules` and `workload`.
  race_policy(strings variants, const workload_info& workload, const verdict_rules& rules);
  race_policy(race_policy&&) noexcept;
  race_policy& operator=(race_policy&&) noexcept;
  ~race_policy();

  /// The samples of one ended block. Those of other passes and unknown variants are passed over.
  void add_block(const std::vector<sample_record>& samples);

  /// The variant failed. If it was the baseline or the leader, those who had stopped race again.
  void withdraw(const std::string& variant);

  /// Empty once every variant is withdrawn.
  std::string baseline() const;
  /// Who still needs timing, in matrix order. The baseline always does.
  strings active() const;
  /// Whether more blocks would not change the answer.
  bool is_decided() const;
  /// Whether every active variant has the least number of blocks, layouts and workers.
  bool has_minimum_blocks() const;
  /// Whether, at the last look, some variant was faster than the baseline.
  bool has_seen_gain() const;
  /// How many blocks were added.
  std::size_t blocks() const;

  /// What the summary of the same blocks says.
  std::optional<ratio> speedup(const std::string& variant) const;
  strings leaders() const;
  /// The fastest of those that are `faster` than the baseline; empty if none is.
  std::string winner() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace flagrace::results
