#pragma once

#include <random>
#include <set>

#include "results/stats/speedups.hpp"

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
class stopping_rule {
 public:
  /// `variants` are those that are `ok`, in matrix order; the first stands in if `rules.baseline`
  /// is not among them. The timer and the metric follow from `rules` and `workload`.
  stopping_rule(const strings& variants, workload_info workload, verdict_rules rules);

  /// The samples of one ended block. Those of other passes and unknown variants are passed over.
  void add_block(const std::vector<sample_record>& samples);

  /// The variant failed. If it was the baseline or the leader, those who had stopped race again.
  void withdraw(const std::string& variant);

  /// Under a gate nobody stops early, and the race counts as decided at every checkpoint, so that
  /// the gate can be asked. This takes it on to the next one.
  void go_on() { is_decided_ = false; }

  /// For a screening, which decides for itself: goes on with the baseline and these alone.
  void keep_only(const strings& variants);

  /// Empty once every variant is withdrawn.
  std::string baseline() const;
  /// Who still needs timing, in matrix order. The baseline always does.
  strings active() const;
  /// Who is in the next block: the baseline first, then up to `most` in all of the active variants.
  /// None gets ahead of the others, so all reach a checkpoint with the same number of blocks.
  /// Under a gate, a variant's revisions stay together.
  strings next_entrants(std::size_t most, std::mt19937_64& random) const;
  /// Whether more blocks would not change the answer.
  bool is_decided() const { return is_decided_ || entrants_.empty(); }
  /// Whether every active variant has the least number of blocks, layouts and workers.
  bool has_minimum_blocks() const;
  /// How often a variant has yet to enter a block of at most `most`, for all to have the least
  /// number.
  std::size_t entries_to_minimum(std::size_t most) const;
  /// Whether, at the last checkpoint, some variant was faster than the baseline.
  bool has_seen_gain() const { return has_seen_gain_; }
  /// How many blocks were added.
  std::size_t blocks() const { return blocks_; }
  /// Those of the active variant that has the fewest.
  std::size_t fewest_blocks() const;

  /// What the summary of the same blocks says.
  std::optional<ratio> speedup(const std::string& variant) const;
  paired_estimate paired(const std::string& variant) const;
  strings leaders() const;
  /// The fastest of those that are `faster` than the baseline; empty if none is.
  std::string winner() const;

 private:
  struct entrant {
    std::string name;
    series samples;
    bool is_active = true;
    /// Those that it shares with the baseline.
    std::size_t blocks = 0;
    std::set<std::int64_t> workers;
  };

  std::size_t position(const std::string& name) const;
  std::size_t baseline_position() const;
  speedups table() const;
  std::vector<std::size_t> everyone() const;
  /// Stops those who have clearly lost, and sees whether anything is still open.
  void pass_checkpoint();

  workload_info workload_;
  verdict_rules rules_;
  std::vector<entrant> entrants_;
  std::string timer_;
  std::size_t blocks_ = 0;
  std::size_t next_checkpoint_ = checkpoint_after(0);
  bool is_decided_ = false;
  bool has_seen_gain_ = false;
};

}  // namespace flagrace::results
