#pragma once

// The finished comparison. Printers format it and compute nothing.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/dataset.hpp"
#include "results/statistics.hpp"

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
  /// Set if it missed some of the baseline's blocks: the factor by which its real times were
  /// scaled, so that they describe the same stretch of time as the baseline's.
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

  const std::optional<spread>& time(metric which) const {
    return which == metric::real ? real_ns : which == metric::cpu ? cpu_ns : gpu_ns;
  }
};

/// The mean that a layer counts with: its GPU time if it has one, and otherwise its real time.
double layer_time_ns(const row& layer);

/// One workload on one machine.
struct contest {
  std::string workload;
  std::string machine;
  /// The timer and the metric that decide.
  std::string timer;
  metric decided_by = metric::real;
  /// Every timer that has rows: the deciding one, other compared ones, phases, layers.
  strings timers;
  /// Empty if no variant is `ok`.
  std::string baseline;
  /// The baseline that was asked for, if another had to stand in.
  std::string replaced_baseline;
  bool is_paired = true;
  /// Each is empty for imported results and older runs; the second also where nothing gained.
  std::optional<method_record> method;
  std::optional<confirmation_record> confirmation;
  /// The fastest, then those that cannot be told apart from it.
  strings leaders;
  /// Whether every other leader is known to be within the margin of the first.
  bool is_settled = false;
  /// If not: about how much more measuring would settle it, where more would.
  std::optional<double> seconds_to_settle;
  std::uint64_t blocks = 0;
  double seconds = 0;
  /// The sum of the layers' mean times, by variant.
  std::map<std::string, double> layer_sum_ns;
  /// Its stretch of `summary::rows`.
  std::size_t first_row = 0;
  std::size_t row_count = 0;
};

/// What one variant cost to build, over all its modules.
struct build_cost {
  std::string variant;
  std::optional<double> seconds;
  std::optional<std::uint64_t> code_bytes;
  strings compile_lines;
};

/// The best GPU variant against the best CPU one, over workloads that differ only in `batch`.
struct crossover {
  struct step {
    std::uint64_t batch = 0;
    std::string workload;
    std::string cpu_variant;
    std::string gpu_variant;
    /// CPU time over GPU time, in real time: transfers included.
    ratio speedup;
  };
  std::string machine;
  /// By rising batch.
  std::vector<step> steps;
  /// The batch from which the GPU is `faster` at every step.
  std::optional<std::uint64_t> from_batch;
};

struct summary {
  /// Its variants and workloads are the selected ones, and its rules those that were applied.
  run_info context;
  int sources = 1;
  bool is_partial = false;
  bool is_imported = false;
  /// By workload, then machine.
  std::vector<contest> contests;
  /// By contest, then timer, then variant in matrix order. A variant that is not `ok` has one row,
  /// under the deciding timer.
  std::vector<row> rows;
  std::vector<build_cost> builds;
  std::vector<crossover> crossovers;
  /// The stored notes, then what else a reader must know, such as a replaced baseline.
  std::vector<note_record> notes;
  std::vector<profile> profiles;

  /// Each gives an empty description for a name that it does not know.
  const variant_info& variant(std::string_view name) const;
  const workload_info& workload(std::string_view name) const;
  const machine_info& machine(std::string_view name) const;

  /// The rows of one timer, or of the deciding one, in matrix order.
  std::vector<const row*> rows_of(const contest& where, std::string_view timer = {}) const;
  /// Null if there is none.
  const row* find(const contest& where, std::string_view timer, std::string_view variant) const;
};

struct summary_options {
  /// Names or globs; none selects all. Speedups stay those against the baseline, selected or not.
  strings variants;
  strings workloads;
  /// Each replaces the stored rule.
  std::optional<std::string> baseline;
  std::optional<double> margin;
  std::optional<metric> decided_by;
  std::optional<std::string> timer;
};

/// Throws input_error if an option names a variant, workload, timer or metric that the data lacks.
summary summarize(const dataset& data, const summary_options& options = {});

}  // namespace flagrace::results
