// Adds up 64 MiB, more than the last cache holds.

#include "common.hpp"

static void stream_memory(benchmark::State& state) { stream(state, 64 << 20); }
BENCHMARK(stream_memory);
BENCHMARK_MAIN();
