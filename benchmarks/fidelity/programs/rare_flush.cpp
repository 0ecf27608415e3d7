// Every 10,000th iteration empties a buffer, which the alternative does in a third of the time.

#include "common.hpp"

static void rare_flush(benchmark::State& state) {
  long held = 0;
  for ([[maybe_unused]] const auto& iteration : state) {
    spin(300);
    if (++held % 10000 == 0) spin(is_alternative ? 1000000 : 3000000);
  }
}
BENCHMARK(rare_flush);
BENCHMARK_MAIN();
