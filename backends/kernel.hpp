#pragma once

// Your own kernel, raced on every backend by `flagrace run kernel.hpp`. It maps each row of a table
// of floats to a row of results, `lanes::width` rows at a time:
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

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "lanes.hpp"

namespace flagrace {

/// Collects a kernel's input. It is made once, by the strict scalar build, for all variants.
class input_rows {
 public:
  /// Any number, rounded to a float.
  struct value {
    template <class Number>
    value(Number number) : number(static_cast<float>(number)) {}
    float number;
  };

  explicit input_rows(std::size_t columns) : columns_(columns) {}

  /// Adds a row, with a value for each of the kernel's `inputs`.
  void add(std::initializer_list<value> row) { add(row.begin(), row.size()); }
  template <class Number>
  void add(const Number* row, std::size_t size) {
    if (size != columns_) {
      throw std::length_error("a row has " + std::to_string(size) + " values, and `inputs` is " +
                              std::to_string(columns_));
    }
    for (std::size_t i = 0; i < size; ++i) values_.push_back(value(row[i]).number);
  }

  /// Random numbers that are the same in every run.
  float uniform(double low, double high) { return static_cast<float>(low + (high - low) * draw()); }
  float normal(double mean, double sigma) {
    const double radius = std::sqrt(-2 * std::log(draw()));
    return static_cast<float>(mean + sigma * radius * std::cos(6.283185307179586 * draw()));
  }

  /// Row after row.
  const std::vector<float>& values() const { return values_; }

 private:
  /// Between 0 and 1, and neither. SplitMix64, since <random> would double the time to compile.
  double draw() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return (static_cast<double>((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
  }

  std::size_t columns_;
  std::vector<float> values_;
  std::uint64_t state_ = 0;
};

namespace detail {

/// Columns lie `stride` floats apart, and have room for a last, partly filled batch.
template <class Kernel>
FLAGRACE_INLINE void compute_batch(const float* from, std::size_t stride, lanes::floats* out) {
  lanes::floats in[Kernel::inputs];
  FLAGRACE_UNROLL
  for (std::size_t i = 0; i < std::size_t{Kernel::inputs}; ++i)
    in[i] = lanes::load(from + i * stride);
  FLAGRACE_UNROLL
  for (std::size_t i = 0; i < std::size_t{Kernel::outputs}; ++i) out[i] = 0.0F;
  Kernel::compute(in, out);
}

#ifdef __CUDACC__
template <class Kernel>
__global__ void compute_rows(const float* __restrict__ from, float* __restrict__ to,
                             std::size_t stride, std::size_t rows) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t row = blockIdx.x * blockDim.x + threadIdx.x; row < rows; row += step) {
    lanes::floats out[Kernel::outputs];
    compute_batch<Kernel>(from + row, stride, out);
    FLAGRACE_UNROLL
    for (std::size_t i = 0; i < std::size_t{Kernel::outputs}; ++i)
      lanes::store(to + row + i * stride, out[i]);
  }
}
#else
template <std::size_t>
using column = float* __restrict__;

/// A pointer for each output column tells the compiler that none overlaps another, so that it may
/// vectorise `scalar`. `#pragma GCC ivdep` would say that of the kernel's own variables too. GCC
/// forgets it if the function is inlined.
template <class Kernel, std::size_t... Output>
[[gnu::noinline]] void compute_columns(const float* __restrict__ from, std::size_t stride,
                                       std::size_t rows, column<Output>... to) {
  for (std::size_t row = 0; row < rows; row += lanes::width) {
    lanes::floats out[Kernel::outputs];
    compute_batch<Kernel>(from + row, stride, out);
    // Clang limits a fold to 256 terms.
    [[maybe_unused]] const bool is_stored[] = {(lanes::store(to + row, out[Output]), true)...};
  }
}

template <class Kernel>
void compute_rows(const float* from, float* to, std::size_t stride, std::size_t rows) {
  [&]<std::size_t... Output>(std::index_sequence<Output...>) {
    compute_columns<Kernel, Output...>(from, stride, rows, to + Output * stride...);
  }
  (std::make_index_sequence<std::size_t{Kernel::outputs}>());
}
#endif

struct registered_kernel {
  const char* name;
  int inputs;
  int outputs;
  /// Null in all but the strict build.
  void (*input)(input_rows& rows);
  /// For CUDA, a kernel to launch.
  void (*compute)(const float* from, float* to, std::size_t stride, std::size_t rows);
};

inline std::vector<registered_kernel>& registered_kernels() {
  static std::vector<registered_kernel> all;
  return all;
}

template <class Kernel>
bool register_kernel(const char* name) {
  static_assert(Kernel::inputs > 0 && Kernel::outputs > 0, "a kernel needs inputs and outputs");
  registered_kernel entry = {name, Kernel::inputs, Kernel::outputs, nullptr, compute_rows<Kernel>};
#ifdef FLAGRACE_STRICT
  entry.input = Kernel::input;
#endif
  registered_kernels().push_back(entry);
  return true;
}

}  // namespace detail
}  // namespace flagrace

#define FLAGRACE_JOIN_TOKENS(left, right) left##right
#define FLAGRACE_JOIN(left, right) FLAGRACE_JOIN_TOKENS(left, right)

/// Makes a kernel a workload, named as it is written here. A file may have several.
#define FLAGRACE_KERNEL(...)                                                        \
  [[maybe_unused]] static const bool FLAGRACE_JOIN(flagrace_kernel_, __COUNTER__) = \
      ::flagrace::detail::register_kernel<__VA_ARGS__>(#__VA_ARGS__)
