// Touches fresh pages, which the alternative has the kernel map all at once.

#include <sys/mman.h>

#include "common.hpp"

static void page_faults(benchmark::State& state) {
  constexpr std::size_t bytes = 1 << 19;
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | (is_alternative ? MAP_POPULATE : 0);
  for ([[maybe_unused]] const auto& iteration : state) {
    auto* pages = static_cast<char*>(::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
    for (std::size_t at = 0; at < bytes; at += 4096) pages[at] = 1;
    benchmark::ClobberMemory();
    ::munmap(pages, bytes);
  }
}
BENCHMARK(page_faults);
BENCHMARK_MAIN();
