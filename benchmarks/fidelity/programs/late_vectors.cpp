// An input whose first events are serial work, and whose later ones vectorise.

#include "common.hpp"

static void late_vectors(benchmark::State& state) {
  static const std::vector<std::uint32_t> hits(2000, 3);
  int event = 0;
  for ([[maybe_unused]] const auto& iteration : state) {
    if (event < 400) spin(5000);
    for (int pass = 0; event >= 400 && pass < 10; ++pass) {
      std::uint32_t sum = 0;
      for (const std::uint32_t hit : hits) sum += hit;
      benchmark::DoNotOptimize(sum);
    }
    event = (event + 1) % 1000;
  }
}
BENCHMARK(late_vectors);
BENCHMARK_MAIN();
