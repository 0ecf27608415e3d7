// A histogram. Race it with: flagrace run examples/kernel/histogram.hpp

#include <flagrace/kernel.hpp>

using namespace flagrace::lanes;

/// Counts the masses of pairs in equal bins. The first and last bins take all that lies outside.
struct histogram {
  static void input(flagrace::arrays& arrays) {
    arrays.input("mass", 100'003, [&] { return arrays.normal(91.2, 10); });
    arrays.input("low", 60);
    arrays.input("high", 120);
    arrays.output("counts", 122);
  }

  static void compute(std::span<const float> mass, float low, float high, std::span<int> counts) {
    const int n = static_cast<int>(mass.size());
    const float bins = static_cast<float>(counts.size() - 2);
    const float bins_per_gev = bins / (high - low);
    const auto bin_of = [&](floats x) {
      return ints(floor(min(max((x - low) * bins_per_gev, -1), bins))) + 1;
    };
    int i = 0;
    for (; i + width <= n; i += width) scatter_add(counts.data(), bin_of(load(&mass[i])), 1);
    scatter_add(counts.data(), bin_of(load(mass.data() + i, n - i)), 1, first_lanes(n - i));
  }
};
FLAGRACE_KERNEL(histogram);
