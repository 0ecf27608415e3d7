#pragma once

#include "matrix/subjects/benchmark/listing.hpp"

namespace flagrace::matrix {

/// The number after `/key:` in a benchmark's name, where Google Benchmark spells out its settings.
std::optional<double> setting_in(const std::string& name, const std::string& key);

/// The benchmark's times, from the JSON in `run.report`, without any pauses. Throws variant_fault
/// if it failed, skipped itself, has no loop left, or reports a time that cannot be true.
results::sample_record read_benchmark_result(const benchmark_id& benchmark,
                                             const finished_run& run);

}  // namespace flagrace::matrix
