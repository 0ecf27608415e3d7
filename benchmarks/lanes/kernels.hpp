// The examples as workloads whose `compute` is their own, or one written directly in a library.
// The reference is always their own.

#include <flagrace/kernel.hpp>

#pragma push_macro("FLAGRACE_KERNEL")
#undef FLAGRACE_KERNEL
#define FLAGRACE_KERNEL(name) static_assert(true)
namespace example {
#include "../../examples/kernel/histogram.hpp"
#include "../../examples/kernel/kalman.hpp"
#include "../../examples/kernel/nbody.hpp"
#include "../../examples/kernel/selection.hpp"
}  // namespace example
#pragma pop_macro("FLAGRACE_KERNEL")

/// The fit's table as two arrays, a column after another, so that a library can have its own loop.
struct kalman_arrays {
  using fit = example::kalman<flagrace::lanes::doubles>;
  static constexpr std::size_t tracks = 4000, stride = 4016;

  static void input(flagrace::arrays& arrays) {
    flagrace::input_rows rows(fit::inputs);
    fit::input(rows);
    const std::vector<float> hits = rows.values();
    arrays.input("hits", fit::inputs * stride, [&](std::size_t at) {
      return hits[at % stride % tracks * fit::inputs + at / stride];
    });
    arrays.output("fits", fit::outputs * stride);
    arrays.items(tracks, "track");
  }

  static void compute(std::span<const double> hits, std::span<double> fits) {
    flagrace::detail::compute_rows<fit, double, double>(hits.data(), fits.data(), stride, tracks);
  }
};

#if defined(DIRECT_XSIMD) && !defined(FLAGRACE_STRICT)
#include "direct_xsimd.hpp"
#elif defined(DIRECT_HIGHWAY) && !defined(FLAGRACE_STRICT)
#include "direct_highway.hpp"
#else
using kalman = kalman_arrays;
using example::histogram, example::nbody, example::selection;
#endif

FLAGRACE_KERNEL(kalman);
FLAGRACE_KERNEL(nbody);
FLAGRACE_KERNEL(histogram);
FLAGRACE_KERNEL(selection);
