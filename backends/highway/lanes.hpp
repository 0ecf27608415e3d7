#pragma once

// Highway 1.0.3 to 1.4, at the best target that the flags allow, with no dispatch at run time. Only
// its headers are needed. Version 1.0.3 has no target for plain SSE2, and falls back on plain C++.

// Without this, Highway would pass over SSE4 and AVX2 for -march=x86-64-v2 and -v3.
#if !(defined(__AES__) && defined(__PCLMUL__)) && !defined(HWY_DISABLE_PCLMUL_AES)
#define HWY_DISABLE_PCLMUL_AES
#endif

#include <hwy/highway.h>
// It needs the header above to come first.
#include <hwy/contrib/math/math-inl.h>

#include <cstdint>
#include <limits>

#include "../common/moves.hpp"

namespace flagrace::lanes::backend {

namespace hn = hwy::HWY_NAMESPACE;

using float_tag = hn::ScalableTag<float>;
using index_tag = hn::RebindToSigned<float_tag>;
inline constexpr int width = static_cast<int>(hn::MaxLanes(float_tag()));

/// Highway's types have no constructor from a number, and its masks no operators.
struct vector {
  hn::Vec<float_tag> raw;

  vector() = default;
  FLAGRACE_INLINE vector(hn::Vec<float_tag> value) : raw(value) {}
  FLAGRACE_INLINE vector(float value) : raw(hn::Set(float_tag(), value)) {}
};

struct condition {
  hn::Mask<float_tag> raw;

  condition() = default;
  FLAGRACE_INLINE condition(hn::Mask<float_tag> value) : raw(value) {}
  FLAGRACE_INLINE explicit condition(bool value)
      : raw(hn::FirstN(float_tag(), value ? width : 0)) {}
};

FLAGRACE_INLINE condition operator&&(condition a, condition b) { return hn::And(a.raw, b.raw); }
FLAGRACE_INLINE condition operator||(condition a, condition b) { return hn::Or(a.raw, b.raw); }
FLAGRACE_INLINE condition operator!(condition a) { return hn::Not(a.raw); }

FLAGRACE_INLINE vector operator+(vector a, vector b) { return hn::Add(a.raw, b.raw); }
FLAGRACE_INLINE vector operator-(vector a, vector b) { return hn::Sub(a.raw, b.raw); }
FLAGRACE_INLINE vector operator*(vector a, vector b) { return hn::Mul(a.raw, b.raw); }
FLAGRACE_INLINE vector operator/(vector a, vector b) { return hn::Div(a.raw, b.raw); }
FLAGRACE_INLINE vector operator-(vector a) { return hn::Neg(a.raw); }
FLAGRACE_INLINE condition operator<(vector a, vector b) { return hn::Lt(a.raw, b.raw); }
FLAGRACE_INLINE condition operator<=(vector a, vector b) { return hn::Le(a.raw, b.raw); }
FLAGRACE_INLINE condition operator==(vector a, vector b) { return hn::Eq(a.raw, b.raw); }

FLAGRACE_INLINE vector load(const float* from) { return hn::LoadU(float_tag(), from); }
FLAGRACE_INLINE void store(float* to, vector x) { hn::StoreU(x.raw, float_tag(), to); }
FLAGRACE_INLINE vector select(condition m, vector a, vector b) {
  return hn::IfThenElse(m.raw, a.raw, b.raw);
}
FLAGRACE_INLINE std::uint32_t bits(condition m) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(float_tag(), m.raw, bytes);
  return bytes[0] | (width > 8 ? std::uint32_t{bytes[1]} << 8 : 0);
}

/// Highway's plain C++ would round twice.
FLAGRACE_INLINE vector fma(vector a, vector b, vector c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a.raw, b.raw, c.raw);
#else
  float images[3][width];
  store(images[0], a);
  store(images[1], b);
  store(images[2], c);
  detail::moves<width>::fma(images[0], images[1], images[2]);
  return load(images[0]);
#endif
}

FLAGRACE_INLINE vector min(vector a, vector b) { return hn::Min(a.raw, b.raw); }
FLAGRACE_INLINE vector max(vector a, vector b) { return hn::Max(a.raw, b.raw); }
FLAGRACE_INLINE vector abs(vector x) { return hn::Abs(x.raw); }
FLAGRACE_INLINE vector sqrt(vector x) { return hn::Sqrt(x.raw); }

// Highway defines Exp only up to 104, and Log only for finite numbers above zero.

FLAGRACE_INLINE vector exp(vector x) {
  return select(x == x, hn::Exp(float_tag(), min(x, 104.0F).raw), x);
}

FLAGRACE_INLINE vector log(vector x) {
  using limits = std::numeric_limits<float>;
  const vector edge = select(x == 0.0F, -limits::infinity(), limits::quiet_NaN());
  return select(vector(0.0F) < x, select(x <= limits::max(), hn::Log(float_tag(), x.raw), x), edge);
}

#if HWY_MAJOR > 1 || HWY_MINOR >= 1
FLAGRACE_INLINE vector atan2(vector y, vector x) { return hn::Atan2(float_tag(), y.raw, x.raw); }
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
  hn::SinCos(float_tag(), x.raw, sin.raw, cos.raw);
}
#else
FLAGRACE_INLINE vector atan2(vector y, vector x) {
  constexpr float pi = 3.14159265F;
  const vector high = max(max(abs(x), abs(y)), std::numeric_limits<float>::min());
  vector angle = hn::Atan(float_tag(), (min(abs(x), abs(y)) / high).raw);
  angle = select(abs(x) < abs(y), pi / 2 - angle, angle);
  return hn::CopySign(select(x < 0.0F, pi - angle, angle).raw, y.raw);
}
FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
  sin = hn::Sin(float_tag(), x.raw);
  cos = hn::Cos(float_tag(), x.raw);
}
#endif

/// Highway's own gather, compression and reductions.
struct moves : detail::moves<width> {
  static FLAGRACE_INLINE void gather(float* image, const float* base, const std::int32_t* index) {
    store(image, hn::GatherIndex(float_tag(), base, hn::LoadU(index_tag(), index)));
  }

  template <class T>
  static FLAGRACE_INLINE void compress(T* to, const T* image, std::uint32_t bits) {
    pack(to, hn::LoadU(hn::Rebind<T, float_tag>(), image), bits);
  }

  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first,
                                               std::uint32_t bits) {
    pack(to, hn::Add(hn::Iota(index_tag(), 0), hn::Set(index_tag(), first)), bits);
  }

  static FLAGRACE_INLINE float sum(const float* image) {
    return hn::GetLane(hn::SumOfLanes(float_tag(), load(image).raw));
  }

  static FLAGRACE_INLINE float max(const float* image) {
    return hn::GetLane(hn::MaxOfLanes(float_tag(), load(image).raw));
  }

 private:
  template <class T>
  static FLAGRACE_INLINE void pack(T* to, hn::Vec<hn::Rebind<T, float_tag>> values,
                                   std::uint32_t bits) {
    const std::uint8_t bytes[8] = {static_cast<std::uint8_t>(bits),
                                   static_cast<std::uint8_t>(bits >> 8)};
    hn::CompressBitsStore(values, bytes, hn::Rebind<T, float_tag>(), to);
  }
};

}  // namespace flagrace::lanes::backend
