#pragma once

// The finished comparison. Printers format it and compute nothing.

#include "results/summary/row.hpp"

namespace flagrace::results {

/// What the race on one workload and machine found.
struct ranking {
  std::string workload;
  std::string machine;
  /// The timer and the metric that decide.
  std::string timer;
  metric decided_by = metric::real;
  /// The one that throughput is stated for.
  std::string main_timer;
  /// Every timer that has rows: the deciding one, other compared ones, phases, layers.
  strings timers;
  /// Empty if no variant is `ok`.
  std::string baseline;
  /// The baseline that was asked for, if another had to stand in.
  std::string replaced_baseline;
  /// False if some variant never shared a block with the baseline or the leader, even indirectly.
  bool is_paired = true;
  /// Whether any variant but the baseline has one.
  bool has_interval = false;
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

/// The variants that lead in the most rankings.
struct overall_lead {
  strings variants;
  /// In how many each leads.
  std::size_t count = 0;
  /// The range of the first one's speedups, over all rankings.
  double least_gain = 1;
  double most_gain = 1;
};

struct summary {
  /// Its variants and workloads are the selected ones, and its rules those that were applied.
  run_info context;
  int sources = 1;
  bool is_partial = false;
  bool is_imported = false;
  /// By workload, then machine.
  std::vector<ranking> rankings;
  /// By ranking, then timer, then variant in matrix order. A variant that is not `ok` has one row,
  /// under the deciding timer.
  std::vector<row> rows;
  overall_lead lead;
  std::vector<build_cost> builds;
  std::vector<crossover> crossovers;
  /// The stored notes, then what else a reader must know, such as a replaced baseline.
  std::vector<note_record> notes;
  std::vector<profile> profiles;
  /// Whether the caller named the variants or workloads to show.
  bool is_selection = false;
  /// By name: the position in `context.workloads`.
  std::map<std::string, std::size_t, std::less<>> workload_places;

  /// Each gives an empty description for a name that it does not know.
  const variant_info& variant(std::string_view name) const;
  const workload_info& workload(std::string_view name) const;
  const machine_info& machine(std::string_view name) const;

  /// The rows of one timer, or of the deciding one, in matrix order.
  std::vector<const row*> rows_of(const ranking& where, std::string_view timer = {}) const;
  /// The rows of the deciding timer that have times.
  std::vector<const row*> fastest_first(const ranking& where) const;
  /// Null if there is none.
  const row* find(const ranking& where, std::string_view timer, std::string_view variant) const;
};

struct summary_options {
  /// Names or globs; none selects all. Speedups stay those against the baseline, selected or not.
  strings variants;
  strings workloads;
  /// Each that is not empty replaces the stored rule.
  std::string baseline;
  std::optional<double> margin;
  std::optional<metric> decided_by;
  std::string timer;
  /// Whether one of `workloads` may match nothing.
  bool may_lack_workloads = false;
};

/// Throws input_error if an option names a variant, workload, timer or metric that the data lacks.
summary summarize(const measurements& data, const summary_options& options = {});

}  // namespace flagrace::results
