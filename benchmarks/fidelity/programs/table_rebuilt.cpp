// Reads at random from a table that every call builds anew.

#include "common.hpp"

static void table_rebuilt(benchmark::State& state) {
  std::vector<std::uint32_t> table(is_alternative ? 1 << 18 : 1 << 20);
  std::uint32_t random = 1;
  for (std::uint32_t& entry : table) entry = next_random(random);
  for ([[maybe_unused]] const auto& iteration : state) {
    random += table[(next_random(random) >> 8) & (table.size() - 1)];
    benchmark::DoNotOptimize(random);
  }
}
BENCHMARK(table_rebuilt);
BENCHMARK_MAIN();
