// A sum over all pairs. Race it with: flagrace run examples/kernel/nbody.hpp

#include <flagrace/kernel.hpp>

using namespace flagrace::lanes;

/// The acceleration of each body by the softened gravity of all.
struct nbody {
  static void input(flagrace::arrays& arrays) {
    constexpr int n = 1000;
    for (const char* name : {"x", "y", "z"})
      arrays.input(name, n, [&] { return arrays.normal(0, 1); });
    arrays.input("mass", n, [&] { return arrays.uniform(0.5, 2); });
    for (const char* name : {"ax", "ay", "az"}) arrays.output(name, n);
    arrays.items(n * n, "pair");
  }

  using in = std::span<const float>;
  using out = std::span<float>;
  static void compute(in x, in y, in z, in mass, out ax, out ay, out az) {
    const int n = static_cast<int>(x.size());
    for (int i = 0; i < n; i += width) {
      const floats xi = load(&x[i], n - i), yi = load(&y[i], n - i), zi = load(&z[i], n - i);
      floats sx = 0, sy = 0, sz = 0;
      for (int j = 0; j < n; ++j) {
        const floats dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
        const floats inverse = rsqrt(fma(dx, dx, fma(dy, dy, fma(dz, dz, 0.01F))));
        const floats pull = mass[j] * inverse * (inverse * inverse);
        sx = fma(pull, dx, sx), sy = fma(pull, dy, sy), sz = fma(pull, dz, sz);
      }
      store(&ax[i], sx, n - i), store(&ay[i], sy, n - i), store(&az[i], sz, n - i);
    }
  }
};
FLAGRACE_KERNEL(nbody);
