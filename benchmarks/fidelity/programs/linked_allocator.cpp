// Many small allocations. The alternative links tcmalloc.

#include "common.hpp"

static void linked_allocator(benchmark::State& state) {
  for ([[maybe_unused]] const auto& iteration : state) {
    std::vector<std::vector<int>> rows(200, std::vector<int>(40));
    benchmark::DoNotOptimize(rows.data());
  }
}
BENCHMARK(linked_allocator);
BENCHMARK_MAIN();
