#pragma once

// Four lanes straight over SSE intrinsics, the kind of header that experiments keep in place of a
// library. It needs SSE2, and uses SSE4.1 and FMA where the flags allow them. The mathematics of
// floats is range reduction and a polynomial, with the coefficients that S. Moshier published for
// Cephes. That of doubles, two to a register, is left to the C library.

#include "vector.hpp"

namespace flagrace::lanes::backend {

template <>
struct operations<std::int32_t> : arithmetic<std::int32_t> {
  static FLAGRACE_INLINE V min(V a, V b) { return a.raw < b.raw ? a.raw : b.raw; }
  static FLAGRACE_INLINE V max(V a, V b) { return a.raw > b.raw ? a.raw : b.raw; }
  static FLAGRACE_INLINE V abs(V x) { return max(x, -x); }
};

template <>
struct operations<double> : arithmetic<double> {
  static FLAGRACE_INLINE V min(V a, V b) { return _mm_min_pd(a.raw, b.raw); }
  static FLAGRACE_INLINE V max(V a, V b) { return _mm_max_pd(a.raw, b.raw); }
  static FLAGRACE_INLINE V abs(V x) {
    return _mm_and_pd(x.raw, _mm_castsi128_pd(_mm_set1_epi64x(INT64_MAX)));
  }
  static FLAGRACE_INLINE V sqrt(V x) { return _mm_sqrt_pd(x.raw); }
#ifdef __SSE4_1__
  static FLAGRACE_INLINE V floor(V x) { return _mm_floor_pd(x.raw); }
#endif
};

template <>
struct operations<float> : arithmetic<float> {
  static FLAGRACE_INLINE V min(V a, V b) { return _mm_min_ps(a.raw, b.raw); }
  static FLAGRACE_INLINE V max(V a, V b) { return _mm_max_ps(a.raw, b.raw); }
  static FLAGRACE_INLINE V abs(V x) {
    return _mm_and_ps(x.raw, _mm_castsi128_ps(_mm_set1_epi32(0x7FFFFFFF)));
  }
  static FLAGRACE_INLINE V sqrt(V x) { return _mm_sqrt_ps(x.raw); }
  static FLAGRACE_INLINE V rsqrt(V x) { return refined_rsqrt(x, _mm_rsqrt_ps(x.raw)); }

  static FLAGRACE_INLINE V floor(V x) {
#ifdef __SSE4_1__
    return _mm_floor_ps(x.raw);
#else
    const V whole = _mm_cvtepi32_ps(_mm_cvttps_epi32(x.raw));
    return select(abs(x) < 0x1p23F, whole - select(x < whole, 1.0F, 0.0F), x);
#endif
  }

  static FLAGRACE_INLINE V exp(V x) {
    // With x second, a NaN passes through both bounds.
    x = min(89.0F, max(-104.0F, x));
    const __m128i exponent = _mm_cvtps_epi32((x * 1.44269504F).raw);
    const V n = _mm_cvtepi32_ps(exponent);
    const V r = fma(n, 2.12194440e-4F, fma(n, -0.693359375F, x));
    const V y = polynomial(r, 1.0F, 1.0F, 5.0000001201e-1F, 1.6666665459e-1F, 4.1665795894e-2F,
                           8.3334519073e-3F, 1.3981999507e-3F, 1.9875691500e-4F);
    // In two factors, so that results overflow and underflow as they should.
    const __m128i half = _mm_srai_epi32(exponent, 1);
    return y * power_of_two(half) * power_of_two(_mm_sub_epi32(exponent, half));
  }

