#pragma once

#include "matrix/subjects/benchmark/listing.hpp"

namespace flagrace::matrix {

/// The benchmark's times, from the JSON in `run.report`, without any pauses. Throws variant_fault
/// if it failed, skipped itself, has no loop left, or reports a time that cannot be true.
results::sample_record read_benchmark_result(const benchmark_id& benchmark,
                                             const finished_run& run);

}  // namespace flagrace::matrix
