#pragma once

// std::experimental::simd from libstdc++ 11 or later, at its native width. It has no gather or
// compression, and no public way from a mask to its bits.

#include <experimental/simd>

#include "../common/operations.hpp"

namespace flagrace::lanes::backend {

namespace stdx = std::experimental;

template <class T>
struct operations : detail::common_operations<T, stdx::native_simd<T>, stdx::native_simd_mask<T>,
                                              stdx::native_simd<T>::size()> {
  using V = stdx::native_simd<T>;

  static FLAGRACE_INLINE V load(const T* from) { return {from, stdx::element_aligned}; }
  static FLAGRACE_INLINE void store(T* to, V x) { x.copy_to(to, stdx::element_aligned); }
  static FLAGRACE_INLINE V select(typename V::mask_type m, V a, V b) {
    stdx::where(m, b) = a;
    return b;
  }

  static FLAGRACE_INLINE V add(V a, V b) { return cast<T>(cast<wraps>(a) + cast<wraps>(b)); }
  static FLAGRACE_INLINE V subtract(V a, V b) { return cast<T>(cast<wraps>(a) - cast<wraps>(b)); }
  static FLAGRACE_INLINE V multiply(V a, V b) { return cast<T>(cast<wraps>(a) * cast<wraps>(b)); }
  static FLAGRACE_INLINE V negate(V a) { return cast<T>(-cast<wraps>(a)); }

  /// The library's own goes lane by lane.
  static FLAGRACE_INLINE V fma(V a, V b, V c) { return operations::fma_of_images(a, b, c); }
  static FLAGRACE_INLINE V min(V a, V b) { return select(a < b, a, b); }
  static FLAGRACE_INLINE V max(V a, V b) { return select(a > b, a, b); }
  static FLAGRACE_INLINE V abs(V x) { return stdx::abs(x); }
  static FLAGRACE_INLINE V copysign(V x, V sign) { return stdx::copysign(x, sign); }
  static FLAGRACE_INLINE V floor(V x) { return stdx::floor(x); }
  static FLAGRACE_INLINE V sqrt(V x) { return stdx::sqrt(x); }

  static FLAGRACE_INLINE V hypot(V x, V y) { return stdx::hypot(x, y); }
  static FLAGRACE_INLINE V exp(V x) { return stdx::exp(x); }
  static FLAGRACE_INLINE V log(V x) { return stdx::log(x); }
  static FLAGRACE_INLINE V pow(V x, V y) { return stdx::pow(x, y); }
  static FLAGRACE_INLINE V tanh(V x) { return stdx::tanh(x); }
  static FLAGRACE_INLINE V asin(V x) { return stdx::asin(x); }
  static FLAGRACE_INLINE V acos(V x) { return stdx::acos(x); }
  static FLAGRACE_INLINE V atan2(V y, V x) { return stdx::atan2(y, x); }
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) {
    sin = stdx::sin(x);
    cos = stdx::cos(x);
  }

  static FLAGRACE_INLINE T reduce_sum(V x) { return T(stdx::reduce(cast<wraps>(x))); }
  static FLAGRACE_INLINE T reduce_max(V x) { return stdx::hmax(x); }
  static FLAGRACE_INLINE T reduce_min(V x) { return stdx::hmin(x); }

 private:
  using wraps = detail::wrapping<T>;

  template <class To, class From>
  static FLAGRACE_INLINE stdx::native_simd<To> cast(From x) {
    if constexpr (std::is_same_v<To, typename From::value_type>) {
      return x;
    } else {
      return stdx::static_simd_cast<stdx::native_simd<To>>(x);
    }
  }
};

}  // namespace flagrace::lanes::backend
