// A random generator's state: per thread, or in the alternative a plain global.

#include "common.hpp"

#ifndef ALTERNATIVE
thread_local
#endif
    std::uint64_t generator[4];

[[gnu::noinline]] std::uint64_t draw(int i) { return generator[i % 4 & 3] += 0x9e3779b97f4a7c15U; }

static void thread_state(benchmark::State& state) {
  for ([[maybe_unused]] const auto& iteration : state) {
    for (int i = 0; i < 1000; ++i) benchmark::DoNotOptimize(draw(i));
  }
}
BENCHMARK(thread_state);
BENCHMARK_MAIN();
