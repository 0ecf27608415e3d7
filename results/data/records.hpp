#pragma once

// The lines of samples.jsonl. Of several build or check records with one key, the last holds.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/text.hpp"

namespace flagrace::results {

enum class status { ok, wrong, failed, skipped };
enum class verdict { baseline, faster, slower, same, unsure };

/// One module of one variant: the code behind every workload whose `kernel` is `module`.
struct build_record {
  std::string module;
  std::string variant;
  std::string machine;
  status outcome = status::ok;
  std::string reason;
  /// How long the build took when it was done, even if it came from the cache this time.
  std::optional<double> seconds;
  bool was_cached = false;
  std::optional<std::uint64_t> code_bytes;
  /// Equal for variants whose code and constants are identical. Empty if unknown.
  std::string code_hash;
  /// For CUDA, the same for the device code alone.
  std::string device_code_hash;
  strings compile_lines;
  /// Relative to the run folder.
  std::string log;
  /// Of its `sources` and `compilers`, which a resumed run must share.
  text_map fingerprints;
};

/// Figures about one part of an output, such as a decay channel's efficiency and mass width.
struct finding {
  std::string subject;
  std::vector<std::pair<std::string, double>> figures;
  std::string histogram_of;
  double low = 0;
  double high = 0;
  std::vector<std::uint32_t> counts;
};

/// A variant's status on a workload. Written again if it fails later, while being timed.
struct check_record {
  std::string workload;
  std::string variant;
  std::string machine;
  status outcome = status::ok;
  std::string reason;
  bool checked = false;
  std::optional<double> max_error;
  /// For a lane kernel: the largest error against its result in higher precision.
  std::optional<double> precise_error;
  /// What a reader must know before trusting the check.
  std::string caveat;
  std::vector<finding> findings;
  std::string log;
};

/// Why a sample was taken. Only `race` samples are paired, and only they give verdicts.
/// `alone` samples are the runs behind a confirmation, and enter no table.
enum class pass { race, phases, layers, alone };

/// How the variants of a workload share the machine. Each is nearer to a plain run than the one
/// before it, and less precise.
enum class race_method { slices, turns, whole_runs };

/// The growth of memory over a phase; for a command, its peak.
struct memory_use {
  std::optional<double> working_set_bytes;
  std::optional<double> dedicated_bytes;
  std::optional<double> shared_bytes;
};

/// One timer's reading over one slice. Times are totals over `items`.
struct sample_record {
  std::string workload;
  std::string timer;
  std::string variant;
  std::string machine;
  pass purpose = pass::race;
  /// Unique within a file of samples, and never used again, even if the block did not end.
  std::int64_t block = 0;
  int round = 0;
  int layout = 0;
  /// Set where one process serves several blocks, as on a GPU: those count as one replicate.
  std::optional<std::int64_t> worker;
  std::uint64_t first_item = 0;
  std::uint64_t items = 1;
  std::optional<double> real_ns;
  std::optional<double> cpu_ns;
  std::optional<double> gpu_ns;
  /// The part of `real_ns` during which the work was ready, and another program held its CPU.
  std::optional<double> preempted_ns;
  bool is_throttled = false;
  memory_use memory;
  /// What the benchmark counted beside its time, such as `bytes_per_second`.
  std::map<std::string, double> counters;
};

struct block_end_record {
  std::string workload;
  std::string machine;
  std::int64_t block = 0;
  /// The wall time that the block took, starting its workers included.
  double seconds = 0;
  /// When it ended, in seconds since 1970.
  double time = 0;
  /// For a block of the race; absent from older runs.
  std::optional<race_method> method;
};

/// How a workload is raced, and why. Each shard of a run chooses for itself.
struct method_record {
  std::string workload;
  std::string machine;
  race_method method = race_method::slices;
  std::string reason;
  /// A method that was found to mislead. Its blocks on this machine no longer count, in any shard.
  std::optional<race_method> replaces;
  /// Whether no variant ever has two threads or processes at work.
  bool is_serial = true;
  /// Whether all variants run on one CPU.
  bool is_pinned = true;
  /// The shortest turn, where there are turns.
  double turn_seconds = 0;
  /// For a program: how many rounds make a block, and how many variants may take part in one.
  int rounds = 1;
  int most_entrants = 2;
};

enum class agreement { confirmed, inconclusive, contradicted };

/// What the winner of a race gained over the baseline when each ran undisturbed.
struct confirmation_record {
  std::string workload;
  std::string machine;
  std::string variant;
  std::string baseline;
  agreement outcome = agreement::inconclusive;
  /// The race that it was compared with.
  race_method method = race_method::slices;
  double raced_speedup = 1;
  /// Alone, with its 95% interval.
  double speedup = 1;
  std::optional<double> low;
  std::optional<double> high;
  /// Of each of the two.
  int runs = 0;
};

/// The main timer for single items, each timed alone, in order.
struct frames_record {
  std::string workload;
  std::string timer;
  std::string variant;
  std::string machine;
  std::vector<double> real_ns;
  /// Empty without a GPU.
  std::vector<double> gpu_ns;
};

/// Something that a reader of the tables must know, such as a budget that was exceeded.
struct note_record {
  /// Empty if it concerns the whole run.
  std::string workload;
  std::string machine;
  std::string text;
};

/// The run, or one shard of it, measured all that it meant to.
struct run_end_record {
  std::string machine;
};

using record =
    std::variant<build_record, check_record, sample_record, block_end_record, frames_record,
                 note_record, run_end_record, method_record, confirmation_record>;

}  // namespace flagrace::results
