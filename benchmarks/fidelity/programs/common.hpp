#pragma once

// Each program here is built with and without ALTERNATIVE, or with the flags that ../main.cpp names
// in its place.

#include <benchmark/benchmark.h>

#include <cstdint>
#include <vector>

#ifdef ALTERNATIVE
constexpr bool is_alternative = true;
#else
constexpr bool is_alternative = false;
#endif

inline std::uint32_t next_random(std::uint32_t& state) {
  return state = state * 1664525U + 1013904223U;
}

/// Work that no compiler shortens.
inline void spin(long steps) {
  std::uint32_t state = 1;
  for (long i = 0; i < steps; ++i) {
    next_random(state);
    asm volatile("" : "+r"(state));
  }
}

/// Adds up that much memory in each iteration.
inline void stream(benchmark::State& state, std::size_t bytes) {
  static const std::vector<std::uint32_t> values(bytes / 4, 3);
  for ([[maybe_unused]] const auto& iteration : state) {
    std::uint32_t sum = 0;
    for (const std::uint32_t value : values) sum += value;
    benchmark::DoNotOptimize(sum);
  }
}

/// Follows a random cycle through that much memory. The alternative packs it into half as much.
inline void chase(benchmark::State& state, std::size_t bytes) {
  constexpr std::size_t stride = is_alternative ? 8 : 16;
  static const std::vector<std::uint32_t> links = [&] {
    std::vector<std::uint32_t> next(bytes / 64 * stride);
    for (std::uint32_t at = 0; at < next.size(); ++at) next[at] = at;
    std::uint32_t random = 1;
    for (std::size_t i = bytes / 64 - 1; i > 0; --i) {
      std::swap(next[i * stride], next[(next_random(random) >> 8) % i * stride]);
    }
    return next;
  }();
  std::uint32_t at = 0;
  for ([[maybe_unused]] const auto& iteration : state) benchmark::DoNotOptimize(at = links[at]);
}
