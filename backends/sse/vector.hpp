#pragma once

#include <immintrin.h>

#include "../common/operations.hpp"

namespace flagrace::lanes::backend {

/// All ones or all zeros in each lane.
struct condition {
  __m128 raw;

  condition() = default;
  FLAGRACE_INLINE condition(__m128 value) : raw(value) {}
  FLAGRACE_INLINE explicit condition(bool value)
      : raw(_mm_castsi128_ps(_mm_set1_epi32(value ? -1 : 0))) {}
};

FLAGRACE_INLINE condition operator&&(condition a, condition b) { return _mm_and_ps(a.raw, b.raw); }
FLAGRACE_INLINE condition operator||(condition a, condition b) { return _mm_or_ps(a.raw, b.raw); }
FLAGRACE_INLINE condition operator!(condition a) { return _mm_xor_ps(a.raw, condition(true).raw); }

/// Its operators are the compiler's, by which the intrinsics for them are defined too.
template <class T>
struct vector_of {
  using raw_type = detail::raw_vector<T, 16 / sizeof(T)>;
  raw_type raw;

  vector_of() = default;
  FLAGRACE_INLINE vector_of(raw_type value) : raw(value) {}
  FLAGRACE_INLINE vector_of(T value) : raw(value - raw_type{}) {}

  friend FLAGRACE_INLINE vector_of operator+(vector_of a, vector_of b) {
    return raw_type(wraps(a.raw) + wraps(b.raw));
  }
  friend FLAGRACE_INLINE vector_of operator-(vector_of a, vector_of b) {
    return raw_type(wraps(a.raw) - wraps(b.raw));
  }
  friend FLAGRACE_INLINE vector_of operator*(vector_of a, vector_of b) {
    return raw_type(wraps(a.raw) * wraps(b.raw));
  }
  friend FLAGRACE_INLINE vector_of operator-(vector_of a) { return raw_type(-wraps(a.raw)); }
  friend FLAGRACE_INLINE vector_of operator/(vector_of a, vector_of b) { return a.raw / b.raw; }
  friend FLAGRACE_INLINE vector_of operator&(vector_of a, vector_of b) { return a.raw & b.raw; }
  friend FLAGRACE_INLINE vector_of operator|(vector_of a, vector_of b) { return a.raw | b.raw; }
  friend FLAGRACE_INLINE vector_of operator^(vector_of a, vector_of b) { return a.raw ^ b.raw; }
  friend FLAGRACE_INLINE vector_of operator<<(vector_of a, int count) { return a.raw << count; }
  friend FLAGRACE_INLINE vector_of operator>>(vector_of a, int count) { return a.raw >> count; }

  friend FLAGRACE_INLINE condition operator<(vector_of a, vector_of b) {
    if constexpr (is_float) return _mm_cmplt_ps(__m128(a.raw), __m128(b.raw));
    return __m128(a.raw < b.raw);
  }
  friend FLAGRACE_INLINE condition operator<=(vector_of a, vector_of b) {
    if constexpr (is_float) return _mm_cmple_ps(__m128(a.raw), __m128(b.raw));
    return __m128(a.raw <= b.raw);
  }
  friend FLAGRACE_INLINE condition operator==(vector_of a, vector_of b) {
    if constexpr (is_float) return _mm_cmpeq_ps(__m128(a.raw), __m128(b.raw));
    return __m128(a.raw == b.raw);
  }

 private:
  static constexpr bool is_float = std::is_same_v<T, float>;
  using wraps = detail::raw_vector<detail::wrapping<T>, 16 / sizeof(T)>;
};

/// What the three types do alike.
template <class T>
struct arithmetic : detail::common_operations<T, vector_of<T>, condition, 16 / sizeof(T)> {
  using V = vector_of<T>;
  using raw_type = typename V::raw_type;

  static FLAGRACE_INLINE V load(const T* from) {
    raw_type raw;
    __builtin_memcpy(&raw, from, sizeof raw);
    return raw;
  }
  static FLAGRACE_INLINE void store(T* to, V x) { __builtin_memcpy(to, &x.raw, sizeof x.raw); }

  static FLAGRACE_INLINE std::uint32_t bits(backend::condition m) {
    return static_cast<std::uint32_t>(sizeof(T) == 8 ? _mm_movemask_pd(_mm_castps_pd(m.raw))
                                                     : _mm_movemask_ps(m.raw));
  }

  static FLAGRACE_INLINE V select(backend::condition m, V a, V b) {
#ifdef __SSE4_1__
    return raw_type(_mm_blendv_ps(__m128(b.raw), __m128(a.raw), m.raw));
#else
    return mix(m.raw, a, b);
#endif
  }

  static FLAGRACE_INLINE V fma(V a, V b, V c) {
    return FLAGRACE_HAS_FMA ? arithmetic::fma_of_images(a, b, c) : a * b + c;
  }
  static FLAGRACE_INLINE V copysign(V x, V sign) {
    return mix(__m128(sizeof(T) == 8 ? _mm_set1_epi64x(INT64_MIN) : _mm_set1_epi32(INT32_MIN)),
               sign, x);
  }

 private:
  /// The bits of `a` that are set in `chosen`, and the others of `b`.
  static FLAGRACE_INLINE V mix(__m128 chosen, V a, V b) {
    return raw_type(
        _mm_or_ps(_mm_and_ps(chosen, __m128(a.raw)), _mm_andnot_ps(chosen, __m128(b.raw))));
  }
};

}  // namespace flagrace::lanes::backend
