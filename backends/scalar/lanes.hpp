#pragma once

// One lane, with the C library's mathematics. Also valid as CUDA device code.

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
FLAGRACE_INLINE vector min(vector a, vector b) { return a < b ? a : b; }
FLAGRACE_INLINE vector max(vector a, vector b) { return a > b ? a : b; }
FLAGRACE_INLINE vector abs(vector x) { return ::fabsf(x); }
FLAGRACE_INLINE vector sqrt(vector x) { return ::sqrtf(x); }

FLAGRACE_INLINE vector exp(vector x) { return ::expf(x); }
FLAGRACE_INLINE vector log(vector x) { return ::logf(x); }
FLAGRACE_INLINE vector atan2(vector y, vector x) { return ::atan2f(y, x); }
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) { ::sincosf(x, &sin, &cos); }

}  // namespace flagrace::lanes::backend
