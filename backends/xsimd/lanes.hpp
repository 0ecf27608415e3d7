#pragma once

// xsimd 8.1 to 14, at the widest instruction set that the flags allow.

#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "../common/moves.hpp"

namespace flagrace::lanes::backend {

using vector = xsimd::batch<float>;
using condition = xsimd::batch_bool<float>;
inline constexpr int width = static_cast<int>(vector::size);
using moves = detail::moves<width>;

FLAGRACE_INLINE vector load(const float* from) { return vector::load_unaligned(from); }
FLAGRACE_INLINE void store(float* to, vector x) { x.store_unaligned(to); }
FLAGRACE_INLINE vector select(condition m, vector a, vector b) { return xsimd::select(m, a, b); }

FLAGRACE_INLINE std::uint32_t bits(condition m) {
#if XSIMD_VERSION_MAJOR >= 9
  return static_cast<std::uint32_t>(m.mask());
#elif XSIMD_WITH_AVX512F
  return m.data;
#elif XSIMD_WITH_AVX
  return static_cast<std::uint32_t>(_mm256_movemask_ps(m));
#elif XSIMD_WITH_SSE2
  return static_cast<std::uint32_t>(_mm_movemask_ps(m));
#else
  float image[width];
  store(image, select(m, vector(-1.0F), vector(0.0F)));
  return moves::sign_bits(image);
#endif
}

FLAGRACE_INLINE vector fma(vector a, vector b, vector c) { return xsimd::fma(a, b, c); }
FLAGRACE_INLINE vector min(vector a, vector b) { return xsimd::min(a, b); }
FLAGRACE_INLINE vector max(vector a, vector b) { return xsimd::max(a, b); }
FLAGRACE_INLINE vector abs(vector x) { return xsimd::abs(x); }
FLAGRACE_INLINE vector sqrt(vector x) { return xsimd::sqrt(x); }

FLAGRACE_INLINE vector exp(vector x) { return xsimd::exp(x); }
FLAGRACE_INLINE vector log(vector x) { return xsimd::log(x); }
FLAGRACE_INLINE vector atan2(vector y, vector x) { return xsimd::atan2(y, x); }
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
  const auto both = xsimd::sincos(x);
  sin = both.first;
  cos = both.second;
}

}  // namespace flagrace::lanes::backend
