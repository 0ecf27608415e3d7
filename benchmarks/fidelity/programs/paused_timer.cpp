// Sorts, and pauses its timer to shuffle. The alternative sorts stably.

#include <algorithm>

#include "common.hpp"

static void paused_timer(benchmark::State& state) {
  std::vector<std::uint32_t> keys(2000);
  std::uint32_t random = 1;
  for ([[maybe_unused]] const auto& iteration : state) {
    state.PauseTiming();
    for (std::uint32_t& key : keys) key = next_random(random);
    state.ResumeTiming();
    is_alternative ? std::stable_sort(keys.begin(), keys.end())
                   : std::sort(keys.begin(), keys.end());
  }
}
BENCHMARK(paused_timer);
BENCHMARK_MAIN();
