#pragma once

// One lane to a GPU thread, with CUDA's mathematics, which --use_fast_math turns into intrinsics.

#include "../common/one_lane.hpp"

#define FLAGRACE_LAUNCHES_KERNELS

namespace flagrace::lanes::backend {

template <class T>
struct operations : detail::one_lane_operations<T> {
  // One instruction each on a GPU, where a comparison and a choice are two.
  static FLAGRACE_INLINE T min(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return a < b ? a : b;
    } else {
      return std::fmin(a, b);
    }
  }
  static FLAGRACE_INLINE T max(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return a > b ? a : b;
    } else {
      return std::fmax(a, b);
    }
  }

#ifdef __CUDA_ARCH__
  static FLAGRACE_INLINE T rsqrt(T x) { return ::rsqrt(x); }
#endif
};

}  // namespace flagrace::lanes::backend
