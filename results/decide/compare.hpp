#pragma once

// What changed between two results, and whether that should stop a merge. See docs/deciding.md.

#include <optional>
#include <string>
#include <vector>

#include "results/summary/summary.hpp"

namespace flagrace::results {

/// Gravest first.
enum class change_kind {
  /// It was `ok` and no longer is.
  broken,
  /// Its workload is gone.
  vanished,
  slower,
  /// Too few samples to tell whether it is slower.
  too_few_samples,
  faster,
  unsure,
  same,
  /// It is `ok` now and was not.
  mended,
  /// It is `ok` on neither side.
  still_not_ok,
  /// Its variant or timer is gone, though its workload is there.
  removed,
  added,
};

/// One row, old against new.
struct change : row_key {
  change_kind kind = change_kind::unsure;
  metric measured_in = metric::real;
  std::optional<double> old_ns;
  std::optional<double> new_ns;
  /// New time over old time.
  std::optional<ratio> slowdown;
  /// The status and its reason, where a side is not `ok`.
  std::string detail;
};

struct comparison {
  std::string old_name;
  std::string new_name;
  /// A change counts once it is beyond this share.
  double threshold = 0.01;
  /// Whether the caller acts on `gate`, which printers then spell out.
  bool is_gated = false;
  bool fails_if_unsure = false;
  bool is_paired = false;
  /// Whether the user chose them. If none is left, that is then a loss, and no mix-up of files.
  bool names_workloads = false;
  std::vector<change> changes;
  strings warnings;
};

struct compare_options {
  /// `--fail-if-slower`. Without it, the threshold is the margin.
  std::optional<double> fail_if_slower;
  summary_options selection;
  bool fail_if_unsure = false;
};

/// Two separate runs or files, with unpaired intervals. Rows match by workload, timer and variant;
/// between two imported files of one variant each, by workload alone.
comparison compare_runs(const measurements& old_data, const measurements& new_data,
                        const compare_options& options = {});

/// Each variant of one run against the same variant at the first revision, by the blocks that the
/// two share. Throws input_error if there are not two revisions.
comparison compare_revisions(const measurements& data, const compare_options& options = {});

enum class gate_outcome { passed, failed, undecided };

struct gate_result {
  /// `failed` if a row is slower, broken or vanished. `passed` only if none may be slower.
  gate_outcome outcome = gate_outcome::passed;
  /// 1 if it failed. If it is undecided: 2 for want of samples, and otherwise 0, or 1 if asked.
  int exit_status = 0;
  /// One sentence that says why.
  std::string reason;
  /// How many rows are `unsure` with an interval that reaches past the threshold.
  std::size_t doubtful_rows = 0;
};

/// A comparison that is not gated never gives 1, and gives 2 only if nothing is comparable.
gate_result gate(const comparison& changes);

/// The workloads with a row whose interval lies on both sides of the threshold.
strings unsettled_workloads(const comparison& changes);

}  // namespace flagrace::results
