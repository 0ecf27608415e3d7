#pragma once

#include <algorithm>
#include <bit>
#include <xsimd/xsimd.hpp>

#include "direct_fit.hpp"

using F = xsimd::batch<float>;
using D = xsimd::batch<double>;
constexpr int lanes_of_f = F::size;

struct kalman : kalman_arrays {
  static void compute(std::span<const double> hits, std::span<double> fits) {
    for (std::size_t i = 0; i < tracks; i += D::size) {
      direct_fit<D>(
          &hits[i], &fits[i], [](double x) { return D(x); },
          [](const double* from) { return D::load_unaligned(from); },
          [](double* to, D x) { x.store_unaligned(to); });
    }
  }
};

/// The number of bodies is a multiple of the lanes.
struct nbody : example::nbody {
  static void compute(in x, in y, in z, in mass, out ax, out ay, out az) {
    const int n = static_cast<int>(x.size());
    for (int i = 0; i < n; i += lanes_of_f) {
      const F xi = F::load_unaligned(&x[i]), yi = F::load_unaligned(&y[i]),
              zi = F::load_unaligned(&z[i]);
      F sx = 0.0F, sy = 0.0F, sz = 0.0F;
      for (int j = 0; j < n; ++j) {
        const F dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
        const F square = fma(dx, dx, fma(dy, dy, fma(dz, dz, F(0.01F))));
        const F estimate = xsimd::rsqrt(square);
        const F inverse = estimate * fnma(square * estimate, 0.5F * estimate, F(1.5F));
        const F pull = mass[j] * inverse * (inverse * inverse);
        sx = fma(pull, dx, sx), sy = fma(pull, dy, sy), sz = fma(pull, dz, sz);
      }
      sx.store_unaligned(&ax[i]), sy.store_unaligned(&ay[i]), sz.store_unaligned(&az[i]);
    }
  }
};

struct histogram : example::histogram {
  static void compute(std::span<const float> mass, float low, float high, std::span<int> counts) {
    const int n = static_cast<int>(mass.size());
    const float bins = static_cast<float>(counts.size() - 2);
    const float bins_per_gev = bins / (high - low);
    int i = 0;
    for (; i + lanes_of_f <= n; i += lanes_of_f) {
      const F place = (F::load_unaligned(&mass[i]) - low) * bins_per_gev;
      int bin[lanes_of_f];
      (to_int(floor(min(max(place, F(-1)), F(bins)))) + 1).store_unaligned(bin);
      for (const int each : bin) ++counts[each];
    }
    for (; i < n; ++i) {
      ++counts[static_cast<int>(
                   std::floor(std::clamp((mass[i] - low) * bins_per_gev, -1.0F, bins))) +
               1];
    }
  }
};

struct selection : example::selection {
  static void compute(std::span<const float> px, std::span<const float> py, float cut,
                      std::span<int>& track, std::span<float>& pt) {
    const int n = static_cast<int>(px.size());
    std::size_t kept = 0;
    const auto keep = [&](int number, float transverse) {
      track[kept] = number, pt[kept] = transverse;
      kept += transverse > cut ? 1 : 0;
    };
    int i = 0;
    for (; i + lanes_of_f <= n; i += lanes_of_f) {
      const F x = F::load_unaligned(&px[i]), y = F::load_unaligned(&py[i]);
      const F transverse = sqrt(x * x + y * y);
#if XSIMD_VERSION_MAJOR >= 13
      static constexpr int numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      const auto passes = transverse > cut;
      compress(xsimd::load_unaligned(numbers) + i, xsimd::batch_bool_cast<int>(passes))
          .store_unaligned(&track[kept]);
      compress(transverse, passes).store_unaligned(&pt[kept]);
      kept += std::popcount(passes.mask());
#else
      // This version has no compression.
      float lane[lanes_of_f];
      transverse.store_unaligned(lane);
      for (int k = 0; k < lanes_of_f; ++k) keep(i + k, lane[k]);
#endif
    }
    for (; i < n; ++i) keep(i, std::sqrt(px[i] * px[i] + py[i] * py[i]));
    track = track.first(kept);
    pt = pt.first(kept);
  }
};
