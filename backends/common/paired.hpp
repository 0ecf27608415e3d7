#pragma once

// Every lane type has as many lanes as `floats`, so that one loop, index and mask serves them all.
// Where one register holds only half as many, as of doubles, two stand for one.

#include <cstdint>

#include "macros.hpp"

namespace flagrace::lanes::detail {

template <class T, class Half>
struct paired_operations {
  struct vector {
    typename Half::vector low;
    typename Half::vector high;
  };
  struct condition {
    typename Half::condition low;
    typename Half::condition high;
  };

#define FLAGRACE_ON_BOTH(Result, name)                    \
  template <class... Operand>                             \
  static FLAGRACE_INLINE Result name(Operand... x) {      \
    return {Half::name(x.low...), Half::name(x.high...)}; \
  }
  FLAGRACE_ON_BOTH(vector, add)
  FLAGRACE_ON_BOTH(vector, subtract)
  FLAGRACE_ON_BOTH(vector, multiply)
  FLAGRACE_ON_BOTH(vector, divide)
  FLAGRACE_ON_BOTH(vector, negate)
  FLAGRACE_ON_BOTH(vector, bit_and)
  FLAGRACE_ON_BOTH(vector, bit_or)
  FLAGRACE_ON_BOTH(vector, bit_xor)
  FLAGRACE_ON_BOTH(vector, select)
  FLAGRACE_ON_BOTH(vector, fma)
  FLAGRACE_ON_BOTH(vector, min)
  FLAGRACE_ON_BOTH(vector, max)
  FLAGRACE_ON_BOTH(vector, abs)
  FLAGRACE_ON_BOTH(vector, copysign)
  FLAGRACE_ON_BOTH(vector, floor)
  FLAGRACE_ON_BOTH(vector, sqrt)
  FLAGRACE_ON_BOTH(vector, rsqrt)
  FLAGRACE_ON_BOTH(vector, hypot)
  FLAGRACE_ON_BOTH(vector, exp)
  FLAGRACE_ON_BOTH(vector, log)
  FLAGRACE_ON_BOTH(vector, pow)
  FLAGRACE_ON_BOTH(vector, tanh)
  FLAGRACE_ON_BOTH(vector, asin)
  FLAGRACE_ON_BOTH(vector, acos)
  FLAGRACE_ON_BOTH(vector, atan2)
  FLAGRACE_ON_BOTH(condition, less)
  FLAGRACE_ON_BOTH(condition, less_equal)
  FLAGRACE_ON_BOTH(condition, equal)
  FLAGRACE_ON_BOTH(condition, both)
  FLAGRACE_ON_BOTH(condition, either)
  FLAGRACE_ON_BOTH(condition, opposite)
#undef FLAGRACE_ON_BOTH

  static FLAGRACE_INLINE vector broadcast(T value) {
    return {Half::broadcast(value), Half::broadcast(value)};
  }
  static FLAGRACE_INLINE vector shift_left(vector x, int count) {
    return {Half::shift_left(x.low, count), Half::shift_left(x.high, count)};
  }
  static FLAGRACE_INLINE vector shift_right(vector x, int count) {
    return {Half::shift_right(x.low, count), Half::shift_right(x.high, count)};
  }
  static FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
    Half::sincos(x.low, sin.low, cos.low);
    Half::sincos(x.high, sin.high, cos.high);
  }
  static FLAGRACE_INLINE std::uint32_t bits(condition m) {
    return Half::bits(m.low) | Half::bits(m.high) << half;
  }

  static FLAGRACE_INLINE vector load(const T* from) {
    return {Half::load(from), Half::load(from + half)};
  }
  static FLAGRACE_INLINE void store(T* to, vector x) {
    Half::store(to, x.low);
    Half::store(to + half, x.high);
  }
  static FLAGRACE_INLINE vector load_first(const T* from, int count) {
    if (count < half) return {Half::load_first(from, count), Half::broadcast(0)};
    return {Half::load(from), Half::load_first(from + half, count - half)};
  }
  static FLAGRACE_INLINE void store_first(T* to, vector x, int count) {
    if (count < half) return Half::store_first(to, x.low, count);
    Half::store(to, x.low);
    Half::store_first(to + half, x.high, count - half);
  }
  static FLAGRACE_INLINE vector gather(const T* base, const std::int32_t* index) {
    return {Half::gather(base, index), Half::gather(base, index + half)};
  }
  static FLAGRACE_INLINE void scatter(T* base, const std::int32_t* index, vector x) {
    Half::scatter(base, index, x.low);
    Half::scatter(base, index + half, x.high);
  }
  static FLAGRACE_INLINE void compress(T* to, const T* lane, condition m) {
    Half::compress(to, lane, m.low);
    Half::compress(to + __builtin_popcount(Half::bits(m.low)), lane + half, m.high);
  }

  static FLAGRACE_INLINE T reduce_sum(vector x) {
    return Half::reduce_sum(Half::add(x.low, x.high));
  }
  static FLAGRACE_INLINE T reduce_max(vector x) {
    return Half::reduce_max(Half::max(x.low, x.high));
  }
  static FLAGRACE_INLINE T reduce_min(vector x) {
    return Half::reduce_min(Half::min(x.low, x.high));
  }

 private:
  static constexpr int half = Half::width;
};

}  // namespace flagrace::lanes::detail
