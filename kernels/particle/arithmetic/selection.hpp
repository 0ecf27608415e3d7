#pragma once

// The steps of the reconstruction with their cuts, from cheap to dear. Tracks and composite
// daughters come as arrays of `field::count` values. The caller forms the pairs, packs the
// survivors of each step into full lanes, and drops a cascade that uses one track twice.

#include "constraints.hpp"

namespace flagrace::particle {

// The chi2 of a track to its primary vertex, in three parts. From `cuts.primary_chi2` up, the track
// is a secondary.

FLAGRACE_INLINE floats path_to_primary(const floats* track, const parameters& cuts) {
  state r = state_of(track);
  return path_towards(vec3_at(track + field::vertex) - r.x, r.p,
                      track[field::charge] * cuts.curvature);
}

FLAGRACE_INLINE passage passage_of_primary(const floats* track, floats path,
                                           const parameters& cuts) {
  turn t = turn_by(path, track[field::charge] * cuts.curvature);
  return passage_of(moved(state_of(track), t), moved(covariance_at(track + field::covariance), t),
                    vec3_at(track + field::vertex), cuts.vertex_variance);
}

FLAGRACE_INLINE floats chi2_to_primary(const floats* track, const parameters& cuts) {
  return miss_of(passage_of_primary(track, path_to_primary(track, cuts), cuts)).chi2();
}

/// The lists that one track belongs to. Either may be `no_role`.
struct track_roles {
  role main;
  role charm;
};

FLAGRACE_INLINE track_roles roles_of(role species, float chi2, float pt2, const parameters& cuts) {
  const bool is_secondary = chi2 >= cuts.primary_chi2;
  const bool is_kaon = (species | 1) == kaon_plus;
  const bool is_charm = is_secondary & (species <= kaon_plus) & (chi2 > cuts.charm_chi2) &
                        (pt2 > cuts.charm_min_pt * cuts.charm_min_pt);
  // Products in place of branches, which no predictor could learn.
  const int as_primary = no_role + is_kaon * (species - kaon_minus + primary_kaon_minus - no_role);
  return {static_cast<role>(as_primary + is_secondary * (species - as_primary)),
          static_cast<role>(no_role + is_charm * (species + charm_pion_minus - no_role))};
}

struct near_pair {
  paths s;
  mask passes;
};

/// Step 1, geometry, in parts that follow each other in this order.
struct pair_geometry {
  /// The daughters, without their covariances.
  floats first[field::covariance];
  floats second[field::covariance];
  crossings points;
  paths s;
  tangents there;

  FLAGRACE_INLINE helix_pair helices(float curvature) const {
    return {state_of(first), state_of(second), first[field::charge], second[field::charge],
            curvature};
  }
  FLAGRACE_INLINE void cross(float curvature) { points = crossings_of(helices(curvature)); }
  FLAGRACE_INLINE void go_near(float curvature) { s = paths_to(points.near, helices(curvature)); }
  FLAGRACE_INLINE void try_far(float curvature) { s = better_paths(s, points, helices(curvature)); }
  FLAGRACE_INLINE void move(float curvature) { there = tangents_at(s, helices(curvature)); }
  FLAGRACE_INLINE near_pair cut(const decay& wanted, const parameters& cuts) const {
    approach found = closest_approach(s, there);
    if (!wanted.is_displaced) return {found.s, found.normal2 > 0.0F};
    mask is_close = found.gap * found.gap < cuts.max_gap * cuts.max_gap * found.normal2;
    return {found.s, wanted.is_cascade ? is_close : is_close & found.is_forward};
  }
};

FLAGRACE_INLINE near_pair pair_approach(const floats* first, const floats* second,
                                        const decay& wanted, const parameters& cuts) {
  pair_geometry pair;
  FLAGRACE_UNROLL
  for (int i = 0; i < field::covariance; ++i) {
    pair.first[i] = first[i];
    pair.second[i] = second[i];
  }
  pair.cross(cuts.curvature);
  pair.go_near(cuts.curvature);
  pair.try_far(cuts.curvature);
  pair.move(cuts.curvature);
  return pair.cut(wanted, cuts);
}

/// Step 2, the chi2 of the vertex alone. It only saves time: step 3 makes the same cut.
FLAGRACE_INLINE mask pair_meets(const floats* first, const floats* second, const paths& s,
                                const decay& wanted, const parameters& cuts) {
  turn first_turn = turn_by(s.first, first[field::charge] * cuts.curvature);
  turn second_turn = turn_by(s.second, second[field::charge] * cuts.curvature);
  return gap_between(moved(daughter_of(first), first_turn), moved(daughter_of(second), second_turn))
             .chi2() < wanted.max_chi2;
}

/// The straight line from one vertex to another, compared with its error without a square root.
struct chord {
  vec3 d;
  floats length2;
  /// The variance of the length, times `length2`.
  floats spread;

