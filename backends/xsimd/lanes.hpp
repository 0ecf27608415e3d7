#pragma once

// xsimd 8.1 to 14, at the widest instruction set that the flags allow.

#include <xsimd/xsimd.hpp>

#include "../common/operations.hpp"

namespace flagrace::lanes::backend {

template <class T>
struct operations
    : detail::common_operations<T, xsimd::batch<T>, xsimd::batch_bool<T>, xsimd::batch<T>::size> {
  using V = xsimd::batch<T>;
  using M = xsimd::batch_bool<T>;

  static FLAGRACE_INLINE V load(const T* from) { return V::load_unaligned(from); }
  static FLAGRACE_INLINE void store(T* to, V x) { x.store_unaligned(to); }
  static FLAGRACE_INLINE V select(M m, V a, V b) { return xsimd::select(m, a, b); }

#if XSIMD_VERSION_MAJOR >= 9
  static FLAGRACE_INLINE std::uint32_t bits(M m) { return static_cast<std::uint32_t>(m.mask()); }
#elif XSIMD_WITH_AVX512F
  static FLAGRACE_INLINE std::uint32_t bits(M m) { return m.data; }
#elif XSIMD_WITH_SSE2
  static FLAGRACE_INLINE std::uint32_t bits(M m) {
    return operations::moves::sign_bits(typename operations::image(V(m.data)).lane);
  }
#endif

  static FLAGRACE_INLINE V fma(V a, V b, V c) { return xsimd::fma(a, b, c); }
  static FLAGRACE_INLINE V min(V a, V b) { return xsimd::min(a, b); }
  static FLAGRACE_INLINE V max(V a, V b) { return xsimd::max(a, b); }
  static FLAGRACE_INLINE V abs(V x) { return xsimd::abs(x); }
  static FLAGRACE_INLINE V copysign(V x, V sign) { return xsimd::copysign(x, sign); }
  static FLAGRACE_INLINE V floor(V x) { return xsimd::floor(x); }
#if XSIMD_WITH_NEON64
  // For floats, xsimd would use the approximations of 32-bit Arm, which are 2 ulp off.
  static FLAGRACE_INLINE V divide(V a, V b) { return a.data / b.data; }
  static FLAGRACE_INLINE V sqrt(V x) {
    if constexpr (sizeof(T) == 4) {
      return vsqrtq_f32(x);
    } else {
      return xsimd::sqrt(x);
    }
  }
#else
  static FLAGRACE_INLINE V sqrt(V x) { return xsimd::sqrt(x); }
  static FLAGRACE_INLINE V hypot(V x, V y) { return xsimd::hypot(x, y); }
#endif
// Version 8.1 names an instruction that AVX-512 does not have.
#if XSIMD_WITH_SSE2 && (XSIMD_VERSION_MAJOR >= 9 || !XSIMD_WITH_AVX512F)
  static FLAGRACE_INLINE V rsqrt(V x) {
    if constexpr (sizeof(T) == 4) return operations::refined_rsqrt(x, xsimd::rsqrt(x));
    return V(1) / sqrt(x);
  }
#endif

  static FLAGRACE_INLINE V exp(V x) { return xsimd::exp(x); }
  static FLAGRACE_INLINE V log(V x) { return xsimd::log(x); }
  /// Version 8.1 makes 0 of 0 to the power of 0.
  static FLAGRACE_INLINE V pow(V x, V y) { return select(y == V(0), V(1), xsimd::pow(x, y)); }
  static FLAGRACE_INLINE V tanh(V x) { return xsimd::tanh(x); }
  static FLAGRACE_INLINE V asin(V x) { return xsimd::asin(x); }
  static FLAGRACE_INLINE V acos(V x) { return xsimd::acos(x); }
  static FLAGRACE_INLINE V atan2(V y, V x) { return xsimd::atan2(y, x); }
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) {
    const auto both = xsimd::sincos(x);
    sin = both.first;
    cos = both.second;
  }

  static FLAGRACE_INLINE V gather(const T* base, const std::int32_t* index) {
    return V::gather(base, indices::load_unaligned(index));
  }
  static FLAGRACE_INLINE void scatter(T* base, const std::int32_t* index, V x) {
    x.scatter(base, indices::load_unaligned(index));
  }

#if XSIMD_VERSION_MAJOR >= 9
  static FLAGRACE_INLINE T reduce_sum(V x) { return xsimd::reduce_add(x); }
#else
  static FLAGRACE_INLINE T reduce_sum(V x) { return xsimd::hadd(x); }
#endif
#if XSIMD_VERSION_MAJOR >= 10
  static FLAGRACE_INLINE T reduce_max(V x) { return xsimd::reduce_max(x); }
  static FLAGRACE_INLINE T reduce_min(V x) { return xsimd::reduce_min(x); }
#endif

#if XSIMD_VERSION_MAJOR >= 13
  template <class Number>
  static FLAGRACE_INLINE void compress(Number* to, const Number* lane, M m) {
    xsimd::compress(xsimd::load_unaligned(lane), xsimd::batch_bool_cast<Number>(m))
        .store_unaligned(to);
  }
  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first, M m) {
    const auto numbers = indices::load_unaligned(detail::lane_numbers<std::int32_t>) + first;
    xsimd::compress(numbers, xsimd::batch_bool_cast<std::int32_t>(m)).store_unaligned(to);
  }
#endif

 private:
  using indices = xsimd::batch<std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>>;
};

}  // namespace flagrace::lanes::backend
