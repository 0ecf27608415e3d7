// Two threads count, in one cache line or, in the alternative, in two.

#include <atomic>

#include "common.hpp"

static void two_threads(benchmark::State& state) {
  alignas(128) static std::atomic<long> counts[32];
  std::atomic<long>& own = counts[state.thread_index() * (is_alternative ? 16 : 1)];
  for ([[maybe_unused]] const auto& iteration : state) {
    spin(50);
    ++own;
  }
}
BENCHMARK(two_threads)->Threads(2)->UseRealTime();
BENCHMARK_MAIN();
