// Chases pointers through 6 MiB.

#include "common.hpp"

static void chase_l3(benchmark::State& state) { chase(state, 6 << 20); }
BENCHMARK(chase_l3);
BENCHMARK_MAIN();
