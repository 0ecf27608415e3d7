#pragma once

// Where two particles come closest. Needs no covariance.

#include "helix.hpp"

namespace flagrace::particle {

/// The paths of two particles to their closest approach.
struct paths {
  floats first, second;
};

/// Two straight lines. `first . w` and `second . w` are the paths along them to their closest
/// points, where w leads from a point of the first line to a point of the second.
struct line_pair {
  vec3 normal;
  floats normal2;
  vec3 first, second;
};

FLAGRACE_INLINE line_pair lines_along(const vec3& p1, const vec3& p2) {
  // Cross products keep their precision for narrow pairs, where p1^2 p2^2 - (p1 . p2)^2 cancels.
  vec3 normal = cross(p1, p2);
  floats normal2 = dot(normal, normal);
  vec3 dual = normal * (1.0F / max(normal2, tiny));
  return {normal, normal2, cross(p2, dual), cross(p1, dual)};
}

/// Where two circles in the bending plane cross, relative to the first particle. Circles that do
/// not cross give their closest points.
struct crossings {
  vec3 near, far;
  mask are_real;
};

/// The first particle may be neutral; the second has unit charge.
struct helix_pair {
  state a, b;
  floats charge_a, charge_b;
  float curvature;
};

FLAGRACE_INLINE crossings crossings_of(const helix_pair& both) {
  const auto& [a, b, charge_a, charge_b, curvature] = both;
  floats kb = charge_b * curvature;
  // Radii reach 1e4 cm, so the circles are taken relative to the first particle and multiplied
  // by k. The second is then kb r^2 - 2 m . r + c = 0.
  vec3 w = b.x - a.x;
  vec3 m = {fma(kb, w.x, b.p.y), kb * w.y - b.p.x, 0.0F};
  floats c = fma(kb, dot_xy(w, w), 2.0F * cross_xy(w, b.p));
  // Both crossings lie on the line g . r = charge_a c / 2, which is a neutral particle's own.
  vec3 g = {charge_a * m.x - charge_b * a.p.y, fma(charge_a, m.y, charge_b * a.p.x), 0.0F};
  floats g2 = max(dot_xy(g, g), tiny);
  floats inverse_g2 = 1.0F / g2;
  vec3 foot = g * (0.5F * charge_a * c * inverse_g2);
  vec3 line = {-g.y, g.x, 0.0F};

  // With r = foot + t line: kb g2 t^2 - 2 half t + constant = 0.
  floats half = dot_xy(line, m);
  floats constant = fma(kb, dot_xy(foot, foot), fma(-2.0F, dot_xy(foot, m), c));
  floats discriminant = half * half - kb * g2 * constant;
  floats spread = sqrt(max(discriminant, 0.0F));
  floats sum = half + select(half < 0.0F, -spread, spread);
  floats t_far = sum * inverse_g2 * charge_b * (1.0F / curvature);
  mask do_cross = discriminant > 0.0F;
  floats t_near = select(do_cross, constant / select(do_cross, sum, 1.0F), t_far);

  return {fma(line, t_near, foot), fma(line, t_far, foot), do_cross};
}

/// The paths to a point that is given relative to the first particle.
FLAGRACE_INLINE paths paths_to(const vec3& point, const helix_pair& both) {
  const auto& [a, b, charge_a, charge_b, curvature] = both;
  return {path_towards(point, a.p, charge_a * curvature),
          path_towards(point - (b.x - a.x), b.p, charge_b * curvature)};
}

/// The paths to the crossing that has the smaller gap in z, given those to the near one.
FLAGRACE_INLINE paths better_paths(paths near, const crossings& points, const helix_pair& both) {
  const auto& [a, b, charge_a, charge_b, curvature] = both;
  floats ka = charge_a * curvature;
  floats kb = charge_b * curvature;
  vec3 w = b.x - a.x;
  vec3 far_point = points.far;
  floats near_gap = abs(fma(near.second, b.p.z, w.z) - near.first * a.p.z);

  // The far crossing is a large part of a turn away, and seldom wins. Rough angles nearly always
  // show that, and save the two dearest calls.
  floats climb_a = a.p.z * charge_a * (1.0F / curvature);
  floats climb_b = b.p.z * charge_b * (1.0F / curvature);
  floats rough_gap = abs(fma(rough_angle_towards(far_point - w, b.p, kb), climb_b, w.z) -
                         rough_angle_towards(far_point, a.p, ka) * climb_a);
  mask far_loses = (charge_a != 0.0F) &
                   (rough_gap > fma(rough_angle_error, abs(climb_a) + abs(climb_b), near_gap));
  if (all(far_loses | !points.are_real)) return near;

  paths far = paths_to(far_point, both);
  mask takes_far = abs(fma(far.second, b.p.z, w.z) - far.first * a.p.z) < near_gap;
  return {select(takes_far, far.first, near.first), select(takes_far, far.second, near.second)};
}

struct approach {
  paths s;
  /// The distance between the two tangents at the crossing is gap / sqrt(normal2). Parallel
  /// tangents have no normal, and no vertex.
  floats gap;
  floats normal2;
  /// False for a pair that flies apart back to back.
  mask is_forward;
};

/// Two particles at their crossing.
struct tangents {
  /// From the first to the second.
  vec3 w;
  vec3 first, second;
};

FLAGRACE_INLINE tangents tangents_at(const paths& s, const helix_pair& both) {
  const auto& [a, b, charge_a, charge_b, curvature] = both;
  state a1 = moved(a, turn_by(s.first, charge_a * curvature));
  state b1 = moved(b, turn_by(s.second, charge_b * curvature));
  return {b1.x - a1.x, a1.p, b1.p};
}

/// One straight-line step from the crossing.
FLAGRACE_INLINE approach closest_approach(const paths& s, const tangents& t) {
  line_pair lines = lines_along(t.first, t.second);
  return {{s.first + dot(lines.first, t.w), s.second + dot(lines.second, t.w)},
          dot(t.w, lines.normal),
          lines.normal2,
          dot(t.first, t.second) + min(dot(t.first, t.first), dot(t.second, t.second)) > 0.0F};
}

}  // namespace flagrace::particle
