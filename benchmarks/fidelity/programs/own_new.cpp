// The alternative replaces `operator new` with a free list, for the standard library too.

#include <cstdlib>
#include <string>

#include "common.hpp"

#ifdef ALTERNATIVE
alignas(16) static char arena[1 << 20];
static char* unused = arena;
static void* free_cells = nullptr;

void* operator new(std::size_t size) {
  if (size > 128 || (free_cells == nullptr && unused == std::end(arena))) return std::malloc(size);
  if (free_cells == nullptr) return (unused += 128) - 128;
  void* cell = free_cells;
  free_cells = *static_cast<void**>(cell);
  return cell;
}

void operator delete(void* cell) noexcept {
  if (cell < arena || cell >= std::end(arena)) return std::free(cell);
  *static_cast<void**>(cell) = free_cells;
  free_cells = cell;
}

void operator delete(void* cell, std::size_t /*size*/) noexcept { operator delete(cell); }
#endif

static void own_new(benchmark::State& state) {
  for ([[maybe_unused]] const auto& iteration : state) {
    std::string name("a name that is too long for the small buffer");
    name += name;
    benchmark::DoNotOptimize(name.data());
  }
}
BENCHMARK(own_new);
BENCHMARK_MAIN();
