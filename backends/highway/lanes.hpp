#pragma once

// Highway 1.0.3 to 1.4, at the best target that the flags allow, with no dispatch at run time. Only
// its headers are needed. Version 1.0.3 has no target for plain SSE2, and falls back on plain C++.

// Without this, Highway would pass over SSE4 and AVX2 for -march=x86-64-v2 and -v3.
#if !(defined(__AES__) && defined(__PCLMUL__)) && !defined(HWY_DISABLE_PCLMUL_AES)
#define HWY_DISABLE_PCLMUL_AES
#endif
// On Sapphire Rapids and Zen 5, version 1.0.3 picks this target and fails unless it was wanted.
#if defined(__AVX512F__) && defined(__AVXVNNI__) && !defined(HWY_WANT_AVX3_DL)
#define HWY_WANT_AVX3_DL
#endif
// With dispatch at run time, which this switches off, Highway would compile its NEON functions with
// AES, and GCC would refuse to inline them into ours.
#if defined(__aarch64__) && !defined(TOOLCHAIN_MISS_SYS_AUXV_H)
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif
// An SVE vector has no size, and so cannot be a member of a struct. NEON is used in its place.
#if defined(__ARM_FEATURE_SVE) && !defined(HWY_DISABLED_TARGETS)
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif

#include <hwy/highway.h>
// It needs the header above to come first.
#include <hwy/contrib/math/math-inl.h>

#include "../common/operations.hpp"

namespace flagrace::lanes::backend {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct operations
    : detail::common_operations<T, hn::Vec<hn::ScalableTag<T>>, hn::Mask<hn::ScalableTag<T>>,
                                hn::MaxLanes(hn::ScalableTag<T>())> {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using M = hn::Mask<D>;

  static FLAGRACE_INLINE V broadcast(T value) { return hn::Set(D(), value); }
  static FLAGRACE_INLINE V load(const T* from) { return hn::LoadU(D(), from); }
  static FLAGRACE_INLINE void store(T* to, V x) { hn::StoreU(x, D(), to); }
  static FLAGRACE_INLINE V select(M m, V a, V b) { return hn::IfThenElse(m, a, b); }
  static FLAGRACE_INLINE M both(M a, M b) { return hn::And(a, b); }
  static FLAGRACE_INLINE M either(M a, M b) { return hn::Or(a, b); }
  static FLAGRACE_INLINE M opposite(M a) { return hn::Not(a); }
  static FLAGRACE_INLINE std::uint32_t bits(M m) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(D(), m, bytes);
    return bytes[0] | (operations::width > 8 ? std::uint32_t{bytes[1]} << 8 : 0);
  }

  static FLAGRACE_INLINE V negate(V x) { return hn::Neg(x); }
  static FLAGRACE_INLINE V shift_left(V x, int count) { return hn::ShiftLeftSame(x, count); }
  static FLAGRACE_INLINE V shift_right(V x, int count) { return hn::ShiftRightSame(x, count); }
  /// Highway's plain C++ would round twice.
  static FLAGRACE_INLINE V fma(V a, V b, V c) {
    return HWY_NATIVE_FMA ? hn::MulAdd(a, b, c) : operations::fma_of_images(a, b, c);
  }
  static FLAGRACE_INLINE V min(V a, V b) { return hn::Min(a, b); }
  static FLAGRACE_INLINE V max(V a, V b) { return hn::Max(a, b); }
  static FLAGRACE_INLINE V abs(V x) { return hn::Abs(x); }
  static FLAGRACE_INLINE V copysign(V x, V sign) { return hn::CopySign(x, sign); }
  static FLAGRACE_INLINE V floor(V x) { return hn::Floor(x); }
  static FLAGRACE_INLINE V sqrt(V x) { return hn::Sqrt(x); }
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  static FLAGRACE_INLINE V rsqrt(V x) {
    if constexpr (sizeof(T) == 4) {
      return operations::refined_rsqrt(x, hn::ApproximateReciprocalSqrt(x));
    } else {
      return broadcast(1) / sqrt(x);
    }
  }
#endif

