#pragma once

// Without this, Highway would pass over AVX2 for -march=x86-64-v3.
#define HWY_DISABLE_PCLMUL_AES
// Without this, version 1.0.3 does not compile for Sapphire Rapids or Zen 5.
#define HWY_WANT_AVX3_DL
#include <hwy/highway.h>

#include <algorithm>

#include "direct_fit.hpp"

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> f;
constexpr hn::ScalableTag<int> whole;
constexpr hn::ScalableTag<double> d;
using F = hn::Vec<decltype(f)>;
using D = hn::Vec<decltype(d)>;
constexpr int lanes_of_f = hn::MaxLanes(f);

struct kalman : kalman_arrays {
  static void compute(std::span<const double> hits, std::span<double> fits) {
    for (std::size_t i = 0; i < tracks; i += Lanes(d)) {
      direct_fit<D>(
          &hits[i], &fits[i], [](double x) { return Set(d, x); },
          [](const double* from) { return LoadU(d, from); },
          [](double* to, D x) { StoreU(x, d, to); });
    }
  }
};

/// The number of bodies is a multiple of the lanes.
struct nbody : example::nbody {
  static void compute(in x, in y, in z, in mass, out ax, out ay, out az) {
    const int n = static_cast<int>(x.size());
    for (int i = 0; i < n; i += lanes_of_f) {
      const F xi = LoadU(f, &x[i]), yi = LoadU(f, &y[i]), zi = LoadU(f, &z[i]);
      F sx = Zero(f), sy = Zero(f), sz = Zero(f);
      for (int j = 0; j < n; ++j) {
        const F dx = Set(f, x[j]) - xi, dy = Set(f, y[j]) - yi, dz = Set(f, z[j]) - zi;
        const F square = MulAdd(dx, dx, MulAdd(dy, dy, MulAdd(dz, dz, Set(f, 0.01F))));
        const F estimate = ApproximateReciprocalSqrt(square);
        const F inverse =
            estimate * NegMulAdd(square * estimate, Set(f, 0.5F) * estimate, Set(f, 1.5F));
        const F pull = Set(f, mass[j]) * inverse * (inverse * inverse);
        sx = MulAdd(pull, dx, sx), sy = MulAdd(pull, dy, sy), sz = MulAdd(pull, dz, sz);
      }
      StoreU(sx, f, &ax[i]), StoreU(sy, f, &ay[i]), StoreU(sz, f, &az[i]);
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
      const F place = (LoadU(f, &mass[i]) - Set(f, low)) * Set(f, bins_per_gev);
      int bin[lanes_of_f];
      StoreU(ConvertTo(whole, Floor(Min(Max(place, Set(f, -1)), Set(f, bins)))) + Set(whole, 1),
             whole, bin);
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
    int i = 0;
    for (; i + lanes_of_f <= n; i += lanes_of_f) {
      const F x = LoadU(f, &px[i]), y = LoadU(f, &py[i]);
      const F transverse = Sqrt(x * x + y * y);
      const auto passes = transverse > Set(f, cut);
      CompressStore(Iota(whole, 0) + Set(whole, i), RebindMask(whole, passes), whole, &track[kept]);
      kept += CompressStore(transverse, passes, f, &pt[kept]);
    }
    for (; i < n; ++i) {
      track[kept] = i, pt[kept] = std::sqrt(px[i] * px[i] + py[i] * py[i]);
      kept += pt[kept] > cut ? 1 : 0;
    }
    track = track.first(kept);
    pt = pt.first(kept);
  }
};
