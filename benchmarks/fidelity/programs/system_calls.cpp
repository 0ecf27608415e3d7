// Reads 4 KiB in small pieces, or in the alternative in larger ones.

#include <fcntl.h>
#include <unistd.h>

#include "common.hpp"

static void system_calls(benchmark::State& state) {
  static const int zeros = ::open("/dev/zero", O_RDONLY);
  char piece[is_alternative ? 256 : 64];
  for ([[maybe_unused]] const auto& iteration : state) {
    for (std::size_t done = 0; done < 4096; done += sizeof piece)
      benchmark::DoNotOptimize(::read(zeros, piece, sizeof piece));
  }
}
BENCHMARK(system_calls);
BENCHMARK_MAIN();
