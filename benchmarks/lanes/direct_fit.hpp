#pragma once

/// The arithmetic of examples/kernel/kalman.hpp, for one register of any library's doubles.
template <class V, class Set, class Load, class Store>
inline void direct_fit(const double* hits, double* fits, Set set, Load load, Store store) {
  using fit = kalman_arrays::fit;
  constexpr std::size_t stride = kalman_arrays::stride;
  const V d = set(fit::gap), h = set(fit::gap * fit::gap / 2), one = set(1), two = set(2);
  const V variance = set(fit::hit_sigma * fit::hit_sigma);
  const V scattering = set(fit::scattering_sigma * fit::scattering_sigma);
  V y = set(0), t = y, k = y, chi2 = y, yy = one, yt = y, yk = y, tt = one, tk = y, kk = one;
  for (std::size_t plane = 0; plane < fit::inputs; ++plane) {
    const V a = yy + d * yt + h * yk, b = yt + d * tt + h * tk, c = yk + d * tk + h * kk;
    y += d * t + h * k, t += d * k;
    yy = a + d * b + h * c, yt = b + d * c, yk = c;
    tt += d * (two * tk + d * kk) + (one + t * t) * scattering, tk += d * kk;

    const V weight = one / (yy + variance), residual = load(hits + plane * stride) - y;
    const V gain_y = yy * weight, gain_t = yt * weight, gain_k = yk * weight;
    y += gain_y * residual, t += gain_t * residual, k += gain_k * residual;
    chi2 += residual * residual * weight;
    kk -= gain_k * yk, tk -= gain_t * yk, tt -= gain_t * yt;
    yk -= gain_y * yk, yt -= gain_y * yt, yy -= gain_y * yy;
  }
  store(fits, y), store(fits + stride, t), store(fits + 2 * stride, k),
      store(fits + 3 * stride, chi2);
}
