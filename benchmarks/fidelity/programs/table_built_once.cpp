// Looks up each key of a large table that is built on the first call.

#include <set>
#include <unordered_set>

#include "common.hpp"

using table =
    std::conditional_t<is_alternative, std::unordered_set<std::uint32_t>, std::set<std::uint32_t>>;

static void table_built_once(benchmark::State& state) {
  constexpr int keys = 100000;
  static const table known = [] {
    table all;
    for (std::uint32_t random = 1; all.size() < keys;) all.insert(next_random(random));
    return all;
  }();
  std::uint32_t random = 1;
  int done = 0;
  for ([[maybe_unused]] const auto& iteration : state) {
    benchmark::DoNotOptimize(known.find(next_random(random)));
    if (++done % keys == 0) random = 1;
  }
}
BENCHMARK(table_built_once);
BENCHMARK_MAIN();
