#pragma once

#include <immintrin.h>

#include <cstdint>

#include "../common/moves.hpp"

namespace flagrace::lanes::backend {

inline constexpr int width = 4;
using moves = detail::moves<width>;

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

struct vector {
  __m128 raw;

  vector() = default;
  FLAGRACE_INLINE vector(__m128 value) : raw(value) {}
  FLAGRACE_INLINE vector(float value) : raw(_mm_set1_ps(value)) {}
};

FLAGRACE_INLINE vector operator+(vector a, vector b) { return _mm_add_ps(a.raw, b.raw); }
FLAGRACE_INLINE vector operator-(vector a, vector b) { return _mm_sub_ps(a.raw, b.raw); }
FLAGRACE_INLINE vector operator*(vector a, vector b) { return _mm_mul_ps(a.raw, b.raw); }
FLAGRACE_INLINE vector operator/(vector a, vector b) { return _mm_div_ps(a.raw, b.raw); }
FLAGRACE_INLINE vector operator-(vector a) { return __m128(-a.raw); }
FLAGRACE_INLINE condition operator<(vector a, vector b) { return _mm_cmplt_ps(a.raw, b.raw); }
FLAGRACE_INLINE condition operator<=(vector a, vector b) { return _mm_cmple_ps(a.raw, b.raw); }
FLAGRACE_INLINE condition operator==(vector a, vector b) { return _mm_cmpeq_ps(a.raw, b.raw); }

FLAGRACE_INLINE vector load(const float* from) { return _mm_loadu_ps(from); }
FLAGRACE_INLINE void store(float* to, vector x) { _mm_storeu_ps(to, x.raw); }
FLAGRACE_INLINE std::uint32_t bits(condition m) {
  return static_cast<std::uint32_t>(_mm_movemask_ps(m.raw));
}

FLAGRACE_INLINE vector select(condition m, vector a, vector b) {
#ifdef __SSE4_1__
  return _mm_blendv_ps(b.raw, a.raw, m.raw);
#else
  return _mm_or_ps(_mm_and_ps(m.raw, a.raw), _mm_andnot_ps(m.raw, b.raw));
#endif
}

FLAGRACE_INLINE vector fma(vector a, vector b, vector c) {
#ifdef __FMA__
  return _mm_fmadd_ps(a.raw, b.raw, c.raw);
#else
  return a * b + c;
#endif
}

FLAGRACE_INLINE vector min(vector a, vector b) { return _mm_min_ps(a.raw, b.raw); }
FLAGRACE_INLINE vector max(vector a, vector b) { return _mm_max_ps(a.raw, b.raw); }
FLAGRACE_INLINE vector sqrt(vector x) { return _mm_sqrt_ps(x.raw); }
FLAGRACE_INLINE vector abs(vector x) {
  return _mm_and_ps(x.raw, _mm_castsi128_ps(_mm_set1_epi32(0x7FFFFFFF)));
}

}  // namespace flagrace::lanes::backend
