#pragma once

// Part of lanes.hpp: overloads by which a plain number may stand for lanes, as in `max(x, 0)`,
// and a mask for that of another type. A template cannot deduce its type from such a call.
//
// Those with an unused template parameter yield to any other. So a call with only plain numbers
// means `floats`, and a program that has its own `pow` for lanes keeps it.

#include "maths.hpp"
#include "memory.hpp"

namespace flagrace::lanes {

FLAGRACE_INLINE std::uint32_t bits(mask m) { return bits<float>(m); }
FLAGRACE_INLINE bool any(mask m) { return any<float>(m); }
FLAGRACE_INLINE bool all(mask m) { return all<float>(m); }
FLAGRACE_INLINE int count(mask m) { return count<float>(m); }
FLAGRACE_INLINE floats abs(floats x) { return abs<float>(x); }
FLAGRACE_INLINE floats sqrt(floats x) { return sqrt<float>(x); }
FLAGRACE_INLINE floats exp(floats x) { return exp<float>(x); }
FLAGRACE_INLINE floats log(floats x) { return log<float>(x); }
FLAGRACE_INLINE sine_cosine sincos(floats x) { return sincos<float>(x); }
FLAGRACE_INLINE float reduce_sum(floats x) { return reduce_sum<float>(x); }
FLAGRACE_INLINE float reduce_max(floats x) { return reduce_max<float>(x); }

#define FLAGRACE_YIELDING template <int = 0>
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is followed by template arguments.
#define FLAGRACE_OF_TWO(name, Lanes) \
  FLAGRACE_INLINE Lanes name(Lanes a, Lanes b) { return name<Lanes::number>(a, b); }
// NOLINTEND(bugprone-macro-parentheses)
#define FLAGRACE_FMA(Lanes) \
  FLAGRACE_INLINE Lanes fma(Lanes a, Lanes b, Lanes c) { return fma<Lanes::number>(a, b, c); }

FLAGRACE_FMA(floats)
FLAGRACE_OF_TWO(min, floats)
FLAGRACE_OF_TWO(max, floats)
FLAGRACE_OF_TWO(atan2, floats)
FLAGRACE_YIELDING FLAGRACE_OF_TWO(copysign, floats) FLAGRACE_YIELDING
    FLAGRACE_OF_TWO(hypot, floats) FLAGRACE_YIELDING FLAGRACE_OF_TWO(pow, floats)

        FLAGRACE_YIELDING FLAGRACE_FMA(doubles) FLAGRACE_YIELDING
    FLAGRACE_OF_TWO(min, doubles) FLAGRACE_YIELDING FLAGRACE_OF_TWO(max, doubles) FLAGRACE_YIELDING
    FLAGRACE_OF_TWO(atan2, doubles) FLAGRACE_YIELDING
    FLAGRACE_OF_TWO(copysign, doubles) FLAGRACE_YIELDING
    FLAGRACE_OF_TWO(hypot, doubles) FLAGRACE_YIELDING FLAGRACE_OF_TWO(pow, doubles)

        FLAGRACE_YIELDING FLAGRACE_FMA(ints) FLAGRACE_YIELDING
    FLAGRACE_OF_TWO(min, ints) FLAGRACE_YIELDING FLAGRACE_OF_TWO(max, ints)
#undef FLAGRACE_YIELDING
#undef FLAGRACE_OF_TWO
#undef FLAGRACE_FMA

        namespace detail {
  template <class T, class Value>
  FLAGRACE_INLINE lanes_of<T> as_lanes(Value x) {
    if constexpr (std::is_arithmetic_v<Value> && std::is_floating_point_v<T>) {
      return static_cast<T>(x);
    } else {
      return x;
    }
  }
}  // namespace detail

/// The result has the type of whichever of `a` and `b` is lanes, or else that of the mask.
FLAGRACE_INLINE floats select(mask m, floats a, floats b) { return select<float>(m, a, b); }

template <class M, class A, class B>
requires(std::is_arithmetic_v<A>&& std::is_arithmetic_v<B> &&
         !std::is_same_v<M, float>) FLAGRACE_INLINE lanes_of<M> select(mask_of<M> m, A a, B b) {
  return select<M>(m, detail::as_lanes<M>(a), detail::as_lanes<M>(b));
}
template <class M, class T, class B>
requires(std::is_arithmetic_v<B> || (std::is_same_v<B, lanes_of<T>> && !std::is_same_v<M, T>))
    FLAGRACE_INLINE lanes_of<T> select(mask_of<M> m, lanes_of<T> a, B b) {
  return select<T>(mask_of<T>(m), a, detail::as_lanes<T>(b));
}
template <class M, class A, class T>
requires(std::is_arithmetic_v<A>) FLAGRACE_INLINE lanes_of<T> select(mask_of<M> m, A a,
                                                                     lanes_of<T> b) {
  return select<T>(mask_of<T>(m), detail::as_lanes<T>(a), b);
}

}  // namespace flagrace::lanes
