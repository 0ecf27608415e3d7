#pragma once

// A cheap test that drops most pairs of a negative and a positive track before their geometry is
// worked out. It only saves time: it drops a pair only where bounds show that `pair_approach` or
// `pair_meets` would, and keeps every doubtful one, a NaN too. It has no branch.

#include "vertex_fit.hpp"

namespace flagrace::particle {

/// The floats that the sieve needs of a track: its state, then bounds on the error of its position
/// and of its momentum along any direction.
namespace outline {
inline constexpr int position_error = 6;
inline constexpr int momentum_error = 7;
inline constexpr int count = 8;
}  // namespace outline

/// The largest turn, in radians, over which `momentum_error` holds.
inline constexpr float outlined_turn = 0.5F;

/// Writes the outline of a track of `field::count` values.
FLAGRACE_INLINE void put_outline(floats* values, const floats* track) {
  FLAGRACE_UNROLL
  for (int i = 0; i < outline::position_error; ++i) values[i] = track[i];
  covariance c = covariance_at(track + field::covariance);
  // No eigenvalue exceeds the Frobenius norm, nor the trace.
  vec3 x = c.part(0, 0);
  vec3 y = c.part(0, 1);
  vec3 z = c.part(0, 2);
  values[outline::position_error] = sqrt(sqrt(dot(x, x) + dot(y, y) + dot(z, z)));
  // An error in the size of the momentum moves a track sideways only by half of its turn.
  vec3 p = state_of(track).p;
  floats along = dot(p, c.block_times(3, 3, p)) / dot(p, p);
  floats across = c.c[at(3, 3)] + c.c[at(4, 4)] + c.c[at(5, 5)] - along;
  values[outline::momentum_error] = fma(outlined_turn / 2, sqrt(along), sqrt(abs(across)));
}

/// The parts follow each other in this order. `k` is the curvature.
class pair_sieve {
 public:
  floats negative[outline::count];
  floats positive[outline::count];

  /// Finds the near crossing of the circles, as `crossings_of` does.
  FLAGRACE_INLINE void cross(float k) {
    state a = state_of(negative);
    state b = state_of(positive);
    w_ = b.x - a.x;
    // The centres times k, relative to the negative track. The crossings are at across g + t line.
    vec3 centre = {-a.p.y, a.p.x, 0.0F};
    vec3 other = {fma(k, w_.x, b.p.y), k * w_.y - b.p.x, 0.0F};
    vec3 g = centre - other;
    floats g2 = dot_xy(g, g);
    floats offset = -0.5F * fma(w_.x, other.x + b.p.y, w_.y * (other.y - b.p.x));
    floats across = offset / g2;
    floats along_g = dot_xy(centre, g);
    floats half = cross_xy(g, centre);
    depth_a_ = k * offset - along_g;
    depth_b_ = depth_a_ + g2;
    floats constant = depth_a_ - along_g;
    discriminant_ = half * half - k * offset * constant;
    spread_ = sqrt(max(discriminant_, 0.0F));
    side_ = select(half < 0.0F, -2.0F, 2.0F);
    floats t = across * constant / fma(0.5F * side_, spread_, half);
    x_ = across * g.x - t * g.y;
    y_ = fma(across, g.y, t * g.x);
  }

  /// Follows both tracks to it.
  FLAGRACE_INLINE void go_near(float k) {
    vec3 pa = vec3_at(negative + field::momentum);
    vec3 pb = vec3_at(positive + field::momentum);
    vec3 there_a, there_b;
    s_ = {short_path({x_, y_, 0.0F}, pa, -k, there_a),
          short_path({x_ - w_.x, y_ - w_.y, 0.0F}, pb, k, there_b)};
    z_gap_ = abs(fma(s_.second, pb.z, w_.z) - s_.first * pa.z);
    vec3 normal = particle::cross(there_a, there_b);
    normal2_ = dot(normal, normal);
    normal_z_ = abs(normal.z);
  }

