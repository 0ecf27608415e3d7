// A burst of arithmetic between serial work, which wide vectors may slow by lowering the clock.

#include "common.hpp"

static void wide_vectors(benchmark::State& state) {
  static std::vector<float> values(2048, 0.5F);
  for ([[maybe_unused]] const auto& iteration : state) {
    for (int pass = 0; pass < 8; ++pass) {
      for (float& x : values) x = ((x * 0.1F + 0.2F) * x + 0.3F) * x + 0.4F;
      benchmark::ClobberMemory();
    }
    spin(20000);
  }
}
BENCHMARK(wide_vectors);
BENCHMARK_MAIN();
