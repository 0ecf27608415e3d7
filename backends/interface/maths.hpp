#pragma once

// Part of lanes.hpp: the functions that work on each lane alone.

#include "types.hpp"

namespace flagrace::lanes {

// For every lane type

/// `a` where `m` is set, and `b` elsewhere.
template <class T>
FLAGRACE_INLINE lanes_of<T> select(mask_of<T> m, lanes_of<T> a, lanes_of<T> b) {
  return lanes_of<T>::of(detail::operations<T>::select(m.native, a.native, b.native));
}

/// a * b + c: fused where the hardware can, and never emulated where it cannot.
template <class T>
FLAGRACE_INLINE lanes_of<T> fma(lanes_of<T> a, lanes_of<T> b, lanes_of<T> c) {
  if constexpr (has_fma && !lanes_of<T>::is_integer) {
    return lanes_of<T>::of(detail::operations<T>::fma(a.native, b.native, c.native));
  } else {
    return a * b + c;
  }
}

/// If either argument is NaN, which one `min` and `max` return depends on the backend.
template <class T>
FLAGRACE_INLINE lanes_of<T> min(lanes_of<T> a, lanes_of<T> b) {
  return lanes_of<T>::of(detail::operations<T>::min(a.native, b.native));
}
template <class T>
FLAGRACE_INLINE lanes_of<T> max(lanes_of<T> a, lanes_of<T> b) {
  return lanes_of<T>::of(detail::operations<T>::max(a.native, b.native));
}
template <class T>
FLAGRACE_INLINE lanes_of<T> abs(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::abs(x.native));
}

// For `floats` and `doubles`

template <class T>
FLAGRACE_INLINE lanes_of<T> copysign(lanes_of<T> x, lanes_of<T> sign) {
  return lanes_of<T>::of(detail::operations<T>::copysign(x.native, sign.native));
}
template <class T>
FLAGRACE_INLINE lanes_of<T> floor(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::floor(x.native));
}
/// Halves go away from zero, as in C, whatever the backend's library would do with them.
template <class T>
FLAGRACE_INLINE lanes_of<T> round(lanes_of<T> x) {
  const lanes_of<T> whole = floor(abs(x));
  const lanes_of<T> half = T{0.5};
  return copysign(select(abs(x) - whole < half, whole, whole + T{1}), x);
}
template <class T>
FLAGRACE_INLINE lanes_of<T> sqrt(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::sqrt(x.native));
}
/// 1 / sqrt(x), from the processor's estimate where that is faster. A subnormal may count as zero.
template <class T>
FLAGRACE_INLINE lanes_of<T> rsqrt(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::rsqrt(x.native));
}

template <class T>
FLAGRACE_FN lanes_of<T> hypot(lanes_of<T> x, lanes_of<T> y) {
  return lanes_of<T>::of(detail::operations<T>::hypot(x.native, y.native));
}
template <class T>
FLAGRACE_FN lanes_of<T> exp(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::exp(x.native));
}
template <class T>
FLAGRACE_FN lanes_of<T> log(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::log(x.native));
}
template <class T>
FLAGRACE_FN lanes_of<T> pow(lanes_of<T> x, lanes_of<T> y) {
  return lanes_of<T>::of(detail::operations<T>::pow(x.native, y.native));
}
template <class T>
FLAGRACE_FN lanes_of<T> tanh(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::tanh(x.native));
}
template <class T>
FLAGRACE_FN lanes_of<T> asin(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::asin(x.native));
}
template <class T>
FLAGRACE_FN lanes_of<T> acos(lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::acos(x.native));
}
/// Unspecified where both arguments are zero.
template <class T>
FLAGRACE_FN lanes_of<T> atan2(lanes_of<T> y, lanes_of<T> x) {
  return lanes_of<T>::of(detail::operations<T>::atan2(y.native, x.native));
}

template <class T>
struct sine_cosine_of {
  lanes_of<T> sin;
  lanes_of<T> cos;
};
using sine_cosine = sine_cosine_of<float>;

template <class T>
FLAGRACE_FN sine_cosine_of<T> sincos(lanes_of<T> x) {
  sine_cosine_of<T> result;
  detail::operations<T>::sincos(x.native, result.sin.native, result.cos.native);
  return result;
}

}  // namespace flagrace::lanes
