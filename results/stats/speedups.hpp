#pragma once

#include <map>

#include "results/stats/replicates.hpp"

namespace flagrace::results {

/// A race may stop a variant, or end, only at a checkpoint: after 12, 24, 48, ... blocks. This is
/// the first one past `blocks`.
std::size_t checkpoint_after(std::size_t blocks);

/// The share of the error rate that an interval over this many blocks may spend. Each checkpoint is
/// a chance to stop on a fluke, so the checkpoints split one half between them. The other half is
/// for a race that the budget or an interruption ends between two of them, which happens only once.
double error_share(std::size_t blocks);

/// The estimate with its interval, as one of `comparisons` that together spend `share`.
ratio interval_of(const paired_estimate& estimate, double share, std::size_t comparisons);

/// The `ok` variants of one workload, timer and machine, compared. Both the race and the summary
/// ask this, so they cannot disagree. Variants are known by their position in `entrants`.
class speedups {
 public:
  /// The series must outlive this.
  speedups(std::vector<const series*> entrants, std::size_t baseline, metric which, double margin);

  /// By the blocks that the two share. If they never met, through the variant that was timed most;
  /// and failing that, unpaired. Empty if either has no positive time.
  std::optional<ratio> speedup(std::size_t reference, std::size_t variant);
  /// False if `speedup` is unpaired, so that a drift of the machine passes for a difference.
  bool is_paired(std::size_t reference, std::size_t variant);

  /// The fastest of `candidates`, then those that it does not beat, fastest first.
  std::vector<std::size_t> leaders(const std::vector<std::size_t>& candidates);

  const paired_estimate& paired(std::size_t reference, std::size_t variant);

  /// The variant with the most paired samples: as a rule, the baseline of the race.
  std::size_t most_timed() const { return most_timed_; }

 private:
  std::vector<const series*> entrants_;
  std::size_t baseline_;
  std::size_t most_timed_;
  metric metric_;
  double margin_;
  std::map<std::pair<std::size_t, std::size_t>, paired_estimate> estimates_;
};

}  // namespace flagrace::results
