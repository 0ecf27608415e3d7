#pragma once

// Part of lanes.hpp: what only `ints` can do.

#include <cstring>

#include "memory.hpp"

namespace flagrace::lanes {

namespace detail {

template <class T, class Function>
FLAGRACE_INLINE lanes_of<T> shifted(lanes_of<T> x, lanes_of<T> counts, Function shift) {
  T lane[2][width];
  store(lane[0], x);
  store(lane[1], counts);
#ifdef __CUDACC__
  lane[0][0] = shift(lane[0][0], lane[1][0]);
#else
  raw_vector<T, width> raw[2];
  __builtin_memcpy(raw, lane, sizeof raw);
  raw[0] = shift(raw[0], raw[1]);
  __builtin_memcpy(lane, raw, sizeof raw);
#endif
  return load(lane[0]);
}

template <class To, class From>
FLAGRACE_INLINE lanes_of<To> with_same_bits(lanes_of<From> x) {
  From before[width];
  store(before, x);
  To after[width];
  std::memcpy(after, before, sizeof after);
  return load(after);
}

}  // namespace detail

FLAGRACE_INLINE ints operator&(ints a, ints b) {
  return ints::of(ints::operations::bit_and(a.native, b.native));
}
FLAGRACE_INLINE ints operator|(ints a, ints b) {
  return ints::of(ints::operations::bit_or(a.native, b.native));
}
FLAGRACE_INLINE ints operator^(ints a, ints b) {
  return ints::of(ints::operations::bit_xor(a.native, b.native));
}
FLAGRACE_INLINE ints operator~(ints a) { return a ^ -1; }
FLAGRACE_INLINE ints operator%(ints a, ints b) { return a - a / b * b; }

/// A count is from 0 to 31. `>>` keeps the sign.
FLAGRACE_INLINE ints operator<<(ints x, int count) {
  return ints::of(ints::operations::shift_left(x.native, count));
}
FLAGRACE_INLINE ints operator>>(ints x, int count) {
  return ints::of(ints::operations::shift_right(x.native, count));
}
FLAGRACE_INLINE ints operator<<(ints x, ints counts) {
  return detail::shifted(x, counts, [](auto a, auto b) { return a << b; });
}
FLAGRACE_INLINE ints operator>>(ints x, ints counts) {
  return detail::shifted(x, counts, [](auto a, auto b) { return a >> b; });
}
/// As `>>` on an unsigned number: zeros come in.
FLAGRACE_INLINE ints shift_right_unsigned(ints x, int count) {
  return (x >> count) & (0xFFFFFFFFU >> count);
}

FLAGRACE_INLINE ints& operator&=(ints& a, ints b) { return a = a & b; }
FLAGRACE_INLINE ints& operator|=(ints& a, ints b) { return a = a | b; }
FLAGRACE_INLINE ints& operator^=(ints& a, ints b) { return a = a ^ b; }
FLAGRACE_INLINE ints& operator%=(ints& a, ints b) { return a = a % b; }
template <class Count>
FLAGRACE_INLINE ints& operator<<=(ints& x, Count count) {
  return x = x << count;
}
template <class Count>
FLAGRACE_INLINE ints& operator>>=(ints& x, Count count) {
  return x = x >> count;
}

/// The same bits, read as the other type.
FLAGRACE_INLINE ints as_ints(floats x) { return detail::with_same_bits<std::int32_t>(x); }
FLAGRACE_INLINE floats as_floats(ints x) { return detail::with_same_bits<float>(x); }

}  // namespace flagrace::lanes
