#pragma once

// What to call the machine that a shard ran on. Shards that share a name are pooled, so the name
// tells apart whatever hardware one set of sbatch options may lead to.

#include <string>

#include "support/text.hpp"

namespace flagrace::tools {

/// One name for each set of sbatch options, all different: the partition, constraint, nodes and
/// GPUs that it asks for. Throws input_error for a set that is given twice.
strings request_labels(const strings& option_sets);

/// A CPU's name without trade marks, clock rate and core count. Hypervisors often hide the model,
/// as in `Intel Xeon Processor`; then `model_number` is added.
std::string short_cpu_name(const std::string& name, const std::string& model_number);

/// The label, this node's CPU and, if GPUs are raced, its GPU: `short Xeon Gold 6148`.
std::string node_type_here(const std::string& label, bool races_gpu);

}  // namespace flagrace::tools
