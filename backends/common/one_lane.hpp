#pragma once

// One lane of plain C++, with the C library's mathematics. Also valid as CUDA device code.

#include "operations.hpp"

namespace flagrace::lanes::detail {

/// `V` holds a T, and may have more digits.
template <class T, class V = T>
struct one_lane_operations : common_operations<T, V, bool, 1> {
  static FLAGRACE_INLINE V load(const T* from) { return *from; }
  static FLAGRACE_INLINE void store(T* to, V x) { *to = static_cast<T>(x); }
  static FLAGRACE_INLINE std::uint32_t bits(bool m) { return m ? 1 : 0; }
  static FLAGRACE_INLINE V select(bool m, V a, V b) { return m ? a : b; }

  static FLAGRACE_INLINE V add(V a, V b) { return V(wrapping<V>(a) + wrapping<V>(b)); }
  static FLAGRACE_INLINE V subtract(V a, V b) { return V(wrapping<V>(a) - wrapping<V>(b)); }
  static FLAGRACE_INLINE V multiply(V a, V b) { return V(wrapping<V>(a) * wrapping<V>(b)); }
  static FLAGRACE_INLINE V negate(V a) { return V(-wrapping<V>(a)); }
  static FLAGRACE_INLINE V fma(V a, V b, V c) { return std::fma(a, b, c); }
  static FLAGRACE_INLINE V min(V a, V b) { return a < b ? a : b; }
  static FLAGRACE_INLINE V max(V a, V b) { return a > b ? a : b; }
  static FLAGRACE_INLINE V abs(V x) {
    if constexpr (std::is_integral_v<V>) {
      return x < 0 ? negate(x) : x;
    } else {
      return std::fabs(x);
    }
  }

  static FLAGRACE_INLINE V copysign(V x, V sign) { return std::copysign(x, sign); }
  static FLAGRACE_INLINE V floor(V x) { return std::floor(x); }
  static FLAGRACE_INLINE V sqrt(V x) { return std::sqrt(x); }
  static FLAGRACE_INLINE V hypot(V x, V y) { return std::hypot(x, y); }
  static FLAGRACE_INLINE V exp(V x) { return std::exp(x); }
  static FLAGRACE_INLINE V log(V x) { return std::log(x); }
  static FLAGRACE_INLINE V pow(V x, V y) { return std::pow(x, y); }
  static FLAGRACE_INLINE V tanh(V x) { return std::tanh(x); }
  static FLAGRACE_INLINE V asin(V x) { return std::asin(x); }
  static FLAGRACE_INLINE V acos(V x) { return std::acos(x); }
  static FLAGRACE_INLINE V atan2(V y, V x) { return std::atan2(y, x); }
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) {
    if constexpr (std::is_same_v<V, float>) {
      ::sincosf(x, &sin, &cos);
    } else if constexpr (std::is_same_v<V, double>) {
      ::sincos(x, &sin, &cos);
    } else {
      ::sincosl(x, &sin, &cos);
    }
  }
};

}  // namespace flagrace::lanes::detail