  /// A pair is sure if its circles cross, a short turn away, and `better_paths` takes that
  /// crossing.
  FLAGRACE_INLINE void try_far(float k) {
    floats near_a = -k * s_.first;
    floats near_b = k * s_.second;
    floats climb_a = negative[field::momentum + 2] * (-1.0F / k);
    floats climb_b = positive[field::momentum + 2] * (1.0F / k);
    floats far_a = far_angle(near_a, depth_a_);
    floats far_b = far_angle(near_b, depth_b_);
    floats far_gap = abs(fma(far_b, climb_b, w_.z) - far_a * climb_a);
    constexpr float doubt = 3 * rough_angle_error;
    is_sure_ = (discriminant_ > 0.0F) & (max(abs(near_a), abs(near_b)) < outlined_turn) &
               (max(abs(far_a), abs(far_b)) < pi - doubt) &
               (far_gap > fma(doubt, abs(climb_a) + abs(climb_b), z_gap_));
  }

  FLAGRACE_INLINE mask is_sure() const { return is_sure_; }

  /// Says nothing of a pair that is not sure.
  FLAGRACE_INLINE mask misses(const decay& wanted, const parameters& cuts) const {
    vec3 pa = vec3_at(negative + field::momentum);
    vec3 pb = vec3_at(positive + field::momentum);
    floats size_a = sqrt(dot(pa, pa));
    floats size_b = sqrt(dot(pb, pb));
    floats inverse_normal = 1.0F / sqrt(normal2_);
    floats reach = z_gap_ * inverse_normal;
    floats gap = reach * normal_z_;
    // From the crossing to their closest approach the tracks slide by at most these paths. That
    // tilts their common normal by at most `tilt`, and takes at most 1.5 tilt z_gap off the gap.
    floats slide_a = reach * size_b;
    floats slide_b = reach * size_a;
    const float k = __builtin_fabsf(cuts.curvature);
    floats tilt = k * (slide_a + slide_b) * size_a * size_b * inverse_normal;
    floats least_gap = max(gap - fma(1.5F * tilt, z_gap_, rounding_cm), 0.0F);
    floats path_a = abs(s_.first) + slide_a;
    floats path_b = abs(s_.second) + slide_b;
    floats error_a =
        fma(path_a, negative[outline::momentum_error], negative[outline::position_error]);
    floats error_b =
        fma(path_b, positive[outline::momentum_error], positive[outline::position_error]);
    mask is_far_apart = gap > cuts.max_gap * 1.01F + rounding_cm;
    mask fits_badly =
        (k * max(path_a, path_b) < outlined_turn) &
        (least_gap * least_gap > wanted.max_chi2 * fma(error_a, error_a, error_b * error_b));
    return is_far_apart | fits_badly;
  }

 private:
  /// Far more than float32 loses on a gap.
  static constexpr float rounding_cm = 2e-3F;

  /// The path to a point of the track's circle, from the tangent of half the turn, and the momentum
  /// there.
  static FLAGRACE_INLINE floats short_path(const vec3& offset, const vec3& p, float k,
                                           vec3& there) {
    there = {fma(k, offset.y, p.x), p.y - k * offset.x, p.z};
    floats straight = dot_xy(offset, p) / dot_xy(p, p + there);
    floats t2 = (k * straight) * (k * straight);
    // Past its range the series is held, so that a long turn never looks short.
    t2 = min(t2, 0.1F);
    return straight * fma(t2, fma(t2, fma(t2, -2.0F / 7, 2.0F / 5), -2.0F / 3), 2.0F);
  }

  /// The crossings mirror each other in the line of centres. Seen from a centre, each lies `depth`
  /// along that line and `spread_` beside it.
  FLAGRACE_INLINE floats far_angle(floats near, floats depth) const {
    floats acute = rough_acute_angle(spread_, abs(depth));
    floats angle = near - select(depth < 0.0F, -side_, side_) * acute;
    return angle - 2 * pi * round(angle * (0.5F / pi));
  }

  vec3 w_;
  /// The near crossing, relative to the negative track.
  floats x_, y_;
  floats discriminant_, spread_, depth_a_, depth_b_;
  /// 2 or -2, for the side of the line of centres that the far crossing is on.
  floats side_;
  paths s_;
  floats z_gap_, normal2_, normal_z_;
  mask is_sure_;
};

}  // namespace flagrace::particle
