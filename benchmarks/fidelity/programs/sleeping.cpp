// Works and then sleeps, in the alternative for half as long.

#include <unistd.h>

#include "common.hpp"

static void sleeping(benchmark::State& state) {
  for ([[maybe_unused]] const auto& iteration : state) {
    spin(500000);
    ::usleep(is_alternative ? 1500 : 3000);
  }
}
BENCHMARK(sleeping);
BENCHMARK_MAIN();