  FLAGRACE_INLINE mask is_longer_than(float errors) const {
    return length2 * length2 > errors * errors * spread;
  }
  /// Whether a particle at the far end flies onwards, as far as the errors can tell.
  FLAGRACE_INLINE mask points_away(const vec3& p) const {
    return (dot(d, p) > 0.0F) | !is_longer_than(3.0F);
  }
};

struct fitted_pair {
  mother fit;
  /// With the primary vertex as the production vertex.
  production origin;
  floats chi2_topo;
  mask passes;
  /// Whether it also qualifies as the daughter of a cascade, if its decay feeds one.
  mask feeds;
};

/// Step 3, the whole fit and every remaining cut. Each cut is false for a NaN.
FLAGRACE_INLINE fitted_pair pair_fit(const floats* first, const floats* second, const paths& s,
                                     const decay& wanted, const parameters& cuts) {
  turn first_turn = turn_by(s.first, first[field::charge] * cuts.curvature);
  turn second_turn = turn_by(s.second, second[field::charge] * cuts.curvature);
  fitted_pair out;
  fit_vertex(moved(daughter_of(first), first_turn), moved(daughter_of(second), second_turn),
             cuts.curvature, out.fit);
  const mother& m = out.fit;
  vec3 vertex = vec3_at(second + field::vertex);
  out.origin = from_vertex(m.r, m.c, turn_towards(vertex, m.r, m.charge * cuts.curvature), vertex,
                           cuts.vertex_variance);
  out.chi2_topo = (m.chi2 + out.origin.chi2) * (1.0F / 3);

  vec3 d = m.r.x - vertex;
  floats length2 = dot(d, d);
  chord flight = {d, length2, fma(cuts.vertex_variance, length2, dot(d, m.c.block_times(0, 0, d)))};
  out.passes = (m.chi2 < wanted.max_chi2) & (length2 < cuts.max_length * cuts.max_length) &
               (out.chi2_topo < wanted.max_chi2_topo);
  if (wanted.is_displaced) {
    out.passes &= flight.is_longer_than(wanted.min_significance) & flight.points_away(m.r.p);
  }
  if (wanted.is_cascade) {
    daughter inner = daughter_of(first);
    vec3 e = inner.r.x - m.r.x;
    chord onward = {e, dot(e, e), dot(e, m.c.block_times(0, 0, e) + inner.c.block_times(0, 0, e))};
    out.passes &= onward.points_away(inner.r.p);
  }
  out.feeds = out.passes & flight.is_longer_than(cuts.lambda_min_significance) &
              (abs(m.mass - cuts.lambda_mass) < cuts.lambda_window) &
              (out.chi2_topo >= cuts.lambda_min_chi2_topo);
  return out;
}

/// Writes the `result::count` values of a candidate.
FLAGRACE_INLINE void put_result(floats* values, const fitted_pair& pair) {
  const mother& m = pair.fit;
  put(values + result::state, m.r.x);
  put(values + result::state + 3, m.r.p);
  values[result::mass] = m.mass;
  FLAGRACE_UNROLL
  for (int i = 0; i < 21; ++i) values[result::covariance + i] = m.c.c[i];
  put(values + result::covariance + at(6, 0), m.with_mass.x);
  put(values + result::covariance + at(6, 3), m.with_mass.p);
  values[result::covariance + at(6, 6)] = m.mass_variance;
  values[result::mass_error] = sqrt(max(m.mass_variance, 0.0F));
  values[result::chi2] = m.chi2;
  values[result::chi2_topo] = pair.chi2_topo;
  values[result::decay_length] = pair.origin.length;
  values[result::decay_length_error] = sqrt(max(pair.origin.length_variance, 0.0F));
}

/// Writes the `field::count` values of a Lambda, mass-constrained, as the daughter of a cascade.
FLAGRACE_INLINE void put_daughter(floats* fields, const mother& fit, const vec3& primary_vertex,
                                  const parameters& cuts) {
  daughter d = with_mass(fit, cuts.lambda_mass);
  put(fields + field::position, d.r.x);
  put(fields + field::momentum, d.r.p);
  fields[field::charge] = d.charge;
  fields[field::mass] = d.mass;
  FLAGRACE_UNROLL
  for (int i = 0; i < 21; ++i) fields[field::covariance + i] = d.c.c[i];
  put(fields + field::vertex, primary_vertex);
}

}  // namespace flagrace::particle
