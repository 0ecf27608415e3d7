// An output of varying length. Race it with: flagrace run examples/kernel/selection.hpp

#include <flagrace/kernel.hpp>

using namespace flagrace::lanes;

/// The number and transverse momentum of each track above a cut.
struct selection {
  static void input(flagrace::arrays& arrays) {
    constexpr int n = 100'003;
    arrays.input("px", n, [&] { return arrays.normal(0, 1); });
    arrays.input("py", n, [&] { return arrays.normal(0, 1); });
    arrays.input("cut", 1.5);
    // compress_store writes a whole vector, of up to 16 lanes.
    arrays.output("track", n + 16);
    arrays.output("pt", n + 16);
  }

  static void compute(std::span<const float> px, std::span<const float> py, float cut,
                      std::span<int>& track, std::span<float>& pt) {
    const int n = static_cast<int>(px.size());
    std::size_t kept = 0;
    for (int i = 0; i < n; i += width) {
      // Lanes past the end load as zero, and so fail the cut.
      const floats x = load(&px[i], n - i), y = load(&py[i], n - i);
      const floats transverse = sqrt(x * x + y * y);
      compress_indices(&track[kept], i, transverse > cut);
      kept += compress_store(&pt[kept], transverse, transverse > cut);
    }
    track = track.first(kept);
    pt = pt.first(kept);
  }
};
FLAGRACE_KERNEL(selection);
