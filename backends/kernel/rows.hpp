#pragma once

// Part of kernel.hpp: the loop over the rows of a table kernel.

#include <utility>

#include "../interface/memory.hpp"

namespace flagrace::detail {

template <class In, class Out>
struct column_types {
  using in = In;
  using out = Out;
};

template <class Kernel, class Types>
concept computes = requires(typename Types::in (&in)[Kernel::inputs],
                            typename Types::out (&out)[Kernel::outputs]) {
  Kernel::compute(in, out);
};

/// The first of the pairs that `compute` takes.
template <class Kernel, class First, class... Rest>
auto first_computed() {
  if constexpr (computes<Kernel, First>) {
    return First();
  } else if constexpr (sizeof...(Rest) > 0) {
    return first_computed<Kernel, Rest...>();
  } else {
    // The compiler will say why the call fails.
    return column_types<lanes::floats, lanes::floats>();
  }
}

/// A `compute` that is a template gets the variant's precision.
template <class Kernel, class... Lanes>
auto types_among() {
  return first_computed<
      Kernel, column_types<lanes::reals, lanes::reals>, column_types<Lanes, Lanes>...,
      column_types<lanes::reals, Lanes>..., column_types<lanes::floats, Lanes>...,
      column_types<lanes::doubles, Lanes>..., column_types<lanes::ints, Lanes>...>();
}

template <class Kernel>
using types_of = decltype(types_among<Kernel, lanes::floats, lanes::doubles, lanes::ints>());
template <class Kernel>
using in_number = typename types_of<Kernel>::in::number;
template <class Kernel>
using out_number = typename types_of<Kernel>::out::number;

/// Columns lie `stride` numbers apart, and have room for a last, partly filled batch.
template <class Kernel, class In, class Out>
FLAGRACE_INLINE void compute_batch(const In* from, std::size_t stride,
                                   lanes::lanes_of<Out> (&out)[Kernel::outputs]) {
  lanes::lanes_of<In> in[Kernel::inputs];
  FLAGRACE_UNROLL
  for (std::size_t i = 0; i < std::size_t{Kernel::inputs}; ++i)
    in[i] = lanes::load(from + i * stride);
  FLAGRACE_UNROLL
  for (std::size_t i = 0; i < std::size_t{Kernel::outputs}; ++i) out[i] = Out{0};
  Kernel::compute(in, out);
}

#ifdef FLAGRACE_LAUNCHES_KERNELS
template <class Kernel, class In, class Out>
__global__ void compute_rows(const void* __restrict__ from, void* __restrict__ to,
                             std::size_t stride, std::size_t rows) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t row = blockIdx.x * blockDim.x + threadIdx.x; row < rows; row += step) {
    lanes::lanes_of<Out> out[Kernel::outputs];
    compute_batch<Kernel>(static_cast<const In*>(from) + row, stride, out);
    FLAGRACE_UNROLL
    for (std::size_t i = 0; i < std::size_t{Kernel::outputs}; ++i)
      lanes::store(static_cast<Out*>(to) + row + i * stride, out[i]);
  }
}
#else
template <class T, std::size_t>
using column = T* __restrict__;

/// A pointer for each output column tells the compiler that none overlaps another, so that it may
/// vectorise `scalar`. `#pragma GCC ivdep` would say that of the kernel's own variables too. GCC
/// forgets it if the function is inlined.
template <class Kernel, class In, class Out, std::size_t... Output>
[[gnu::noinline]] void compute_columns(const In* __restrict__ from, std::size_t stride,
                                       std::size_t rows, column<Out, Output>... to) {
  for (std::size_t row = 0; row < rows; row += lanes::width) {
    lanes::lanes_of<Out> out[Kernel::outputs];
    compute_batch<Kernel>(from + row, stride, out);
    // Clang limits a fold to 256 terms.
    [[maybe_unused]] const bool is_stored[] = {(lanes::store(to + row, out[Output]), true)...};
  }
}

template <class Kernel, class In, class Out>
void compute_rows(const void* from, void* to, std::size_t stride, std::size_t rows) {
  [&]<std::size_t... Output>(std::index_sequence<Output...>) {
    compute_columns<Kernel, In, Out, Output...>(static_cast<const In*>(from), stride, rows,
                                                static_cast<Out*>(to) + Output * stride...);
  }
  (std::make_index_sequence<std::size_t{Kernel::outputs}>());
}
#endif

}  // namespace flagrace::detail
