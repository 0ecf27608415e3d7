// Multiplies subnormal numbers, which the start-up code of the alternative's -ffast-math flushes.

#include "common.hpp"

static void subnormals(benchmark::State& state) {
  static std::vector<float> values(256, 1e-40F);
  static std::vector<float> products(values.size());
  for ([[maybe_unused]] const auto& iteration : state) {
    for (std::size_t i = 0; i < values.size(); ++i) products[i] = values[i] * 0.75F;
    benchmark::ClobberMemory();
  }
}
BENCHMARK(subnormals);
BENCHMARK_MAIN();
