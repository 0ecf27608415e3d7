#pragma once

// How a run is cut into shards, and where each keeps its files. Under the run folder:
//
//   bundle/               what the jobs run
//   shards/plan.toml      the plan
//   shards/job.sh         the job script
//   shards/N.jsonl        shard N's records
//   shards/N.log          what its job printed
//   shards/N/             its own run.json and logs, and `done` once it has finished
//
// Only shard N writes the files of shard N, so nothing needs a lock across nodes.

#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::tools {

/// Slurm's default MaxArraySize allows indices up to 1000.
inline constexpr int most_shards = 1000;

struct cluster_plan {
  /// The sbatch options of each node type.
  strings requests;
  /// For each node type.
  int shards = 1;

  /// Shards are numbered from 0, one node type after the other.
  int total() const { return shards * static_cast<int>(requests.size()); }
  std::size_t request_of(int shard) const { return static_cast<std::size_t>(shard / shards); }
};

/// Nothing unless the folder holds a cluster's run.
std::optional<cluster_plan> read_plan(const fs::path& run_folder);
void write_plan(const fs::path& run_folder, const cluster_plan& plan);

struct shard_files {
  shard_files(const fs::path& run_folder, int shard);

  bool is_done() const;

  fs::path folder;
  fs::path records;
  fs::path job_log;
  fs::path done_mark;
};

}  // namespace flagrace::tools
