#pragma once

// Motion in a uniform field along z. `k` is charge times curvature, and a path `s` is a length
// divided by the momentum, so that a particle turns by the angle k s.
//
// Small angles take a series in which k has cancelled. That keeps float32's precision, and lets a
// neutral particle use the same code. Large angles go to the backend's own trigonometry.

#include "algebra.hpp"

namespace flagrace::particle {

/// The linear map that carries a state along a fixed path.
struct turn {
  floats s;
  floats sin, cos;
  /// sin / k and (1 - cos) / k.
  floats along, across;
};

FLAGRACE_INLINE turn turn_by(floats s, floats k) {
  floats angle = k * s;
  floats a2 = angle * angle;
  floats along = s * fma(a2, fma(a2, fma(a2, -1.0F / 5040, 1.0F / 120), -1.0F / 6), 1.0F);
  floats across =
      s * angle * fma(a2, fma(a2, fma(a2, -1.0F / 40320, 1.0F / 720), -1.0F / 24), 0.5F);
  mask is_large = a2 > 0.25F;
  if (any(is_large)) [[unlikely]] {
    lanes::sine_cosine exact = sincos(select(is_large, angle, 0.0F));
    floats radius = 1.0F / select(is_large, k, 1.0F);
    along = select(is_large, exact.sin * radius, along);
    across = select(is_large, (1.0F - exact.cos) * radius, across);
  }
  return {s, k * along, 1.0F - k * across, along, across};
}

FLAGRACE_INLINE state moved(const state& r, const turn& t) {
  return {{fma(t.across, r.p.y, fma(t.along, r.p.x, r.x.x)),
           fma(t.along, r.p.y, r.x.y) - t.across * r.p.x, fma(t.s, r.p.z, r.x.z)},
          {fma(t.cos, r.p.x, t.sin * r.p.y), t.cos * r.p.y - t.sin * r.p.x, r.p.z}};
}

/// F C F^T, as the map applied to the columns and then to the rows. Being inlined, it costs only
/// the elements that the caller reads.
FLAGRACE_INLINE covariance moved(const covariance& c, const turn& t) {
  floats half[6][6];
  FLAGRACE_UNROLL
  for (int j = 0; j < 6; ++j) {
    state column = moved(state{c.part(0, j), c.part(3, j)}, t);
    put(half[j], column.x);
    put(half[j] + 3, column.p);
  }
  covariance result;
  FLAGRACE_UNROLL
  for (int i = 0; i < 6; ++i) {
    state row =
        moved(state{{half[0][i], half[1][i], half[2][i]}, {half[3][i], half[4][i], half[5][i]}}, t);
    floats whole[6] = {row.x.x, row.x.y, row.x.z, row.p.x, row.p.y, row.p.z};
    FLAGRACE_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (j >= i) result.c[at(i, j)] = whole[j];
    }
  }
  return result;
}

/// The path, within half a turn, to where a particle of momentum `p` comes closest in the bending
/// plane to the point `offset` away from it.
FLAGRACE_INLINE floats path_towards(const vec3& offset, const vec3& p, floats k) {
  floats ahead = dot_xy(offset, p);
  floats x = fma(k, cross_xy(p, offset), max(dot_xy(p, p), tiny));
  floats y = k * ahead;
  mask is_small = abs(y) < 0.25F * x;
  floats straight = ahead / max(x, tiny);
  floats tangent = k * straight;
  floats t2 = tangent * tangent;
  floats tail = fma(t2, fma(t2, fma(t2, -1.0F / 11, 1.0F / 9), -1.0F / 7), 1.0F / 5);
  floats series = straight * fma(t2, fma(t2, tail, -1.0F / 3), 1.0F);
  if (all(is_small)) [[likely]]
    return series;
  return select(is_small, series, atan2(y, x) / select(is_small, 1.0F, k));
}

inline constexpr float pi = 3.14159265F;
inline constexpr float rough_angle_error = 1e-3F;

/// atan2 of two numbers that are not negative, to within `rough_angle_error`.
FLAGRACE_INLINE floats rough_acute_angle(floats y, floats x) {
  floats t = (y - x) / (y + x);
  return fma(t, fma(t * t, fma(t * t, 0.079331F, -0.288679F), 0.995354F), pi / 4);
}

/// The turning angle of `path_towards` for a charged particle, to within `rough_angle_error`.
FLAGRACE_INLINE floats rough_angle_towards(const vec3& offset, const vec3& p, floats k) {
  floats x = fma(k, cross_xy(p, offset), dot_xy(p, p));
  floats y = k * dot_xy(offset, p);
  floats acute = rough_acute_angle(abs(y), abs(x));
  floats size = select(x < 0.0F, pi - acute, acute);
  return select(y < 0.0F, -size, size);
}

}  // namespace flagrace::particle
