// A Kalman track fit, in double and in float. Race it with: flagrace run examples/kernel/kalman.hpp

#include <flagrace/kernel.hpp>

using namespace flagrace::lanes;

/// Fits position, slope and curvature to a hit in each of eight planes, 10 cm apart, in a field.
template <class Real>
struct kalman {
  static constexpr int inputs = 8, outputs = 4;
  static constexpr double gap = 0.1, hit_sigma = 20e-6, scattering_sigma = 1e-4;

  static void input(flagrace::input_rows& rows) {
    for (int track = 0; track < 4000; ++track) {
      double y = rows.normal(0, 0.01), slope = rows.normal(0, 0.2), hits[inputs];
      const double curvature = rows.normal(0, 0.3);
      for (double& hit : hits) {
        y += gap * slope + gap * gap / 2 * curvature;
        slope += gap * curvature + rows.normal(0, scattering_sigma);
        hit = y + rows.normal(0, hit_sigma);
      }
      rows.add(hits, inputs);
    }
  }

  static FLAGRACE_INLINE void compute(const Real* hits, Real* out) {
    const Real d = gap, h = gap * gap / 2, variance = hit_sigma * hit_sigma;
    Real y = 0, t = 0, k = 0, chi2 = 0;                   // position, slope and curvature
    Real yy = 1, yt = 0, yk = 0, tt = 1, tk = 0, kk = 1;  // their covariance
    for (int plane = 0; plane < inputs; ++plane) {
      const Real a = yy + d * yt + h * yk, b = yt + d * tt + h * tk, c = yk + d * tk + h * kk;
      y += d * t + h * k, t += d * k;
      yy = a + d * b + h * c, yt = b + d * c, yk = c;
      // Scattering grows with the slope, so each track has a covariance of its own.
      tt += d * (2 * tk + d * kk) + (1 + t * t) * (scattering_sigma * scattering_sigma),
          tk += d * kk;

      const Real weight = 1 / (yy + variance), residual = hits[plane] - y;
      const Real gain_y = yy * weight, gain_t = yt * weight, gain_k = yk * weight;
      y += gain_y * residual, t += gain_t * residual, k += gain_k * residual;
      chi2 += residual * residual * weight;
      kk -= gain_k * yk, tk -= gain_t * yk, tt -= gain_t * yt;
      yk -= gain_y * yk, yt -= gain_y * yt, yy -= gain_y * yy;
    }
    out[0] = y, out[1] = t, out[2] = k, out[3] = chi2;
  }
};
FLAGRACE_KERNEL(kalman);