  static FLAGRACE_INLINE V log(V x) {
    using limits = std::numeric_limits<float>;
    const condition is_subnormal = x < limits::min();
    const __m128i raw = _mm_castps_si128(select(is_subnormal, x * 0x1p23F, x).raw);
    // x = 2^e (1 + f), with 1 + f between the square roots of a half and of two.
    const __m128i e = _mm_srai_epi32(_mm_sub_epi32(raw, _mm_set1_epi32(0x3F3504F3)), 23);
    const V f = V(_mm_castsi128_ps(_mm_sub_epi32(raw, _mm_slli_epi32(e, 23)))) - 1.0F;
    const V n = V(_mm_cvtepi32_ps(e)) - select(is_subnormal, 23.0F, 0.0F);
    const V tail = polynomial(f, -0.5F, 3.3333331174e-1F, -2.4999993993e-1F, 2.0000714765e-1F,
                              -1.6668057665e-1F, 1.4249322787e-1F, -1.2420140846e-1F,
                              1.1676998740e-1F, -1.1514610310e-1F, 7.0376836292e-2F);
    const V y = fma(n, 0.693359375F, fma(n, -2.12194440e-4F, f * f * tail) + f);
    const V edge = select(x == 0.0F, -limits::infinity(), limits::quiet_NaN());
    return select(V(0.0F) < x, select(x <= limits::max(), y, x), edge);
  }

  static FLAGRACE_INLINE V atan2(V y, V x) {
    constexpr float pi = 3.14159265F;
    const V low = min(abs(x), abs(y));
    const V high = max(max(abs(x), abs(y)), std::numeric_limits<float>::min());
    const condition past_eighth = high * 0.41421356F < low;
    const V t = select(past_eighth, low - high, low) / select(past_eighth, low + high, high);
    V angle = t * polynomial(t * t, 1.0F, -3.33329491539e-1F, 1.99777106478e-1F, -1.38776856032e-1F,
                             8.05374449538e-2F);
    angle = angle + select(past_eighth, pi / 4, 0.0F);
    angle = select(abs(x) < abs(y), pi / 2 - angle, angle);
    angle = select(x < 0.0F, pi - angle, angle);
    return flip_sign(angle, _mm_castps_si128(y.raw));
  }

  /// Accurate for |x| up to 8192.
  static FLAGRACE_INLINE void sincos(V x, V& sin, V& cos) {
    const __m128i quadrant = _mm_cvtps_epi32((x * 0.63661977F).raw);
    const V n = _mm_cvtepi32_ps(quadrant);
    // A quarter turn in three parts, the first two short enough for exact products.
    V r = fma(n, -1.5703125F, x);
    r = fma(n, -4.837512969970703125e-4F, r);
    r = fma(n, -7.54978995489188216e-8F, r);
    const V r2 = r * r;
    const V s = r * polynomial(r2, 1.0F, -1.6666654611e-1F, 8.3321608736e-3F, -1.9515295891e-4F);
    const V c = polynomial(r2, 1.0F, -0.5F, 4.166664568298827e-2F, -1.388731625493765e-3F,
                           2.4433157118e-5F);
    const condition is_odd = _mm_castsi128_ps(_mm_srai_epi32(_mm_slli_epi32(quadrant, 31), 31));
    const __m128i next = _mm_add_epi32(quadrant, _mm_set1_epi32(1));
    sin = flip_sign(select(is_odd, c, s), _mm_slli_epi32(quadrant, 30));
    cos = flip_sign(select(is_odd, s, c), _mm_slli_epi32(next, 30));
  }

 private:
  /// c0 + x (c1 + x (c2 + ...))
  template <class... Rest>
  static FLAGRACE_INLINE V polynomial(V x, float c0, Rest... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return c0;
    } else {
      return fma(polynomial(x, rest...), x, c0);
    }
  }

  static FLAGRACE_INLINE V flip_sign(V x, __m128i top_bit) {
    const __m128i sign = _mm_slli_epi32(_mm_srli_epi32(top_bit, 31), 31);
    return _mm_xor_ps(x.raw, _mm_castsi128_ps(sign));
  }

  static FLAGRACE_INLINE V power_of_two(__m128i exponent) {
    return _mm_castsi128_ps(_mm_slli_epi32(_mm_add_epi32(exponent, _mm_set1_epi32(127)), 23));
  }
};

}  // namespace flagrace::lanes::backend
