// Adds up 16 KiB.

#include "common.hpp"

static void stream_l1(benchmark::State& state) { stream(state, 16 << 10); }
BENCHMARK(stream_l1);
BENCHMARK_MAIN();
