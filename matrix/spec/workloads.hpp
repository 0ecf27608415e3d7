#pragma once

#include "matrix/spec/spec.hpp"

namespace flagrace::matrix {

const std::vector<kernels::kernel>& built_in_kernels();

/// The keys that every kernel's workloads have, beside the kernel's own.
std::vector<kernels::key> common_keys();

/// The `--set` options as keys and values.
text_map parse_settings(const strings& assignments);

/// The workloads of `[[workload]]` entries, or of `--input`: with `--set` applied, lists of values
/// expanded, each named, and only those that `--workload` selects.
std::vector<workload_spec> make_workloads(const std::vector<node>& entries, const fs::path& folder,
                                          const overrides& asked);

}  // namespace flagrace::matrix
