#pragma once

// Vc 1.4: 4 lanes with SSE and 8 with AVX or anything later. Link libVc.a. Its sincos and atan2
// come prebuilt from there, so the flags under test do not reach them.

#include <Vc/vector.h>

#include <cstdint>

#include "../common/moves.hpp"

namespace flagrace::lanes::backend {

/// Vc's own vector zeroes itself when it is declared. An array of them becomes a call to memset,
/// after which the compiler keeps it in memory. So values are held as the bare register.
struct vector {
  Vc::float_v::VectorType raw;

  vector() = default;
  FLAGRACE_INLINE vector(Vc::float_v value) : raw(value.data()) {}
  FLAGRACE_INLINE explicit vector(float value) : vector(Vc::float_v(value)) {}
  FLAGRACE_INLINE Vc::float_v vc() const { return raw; }
};

using condition = Vc::float_m;
inline constexpr int width = static_cast<int>(Vc::float_v::Size);
using moves = detail::moves<width>;

FLAGRACE_INLINE vector operator+(vector a, vector b) { return a.vc() + b.vc(); }
FLAGRACE_INLINE vector operator-(vector a, vector b) { return a.vc() - b.vc(); }
FLAGRACE_INLINE vector operator*(vector a, vector b) { return a.vc() * b.vc(); }
FLAGRACE_INLINE vector operator/(vector a, vector b) { return a.vc() / b.vc(); }
/// Vc negates with a constant from libVc.a, which the compiler cannot fold into an fma.
FLAGRACE_INLINE vector operator-(vector a) { return Vc::float_v(-a.raw); }
FLAGRACE_INLINE condition operator<(vector a, vector b) { return a.vc() < b.vc(); }
FLAGRACE_INLINE condition operator<=(vector a, vector b) { return a.vc() <= b.vc(); }
FLAGRACE_INLINE condition operator==(vector a, vector b) { return a.vc() == b.vc(); }

FLAGRACE_INLINE vector load(const float* from) { return Vc::float_v(from, Vc::Unaligned); }
FLAGRACE_INLINE void store(float* to, vector x) { x.vc().store(to, Vc::Unaligned); }
FLAGRACE_INLINE std::uint32_t bits(condition m) { return static_cast<std::uint32_t>(m.toInt()); }
FLAGRACE_INLINE vector select(condition m, vector a, vector b) {
  Vc::float_v result = b.vc();
  result(m) = a.vc();
  return result;
}

FLAGRACE_INLINE vector fma(vector a, vector b, vector c) { return Vc::fma(a.vc(), b.vc(), c.vc()); }
FLAGRACE_INLINE vector min(vector a, vector b) { return Vc::min(a.vc(), b.vc()); }
FLAGRACE_INLINE vector max(vector a, vector b) { return Vc::max(a.vc(), b.vc()); }
FLAGRACE_INLINE vector abs(vector x) { return Vc::abs(x.vc()); }
FLAGRACE_INLINE vector sqrt(vector x) { return Vc::sqrt(x.vc()); }

FLAGRACE_INLINE vector exp(vector x) { return Vc::exp(x.vc()); }
FLAGRACE_INLINE vector log(vector x) { return Vc::log(x.vc()); }
FLAGRACE_INLINE vector atan2(vector y, vector x) { return Vc::atan2(y.vc(), x.vc()); }
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
  Vc::float_v s;
  Vc::float_v c;
  Vc::sincos(x.vc(), &s, &c);
  sin = s;
  cos = c;
}

}  // namespace flagrace::lanes::backend