  // Highway defines each function only over a range, and never for NaN.

  static FLAGRACE_INLINE V exp(V x) {
    return select(operations::is_number(x),
                  hn::Exp(D(), min(x, broadcast(sizeof(T) == 4 ? 104 : 710))), x);
  }
  static FLAGRACE_INLINE V log(V x) {
    const V edge = select(x == broadcast(0), broadcast(-limits::infinity()), not_a_number());
    return select(broadcast(0) < x, select(x <= broadcast(limits::max()), hn::Log(D(), x), x),
                  edge);
  }
  static FLAGRACE_INLINE V tanh(V x) {
    return select(operations::is_number(x), hn::Tanh(D(), x), x);
  }
  static FLAGRACE_INLINE V asin(V x) { return hn::Asin(D(), x); }
  static FLAGRACE_INLINE V acos(V x) { return hn::Acos(D(), x); }

#if HWY_MAJOR > 1 || HWY_MINOR >= 1
  static FLAGRACE_INLINE V atan2(V y, V x) { return hn::Atan2(D(), y, x); }
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) { hn::SinCos(D(), x, sin, cos); }
#else
  static FLAGRACE_INLINE V atan2(V y, V x) {
    constexpr auto pi = static_cast<T>(3.141592653589793);
    const V high = max(max(abs(x), abs(y)), broadcast(limits::min()));
    V angle = hn::Atan(D(), min(abs(x), abs(y)) / high);
    angle = select(abs(x) < abs(y), broadcast(pi / 2) - angle, angle);
    return copysign(select(x < broadcast(0), broadcast(pi) - angle, angle), y);
  }
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) {
    sin = hn::Sin(D(), x);
    cos = hn::Cos(D(), x);
  }
#endif
#if HWY_MAJOR > 1 || HWY_MINOR >= 3
  static FLAGRACE_INLINE V hypot(V x, V y) { return hn::Hypot(D(), x, y); }
#endif

  static FLAGRACE_INLINE V gather(const T* base, const std::int32_t* index) {
    return hn::GatherIndex(D(), base, indices(index));
  }
  static FLAGRACE_INLINE void scatter(T* base, const std::int32_t* index, V x) {
    hn::ScatterIndex(x, D(), base, indices(index));
  }
  template <class Number>
  static FLAGRACE_INLINE void compress(Number* to, const Number* lane, M m) {
    const hn::Rebind<Number, D> tag;
    hn::CompressStore(hn::LoadU(tag, lane), hn::RebindMask(tag, m), tag, to);
  }
  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first, M m) {
    const hn::RebindToSigned<D> tag;
    hn::CompressStore(hn::Iota(tag, 0) + hn::Set(tag, first), hn::RebindMask(tag, m), tag, to);
  }
  static FLAGRACE_INLINE T reduce_sum(V x) { return hn::GetLane(hn::SumOfLanes(D(), x)); }
  static FLAGRACE_INLINE T reduce_max(V x) { return hn::GetLane(hn::MaxOfLanes(D(), x)); }
  static FLAGRACE_INLINE T reduce_min(V x) { return hn::GetLane(hn::MinOfLanes(D(), x)); }

 private:
  using limits = std::numeric_limits<T>;

  static FLAGRACE_INLINE V not_a_number() { return broadcast(limits::quiet_NaN()); }

  /// Highway's indices are as large as the numbers.
  static FLAGRACE_INLINE auto indices(const std::int32_t* index) {
    const auto narrow = hn::LoadU(hn::Rebind<std::int32_t, D>(), index);
    if constexpr (sizeof(T) == 4) {
      return narrow;
    } else {
      return hn::PromoteTo(hn::RebindToSigned<D>(), narrow);
    }
  }
};

}  // namespace flagrace::lanes::backend
