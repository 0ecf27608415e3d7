#pragma once

// std::experimental::simd from libstdc++ 11 or later, at its native width.

#include <cstdint>
#include <experimental/simd>

#include "../common/moves.hpp"

namespace flagrace::lanes::backend {

namespace stdx = std::experimental;

using vector = stdx::native_simd<float>;
using condition = vector::mask_type;
inline constexpr int width = static_cast<int>(vector::size());
using moves = detail::moves<width>;

FLAGRACE_INLINE vector load(const float* from) { return {from, stdx::element_aligned}; }
FLAGRACE_INLINE void store(float* to, vector x) { x.copy_to(to, stdx::element_aligned); }
FLAGRACE_INLINE vector select(condition m, vector a, vector b) {
  stdx::where(m, b) = a;
  return b;
}

/// The library has no public way from a mask to its bits.
FLAGRACE_INLINE std::uint32_t bits(condition m) {
  float image[width];
  store(image, select(m, -1.0F, 0.0F));
  return moves::sign_bits(image);
}

/// The library's own fma goes lane by lane.
FLAGRACE_INLINE vector fma(vector a, vector b, vector c) {
  float images[3][width];
  store(images[0], a);
  store(images[1], b);
  store(images[2], c);
  moves::fma(images[0], images[1], images[2]);
  return load(images[0]);
}

FLAGRACE_INLINE vector min(vector a, vector b) { return select(a < b, a, b); }
FLAGRACE_INLINE vector max(vector a, vector b) { return select(a > b, a, b); }
FLAGRACE_INLINE vector abs(vector x) { return stdx::abs(x); }
FLAGRACE_INLINE vector sqrt(vector x) { return stdx::sqrt(x); }

FLAGRACE_INLINE vector exp(vector x) { return stdx::exp(x); }
FLAGRACE_INLINE vector log(vector x) { return stdx::log(x); }
FLAGRACE_INLINE vector atan2(vector y, vector x) { return stdx::atan2(y, x); }
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
  sin = stdx::sin(x);
  cos = stdx::cos(x);
}

}  // namespace flagrace::lanes::backend
