#pragma once

// Your own kernel, raced on every backend by `flagrace run kernel.hpp`.
//
// A table kernel maps each row of a table to a row of results, `lanes::width` rows at a time:
//
//   using namespace flagrace::lanes;
//   struct transverse_momentum {
//     static constexpr int inputs = 2, outputs = 1;
//     static void input(flagrace::input_rows& rows) {
//       for (int i = 0; i < 10000; ++i) rows.add({rows.normal(0, 1), rows.normal(0, 1)});
//     }
//     static FLAGRACE_INLINE void compute(const floats* in, floats* out) {
//       out[0] = sqrt(in[0] * in[0] + in[1] * in[1]);
//     }
//   };
//   FLAGRACE_KERNEL(transverse_momentum);
//
// An array kernel names its arrays, and has its own loop over them:
//
//   struct total_energy {
//     static void input(flagrace::arrays& arrays) {
//       arrays.input("energy", 10000, [&] { return arrays.uniform(0, 50); });
//       arrays.output("total");
//     }
//     static void compute(std::span<const double> energy, double& total) {
//       const int n = static_cast<int>(energy.size());
//       doubles sum = 0;
//       for (int i = 0; i < n; i += width) sum += load(&energy[i], n - i);
//       total = reduce_sum(sum);
//     }
//   };
//
// Either may be a template over the lane type, and is then built in each precision of the matrix.

#include <vector>

#include "kernel/arrays.hpp"
#include "kernel/inputs.hpp"
#include "kernel/rows.hpp"
#include "lanes.hpp"

namespace flagrace::detail {

struct registered_kernel {
  const char* name;
  std::vector<parameter> parameters = {};
  /// Why this build is not to be raced; null if it is.
  const char* skip_reason = nullptr;
  /// Null in all but the strict build.
  declared_input (*input)() = nullptr;
  /// One of these is set. For CUDA, the first is a kernel to launch.
  void (*compute_rows)(const void* from, void* to, std::size_t stride, std::size_t rows) = nullptr;
  void (*compute_arrays)(array_memory* arrays) = nullptr;
};

inline std::vector<registered_kernel>& registered_kernels() {
  static std::vector<registered_kernel> all;
  return all;
}

template <class Kernel>
concept array_kernel = requires(arrays& all) {
  Kernel::input(all);
}
&&!requires { Kernel::inputs; };

template <class Kernel>
declared_input input_of() {
  if constexpr (array_kernel<Kernel>) {
    arrays all;
    Kernel::input(all);
    return std::move(all).declared();
  } else {
    input_rows rows(Kernel::inputs);
    Kernel::input(rows);
    return std::move(rows).as_columns(Kernel::outputs);
  }
}

template <class Kernel>
bool register_kernel(const char* name) {
  registered_kernel entry = {name};
  if constexpr (array_kernel<Kernel>) {
    entry.parameters = parameters_of(Kernel::compute);
    entry.compute_arrays = compute_arrays<Kernel>;
  } else {
    static_assert(Kernel::inputs > 0 && Kernel::outputs > 0, "a kernel needs inputs and outputs");
    entry.parameters.resize(Kernel::inputs, {element_type_of<in_number<Kernel>>()});
    entry.parameters.resize(Kernel::inputs + Kernel::outputs,
                            {element_type_of<out_number<Kernel>>(), true});
    entry.compute_rows = compute_rows<Kernel, in_number<Kernel>, out_number<Kernel>>;
  }
#ifdef FLAGRACE_STRICT
  entry.input = input_of<Kernel>;
#else
  if constexpr (requires { Kernel::skip_reason; }) entry.skip_reason = Kernel::skip_reason;
#endif
  registered_kernels().push_back(entry);
  return true;
}

template <template <class> class Kernel>
bool register_kernel(const char* name) {
  return register_kernel<Kernel<lanes::reals>>(name);
}

}  // namespace flagrace::detail

#define FLAGRACE_JOIN_TOKENS(left, right) left##right
#define FLAGRACE_JOIN(left, right) FLAGRACE_JOIN_TOKENS(left, right)

/// Makes a kernel a workload, named as it is written here. A file may have several.
#define FLAGRACE_KERNEL(...)                                                        \
  [[maybe_unused]] static const bool FLAGRACE_JOIN(flagrace_kernel_, __COUNTER__) = \
      ::flagrace::detail::register_kernel<__VA_ARGS__>(#__VA_ARGS__)
