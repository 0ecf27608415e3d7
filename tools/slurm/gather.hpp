#pragma once

#include "tools/slurm/plan.hpp"

namespace flagrace::tools {

/// Adds to run.json what the shards have learnt: their node types and hosts, and the workloads.
/// Once every shard is done, also merges their records into samples.jsonl. Until then the tables
/// read them where they are. It may be repeated.
void gather_shards(const fs::path& run_folder, const cluster_plan& plan);

}  // namespace flagrace::tools
