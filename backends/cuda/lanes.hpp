#pragma once

// One lane to a GPU thread, with CUDA's mathematics, which --use_fast_math turns into intrinsics.

#include <cmath>
#include <cstdint>

#include "../common/moves.hpp"

namespace flagrace::lanes::backend {

using vector = float;
using condition = bool;
inline constexpr int width = 1;
using moves = detail::moves<width>;

FLAGRACE_INLINE vector load(const float* from) { return *from; }
FLAGRACE_INLINE void store(float* to, vector x) { *to = x; }
FLAGRACE_INLINE std::uint32_t bits(condition m) { return m ? 1 : 0; }
FLAGRACE_INLINE vector select(condition m, vector a, vector b) { return m ? a : b; }

FLAGRACE_INLINE vector fma(vector a, vector b, vector c) { return ::fmaf(a, b, c); }
// One instruction each on a GPU, where a comparison and a choice are two.
FLAGRACE_INLINE vector min(vector a, vector b) { return ::fminf(a, b); }
FLAGRACE_INLINE vector max(vector a, vector b) { return ::fmaxf(a, b); }
FLAGRACE_INLINE vector abs(vector x) { return ::fabsf(x); }
FLAGRACE_INLINE vector sqrt(vector x) { return ::sqrtf(x); }

FLAGRACE_INLINE vector exp(vector x) { return ::expf(x); }
FLAGRACE_INLINE vector log(vector x) { return ::logf(x); }
FLAGRACE_INLINE vector atan2(vector y, vector x) { return ::atan2f(y, x); }
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) { ::sincosf(x, &sin, &cos); }

}  // namespace flagrace::lanes::backend
