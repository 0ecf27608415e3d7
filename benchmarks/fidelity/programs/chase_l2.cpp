// Chases pointers through 512 KiB.

#include "common.hpp"

static void chase_l2(benchmark::State& state) { chase(state, 512 << 10); }
BENCHMARK(chase_l2);
BENCHMARK_MAIN();
