#pragma once

// The pairs that wait for one step of the selection.

#include <algorithm>
#include <cstdint>

#include "../arithmetic/approach.hpp"

namespace flagrace::particle {

using lanes::width;

/// Pairs that are formed at once.
inline constexpr int stride = 8;
inline constexpr int queue_pairs = 1024;
/// Vectors that go through one part of a step before any goes through the next.
inline constexpr int group = 8;

/// Which vector of its group starts at that place in a queue.
inline std::size_t in_group(int at) { return static_cast<std::size_t>(at) / width % group; }

/// Memory to fetch, a little at a time, while the processor is busy with arithmetic.
struct read_ahead {
  const char* next = nullptr;
  const char* end = nullptr;

  FLAGRACE_INLINE void fetch_some() {
    constexpr int line_bytes = 64;
    constexpr int lines = (lanes::width + 1) / 2;
    if (next >= end) return;
    FLAGRACE_UNROLL
    for (int i = 0; i < lines; ++i) __builtin_prefetch(next + i * line_bytes, 0, 2);
    next += lines * line_bytes;
  }
};

struct queue {
  /// Room for a full queue, for what each step left over, and for one vector's overshoot.
  static constexpr int capacity = queue_pairs + stride + 6 * width;
  std::int32_t first[capacity];
  std::int32_t second[capacity];
  float first_path[capacity];
  float second_path[capacity];
  int size = 0;

  paths paths_at(int at) const {
    return {lanes::load(first_path + at), lanes::load(second_path + at)};
  }

  void copy(int to, int from) {
    first[to] = first[from];
    second[to] = second[from];
    first_path[to] = first_path[from];
    second_path[to] = second_path[from];
  }

  FLAGRACE_INLINE void append(const queue& source, int at, mask passes) {
    const int end = size;
    compress_store(first + end, source.first + at, passes);
    size = end + compress_store(second + end, source.second + at, passes);
  }

  FLAGRACE_INLINE void append(const queue& source, int at, const paths& s, mask passes) {
    const int end = size;
    compress_store(first_path + end, s.first, passes);
    compress_store(second_path + end, s.second, passes);
    append(source, at, passes);
  }

  /// Calls each `step(at, live)` in turn for a group of full vectors, then for the next group,
  /// and keeps the rest. At the end of a decay it takes the rest too, with a valid pair in the
  /// idle lanes. One vector's work is a long chain, and in short loops the processor overlaps
  /// several.
  template <class... Step>
  FLAGRACE_INLINE void drain(bool is_last, read_ahead& ahead, Step... steps) {
    const int total = size;
    const int taken = is_last ? total : total - total % width;
    for (int i = taken; i % width != 0; ++i) copy(i, 0);
    for (int first = 0; first < taken; first += group * width) {
      const int end = std::min(first + group * width, taken);
      const auto take = [&](auto step) __attribute__((always_inline)) {
        for (int at = first; at < end; at += width) {
          ahead.fetch_some();
          step(at, lanes::first_lanes(taken - at));
        }
      };
      (take(steps), ...);
    }
    for (int i = taken; i < total; ++i) copy(i - taken, i);
    size = total - taken;
  }
};

}  // namespace flagrace::particle
