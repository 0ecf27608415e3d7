// A loop that only the alternative runs in parallel.

#include "common.hpp"

static void openmp_loop(benchmark::State& state) {
  for ([[maybe_unused]] const auto& iteration : state) {
#pragma omp parallel for if (is_alternative)
    for (int i = 0; i < 8; ++i) spin(50000);
  }
}
BENCHMARK(openmp_loop);
BENCHMARK_MAIN();
