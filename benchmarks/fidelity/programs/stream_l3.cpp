// Adds up 8 MiB, which one variant can keep in the last cache, and twelve cannot.

#include "common.hpp"

static void stream_l3(benchmark::State& state) { stream(state, 8 << 20); }
BENCHMARK(stream_l3);
BENCHMARK_MAIN();
