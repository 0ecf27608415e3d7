#pragma once

#include <vector>

#include "support/system/progress.hpp"
#include "tools/slurm/plan.hpp"
#include "tools/slurm/queue.hpp"

namespace flagrace::tools {

/// Shows progress until every shard is done or has left the queue. Reports each that was lost,
/// with what Slurm and its log say, and returns their numbers.
std::vector<int> watch_shards(const fs::path& run_folder, const cluster_plan& plan,
                              const job_arrays& jobs, progress& report);

}  // namespace flagrace::tools
