#pragma once

// Measurements in memory, from run folders or from other tools' files: what `summarize` reads.

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "results/data/records.hpp"
#include "results/data/run_info.hpp"

namespace flagrace::results {

inline constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

/// One sample. Times are per item, and `unmeasured` where there are none.
struct timing {
  double real_ns = unmeasured;
  double cpu_ns = unmeasured;
  double gpu_ns = unmeasured;
  std::uint64_t items = 1;
  /// For paired samples: the position in `measurements::blocks`.
  std::uint32_t block = 0;
  std::int32_t round = 0;
  std::int32_t layout = 0;
  /// The process, where one served several blocks; otherwise negative.
  std::int32_t worker = -1;
  bool is_throttled = false;
  /// The part of `real_ns` that speedups leave out.
  float preempted_share = 0;

  double of(metric which) const {
    return which == metric::real ? real_ns : which == metric::cpu ? cpu_ns : gpu_ns;
  }
};

/// A sample's times per item. Its block and worker are for the caller to number.
timing timing_of(const sample_record& sample);

/// A set of values in brief. What is not known, such as the deviation of one value, is empty.
struct spread {
  double mean = 0;
  std::optional<double> stdev;
  std::optional<double> min;
  std::optional<double> median;
  std::optional<double> max;
};

/// Per-item times as another tool summed them up.
struct aggregates {
  /// How many samples that tool took; 0 if it does not say.
  std::uint64_t count = 0;
  std::optional<spread> real_ns;
  std::optional<spread> cpu_ns;
  std::optional<spread> gpu_ns;
  /// For the tables, where the file counts what it timed.
  std::uint64_t blocks = 0;
  std::uint64_t samples = 0;
  std::uint64_t items = 0;
};

struct row_key {
  std::string workload;
  std::string timer;
  std::string variant;
  std::string machine;

  bool operator==(const row_key&) const = default;
  bool operator<(const row_key& other) const {
    return std::tie(workload, timer, variant, machine) <
           std::tie(other.workload, other.timer, other.variant, other.machine);
  }
};

/// All that was measured for one row. Each metric comes from the first of `paired`, `unpaired` and
/// `reported` that has it.
struct series {
  /// Samples of the race, in order of block and round.
  std::vector<timing> paired;
  /// Samples that were not interleaved with other variants': phases, layers, imported ones.
  std::vector<timing> unpaired;
  /// One entry for each file that gave aggregates in place of samples.
  std::vector<aggregates> reported;
  std::vector<memory_use> memory;
  /// Each counter's values, from the samples that have it.
  std::map<std::string, std::vector<double>> counters;
};

/// Where one variant spends its time on one workload.
/// A hot loop that the compiler did not vectorise.
struct scalar_loop {
  std::string place;
  double share = 0;
  /// Why, and what to try.
  std::string text;
};

struct profile {
  std::string workload;
  std::string variant;
  /// What was sampled, such as `cycles`.
  std::string event;
  /// A line `outer;inner COUNT` for each stack.
  std::string folded;
  std::vector<scalar_loop> loops;
};

struct block_info {
  double seconds = 0;
  /// When it ended, in seconds since 1970.
  double time = 0;
  std::optional<race_method> method;
};

/// An importer fills `measured` (`unpaired` or `reported`), adds a check record for each errored or
/// skipped benchmark, and sets `is_imported`. It lists workloads and variants in `info` to fix
/// their order; those it leaves out follow by name. A variant with samples and no record is `ok`.
struct measurements {
  run_info info;
  std::map<row_key, series> measured;
  std::vector<block_info> blocks;
  /// Of several with one key, the last holds.
  std::vector<build_record> builds;
  std::vector<check_record> checks;
  std::vector<frames_record> frames;
  std::vector<note_record> notes;
  /// At most one of each for a workload and machine.
  std::vector<method_record> methods;
  std::vector<confirmation_record> confirmations;
  /// How many runs or files were pooled into this.
  int sources = 1;
  /// Whether a run or shard stopped before it had measured all that it meant to.
  bool is_partial = false;
  /// Whether any samples come from another tool, and so were not interleaved.
  bool is_imported = false;
  std::vector<profile> profiles;
};

/// Several runs or files as one. Rows with one key are joined, machines stay apart, and blocks stay
/// distinct. The first part gives the context and the rules. A variant that is `wrong` or `failed`
/// in any part is so in the whole.
measurements pool(std::vector<measurements> parts);

/// Fills measurements from the records of one file after another.
class measurements_builder {
 public:
  explicit measurements_builder(run_info info);

  /// A sample is held back until its block ends.
  void add(const record& entry);
  /// Block and worker numbers start afresh. Samples of blocks that did not end are dropped.
  void next_file();
  /// What was added since the last call is one shard's. A fault in one outweighs another's success.
  void end_shard();
  measurements finish() &&;

 private:
  void end_block(const block_end_record& end);
  void drop_superseded_blocks();

  measurements data_;
  std::vector<check_record> earlier_checks_;
  std::map<std::int64_t, std::vector<sample_record>> open_blocks_;
  std::map<std::int64_t, std::int32_t> workers_;
  std::int32_t worker_count_ = 0;
};

}  // namespace flagrace::results
