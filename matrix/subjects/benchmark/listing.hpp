#pragma once

// Which benchmarks a Google Benchmark program has.

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

struct benchmark_id {
  /// What the tables call it, which differs from `name` for all but the first of its namesakes.
  std::string workload;
  std::string name;
  /// Which of the program's calls of RunSpecifiedBenchmarks runs it.
  int call = 0;
  /// How many of that call's benchmarks before it have the same name.
  std::size_t namesakes = 0;
};

struct benchmark_listing {
  std::vector<benchmark_id> benchmarks;
  /// What went wrong after the last call, if anything did. Such a `main` looks for the results of
  /// benchmarks that did not run, and will fail whenever only one of them does.
  std::string bad_ending;
};

/// For a program with our harness. Throws variant_fault.
benchmark_listing list_with_harness(program call);

/// For any program: those that match `filter` or, if that is empty, the arguments' own filter.
/// Throws variant_fault.
benchmark_listing list_from_outside(const program& call, const std::string& filter);

/// A POSIX extended expression, as every version reads them, that matches this name alone.
std::string filter_for(const std::string& name);

}  // namespace flagrace::matrix
