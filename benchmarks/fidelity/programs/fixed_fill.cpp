// A fixed number of insertions into a sorted table, each dearer than the last.

#include <algorithm>

#include "common.hpp"

static void fixed_fill(benchmark::State& state) {
  std::vector<std::conditional_t<is_alternative, std::uint32_t, std::uint64_t>> table;
  std::uint32_t random = 1;
  for ([[maybe_unused]] const auto& iteration : state) {
    next_random(random);
    table.insert(std::lower_bound(table.begin(), table.end(), random), random);
  }
  benchmark::DoNotOptimize(table.data());
}
BENCHMARK(fixed_fill)->Iterations(40000);
BENCHMARK_MAIN();
