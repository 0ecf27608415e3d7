// One event an iteration, in order of size. The alternative halves only the large ones.

#include "common.hpp"

static void growing_events(benchmark::State& state) {
  long event = 0;
  for ([[maybe_unused]] const auto& iteration : state) {
    spin(50 * event / (is_alternative && event > 300 ? 2 : 1));
    event = (event + 1) % 600;
  }
}
BENCHMARK(growing_events);
BENCHMARK_MAIN();
