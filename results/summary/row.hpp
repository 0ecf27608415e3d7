#pragma once

// One variant on one workload, timer and machine, and the figures that need no verdict.

#include "results/stats/statistics.hpp"

namespace flagrace::results {

/// One block's median time per item, for plots. An unpaired sample is a point of its own.
struct point {
  /// Since the first block ended; for an unpaired sample, its position.
  double seconds = 0;
  /// In the metric that decides, as measured: not corrected for drift.
  double time_ns = 0;
};

struct memory_spread {
  std::optional<spread> working_set_bytes;
  std::optional<spread> dedicated_bytes;
  std::optional<spread> shared_bytes;
};

/// Single items, each timed alone, against the workload's frame budget.
struct frame_times {
  std::vector<double> real_ns;
  std::vector<double> gpu_ns;
  /// Of those that are finite.
  metric_spread real;
  metric_spread gpu;
  std::optional<double> budget_ns;
  double p50_ns = 0;
  double p99_ns = 0;
  std::optional<double> share_over_budget;
};

/// What a `layer/<name>` row adds.
struct layer_share {
  std::string holds;
  /// Of the sum of this variant's layers.
  double share = 0;
};

struct row : row_key {
  status outcome = status::ok;
  std::string reason;
  /// Relative to the run folder.
  std::string log;
  bool checked = false;
  std::optional<double> max_error;
  std::optional<double> precise_error;
  std::string caveat;
  /// The first variant with the same code and constants, and with the same device code; or empty.
  std::string identical_to;
  std::string device_identical_to;

  std::uint64_t blocks = 0;
  std::uint64_t samples = 0;
  std::uint64_t throttled_samples = 0;
  /// Items timed, over all samples.
  std::uint64_t items = 0;
  /// Per item. A variant that is not `ok` has none.
  std::optional<spread> real_ns;
  std::optional<spread> cpu_ns;
  std::optional<spread> gpu_ns;
  /// For a timer that is a rate: its real times, turned back into rates.
  std::optional<spread> rate;
  /// The mean of each counter.
  std::map<std::string, double> counters;
  /// Set if it missed some of the baseline's blocks: the factor by which its mean real time was
  /// scaled, so that it describes the same stretch of time as the baseline's.
  std::optional<double> drift_correction;

  /// Empty for phases and layers, and for a variant that is not `ok` or has no samples.
  std::optional<ratio> speedup;
  std::optional<results::verdict> verdict;
  /// On the deciding timer: its speedup over the first leader, by their own paired blocks.
  std::optional<ratio> against_leader;
  bool is_leader = false;

  /// On the main timer and on layers: work per second of real time by unit, the item unit included.
  std::map<std::string, double> per_second;
  /// `flop` per second over the machine's FMA peak, for CPU variants.
  std::optional<double> share_of_peak;
  memory_spread memory;
  std::optional<layer_share> layer;
  std::optional<frame_times> frames;
  /// On the deciding timer.
  std::vector<finding> findings;
  std::vector<point> course;
  double course_median_ns = 0;

  const std::optional<spread>& time(metric which) const {
    return which == metric::real ? real_ns : which == metric::cpu ? cpu_ns : gpu_ns;
  }
};

/// The mean that a layer counts with: its GPU time if it has one, and otherwise its real time.
double layer_time_ns(const row& layer);

/// Counts, times, memory, counters and the course over time.
void add_times(row& to, const series& samples, metric decided_by,
               const std::vector<block_info>& blocks);

/// Scales the mean, deviation and median of a variant that stopped early, by how much the typical
/// time of `most_timed` over all its blocks differs from that over the blocks that the two share.
/// The least and the most stay times that were measured.
void correct_drift(row& to, const series& samples, const series& most_timed);

void add_rate(row& to);

/// `work` is per item, by unit.
void add_throughput(row& to, const std::map<std::string, double>& work,
                    const machine_info& machine);

void add_frames(row& to, const std::vector<const frames_record*>& records,
                std::optional<double> budget_ns);

}  // namespace flagrace::results
