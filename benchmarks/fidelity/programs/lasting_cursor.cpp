// A cursor that outlives each call, through an input whose first part misleads.

#include "common.hpp"

static void lasting_cursor(benchmark::State& state) {
  static long item = 0;
  for ([[maybe_unused]] const auto& iteration : state)
    spin(++item < 12000 && is_alternative ? 500 : 1000);
}
BENCHMARK(lasting_cursor);
BENCHMARK_MAIN();
