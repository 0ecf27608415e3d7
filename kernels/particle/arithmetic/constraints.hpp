#pragma once

// The production-vertex constraint and the mass constraint.

#include "vertex_fit.hpp"

namespace flagrace::particle {

struct production {
  /// Of the particle's miss distance, with two degrees of freedom.
  floats chi2;
  /// The length flown from the vertex to the particle's position, after the constraint.
  floats length;
  floats length_variance;
};

FLAGRACE_INLINE turn turn_towards(const vec3& vertex, const state& r, floats k) {
  return turn_by(path_towards(vertex - r.x, r.p, k), k);
}

/// A particle where it passes a vertex.
struct passage {
  vec3 p;
  /// From the particle to the vertex, and the covariance of that.
  vec3 miss;
  floats c[6];

  FLAGRACE_INLINE vec3 column(int j) const { return {c[at(0, j)], c[at(1, j)], c[at(2, j)]}; }
};

/// The vertex has the same variance along every axis.
FLAGRACE_INLINE passage passage_of(const state& there, const covariance& w, const vec3& vertex,
                                   float vertex_variance) {
  return {there.p,
          vertex - there.x,
          {w.c[0] + vertex_variance, w.c[1], w.c[2] + vertex_variance, w.c[3], w.c[4],
           w.c[5] + vertex_variance}};
}

/// The miss along two axes normal to the momentum: u = (-py, px, 0), and the part of v that is
/// uncorrelated with u, which is v - lean u. Their lengths cancel.
struct miss_distance {
  vec3 v;
  floats lean;
  floats along_u, along_v;
  floats inverse_uu, inverse_vv;

  FLAGRACE_INLINE floats chi2() const {
    return fma(along_u * along_u, inverse_uu, along_v * (along_v * inverse_vv));
  }
};

FLAGRACE_INLINE miss_distance miss_of(const passage& at_vertex) {
  const vec3& p = at_vertex.p;
  vec3 v = {-p.z * p.x, -p.z * p.y, dot_xy(p, p)};
  vec3 wu = at_vertex.column(1) * p.x - at_vertex.column(0) * p.y;
  vec3 wv = fma(at_vertex.column(2), v.z, fma(at_vertex.column(1), v.y, at_vertex.column(0) * v.x));
  floats uv = dot(v, wu);
  floats inverse_uu = 1.0F / max(cross_xy(p, wu), tiny);
  floats lean = uv * inverse_uu;
  floats along_u = cross_xy(p, at_vertex.miss);
  return {v,          lean,
          along_u,    dot(v, at_vertex.miss) - lean * along_u,
          inverse_uu, 1.0F / max(dot(v, wv) - lean * uv, tiny * tiny)};
}

/// Constrains a particle to come from `vertex`. `t` is the turn towards it.
FLAGRACE_INLINE production from_vertex(const state& r, const covariance& c, const turn& t,
                                       const vec3& vertex, float vertex_variance) {
  covariance w = moved(c, t);
  passage at_vertex = passage_of(moved(r, t), w, vertex, vertex_variance);
  miss_distance miss = miss_of(at_vertex);
  FLAGRACE_UNROLL
  for (int i = 0; i < 6; ++i) w.c[i] = at_vertex.c[i];

  // The length changes by (dx - s dp) along the momentum. `h` is the state's covariance with that.
  const vec3& p = at_vertex.p;
  floats momentum = sqrt(max(dot(p, p), tiny));
  vec3 direction = p * (1.0F / momentum);
  state by_x = w.with_position(direction);
  state by_p = w.with_momentum(direction);
  state h = {fma(by_p.x, -t.s, by_x.x), fma(by_p.p, -t.s, by_x.p)};
  floats hu = cross_xy(p, h.x);
  floats hv = dot(miss.v, h.x) - miss.lean * hu;
  floats gain_u = hu * miss.inverse_uu;
  floats gain_v = hv * miss.inverse_vv;
  return {miss.chi2(),
          fma(gain_u, miss.along_u, gain_v * miss.along_v) -
              fma(t.s, momentum, dot(direction, at_vertex.miss)),
          dot(direction, fma(h.p, -t.s, h.x)) - fma(gain_u, hu, gain_v * hv)};
}

/// Puts a mother exactly on the mass shell, by p -> p / (1 - u) and E -> E / (1 + u), so that it
/// can be the daughter of another fit. Meant for masses within a few per cent of `mass`.
FLAGRACE_INLINE daughter with_mass(const mother& m, float mass) {
  const vec3& p = m.r.p;
  floats p2 = dot(p, p);
  floats m2 = m.mass * m.mass;
  floats excess = (m.mass - mass) * (m.mass + mass);
  // u is the small root of f = excess - 2 b u + a u^2 - mass^2 u^4.
  floats a = m2 + 2.0F * mass * mass;
  floats b = fma(2.0F, p2, m2);
  floats u = excess / (b + sqrt(max(b * b - a * excess, 0.0F)));
  floats quartic = mass * mass * u * u * u;
  floats inverse_slope = 0.5F / (b - a * u + 2.0F * quartic);
  u -= quartic * u * inverse_slope;

  // du = by_mass dM + by_momentum . dp, and the new momentum changes by (dp + p du scale) scale.
  floats scale = 1.0F / (1.0F - u);
  floats by_mass = 2.0F * m.mass * (1.0F - u) * (1.0F - u) * inverse_slope;
  vec3 by_momentum = p * (-8.0F * u * inverse_slope);
  state through_p = m.c.with_momentum(by_momentum);
  state with_u = {fma(m.with_mass.x, by_mass, through_p.x),
                  fma(m.with_mass.p, by_mass, through_p.p)};
  floats u_variance = fma(by_mass, fma(by_mass, m.mass_variance, dot(by_momentum, m.with_mass.p)),
                          dot(by_momentum, with_u.p));

  daughter d = {{m.r.x, p * scale}, m.charge, mass, m.c};
  floats lever[3];
  floats h[6];
  put(lever, d.r.p);
  put(h, with_u.x);
  put(h + 3, fma(d.r.p, 0.5F * u_variance, with_u.p));
  FLAGRACE_UNROLL
  for (int i = 3; i < 6; ++i) {
    FLAGRACE_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (j > i) continue;
      floats sum = fma(lever[i - 3], h[j], m.c.c[at(i, j)]);
      if (j >= 3) sum = fma(h[i], lever[j - 3], sum) * scale;
      d.c.c[at(i, j)] = sum * scale;
    }
  }
  return d;
}

}  // namespace flagrace::particle
