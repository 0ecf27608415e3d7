#pragma once

// A run folder on disk: run.json, samples.jsonl and, from a cluster, shards/*.jsonl.

#include <functional>

#include "results/data/measurements.hpp"
#include "results/data/records.hpp"
#include "results/data/run_info.hpp"
#include "support/files.hpp"

namespace flagrace::results {

inline constexpr const char* run_info_file = "run.json";
inline constexpr const char* samples_file = "samples.jsonl";
inline constexpr const char* shards_folder = "shards";

bool is_run_folder(const fs::path& folder);

/// Replaces run.json in one step.
void write_run_info(const fs::path& folder, const run_info& info);

/// Throws input_error if run.json is missing, malformed, or of a newer format.
run_info read_run_info(const fs::path& folder);

/// A file of records, open for appending. One process at a time writes to it.
class sample_log {
 public:
  /// Creates the file and its folder if need be. A last line that was torn by a kill is cut off,
  /// unless it lacks only its line end.
  explicit sample_log(const fs::path& file);

  /// One write(), so what was appended survives a kill. If the disk is full, throws `error` and
  /// leaves the file as it was.
  void append(const record& entry);

 private:
  fs::path path_;
  unique_fd file_;
};

/// Calls `visit` with each record in order, those of blocks that never ended included. Passes over
/// unknown types and fields and a torn last line. A missing file has no records.
/// Throws input_error, naming the line, for any other damage.
void read_records(const fs::path& file, const std::function<void(const record&)>& visit);

/// run.json, samples.jsonl, and what the shards hold that has not been merged into it.
measurements load_run(const fs::path& folder);

/// Adds to samples.jsonl what it lacks of each shard, under fresh block numbers, in one step. The
/// shards stay, may grow, and may be merged again: no record is ever counted twice. No sample_log
/// may be open on samples.jsonl, since the file is replaced.
void merge_shards(const fs::path& folder);

}  // namespace flagrace::results
