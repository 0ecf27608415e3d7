#pragma once

// Steps with a thread to each element of the output. Neighbouring threads take neighbouring
// channels, so that their loads and stores are coalesced.

#include <vector>

#include "kernels/model/arithmetic/indexing.hpp"
#include "kernels/model/cuda/common.cuh"

namespace flagrace::kernels::model::gpu {

/// How many elements a thread loads before it needs the first.
inline constexpr unsigned map_depth = 4;

__global__ void map_elements(operands data, nest loops, combiner how, activation then) {
  const unsigned threads = cuda::grid_threads();
  for (unsigned first = cuda::grid_thread(); first < loops.positions;
       first += map_depth * threads) {
    float x[map_depth][3] = {};
    unsigned targets[map_depth];
    FLAGRACE_UNROLL
    for (unsigned k = 0; k < map_depth; ++k) {
      const offsets at = loops.at(cuda::lesser(first + k * threads, loops.positions - 1));
      targets[k] = at.out;
      FLAGRACE_UNROLL
      for (unsigned i = 0; i < 3; ++i) {
        if (i < operands_of(how)) x[k][i] = data.in[i][at.in[i]];
      }
    }
    FLAGRACE_UNROLL
    for (unsigned k = 0; k < map_depth; ++k) {
      if (first + k * threads >= loops.positions) break;
      data.out[targets[k]] = activate(then, combine(how, x[k][0], x[k][1], x[k][2]));
    }
  }
}

inline void launch_map(cuda::device& gpu, const step& each, const operands& data) {
  const nest loops(each.loops);
  gpu.launch(gpu.shape_for(cuda::divide_up(loops.positions, map_depth)), map_elements, data, loops,
             each.combine, each.then);
}

__global__ void normalise_responses(operands data, unsigned count, divisor channels,
                                    lrn_terms terms) {
  for (unsigned i = cuda::grid_thread(); i < count; i += cuda::grid_threads()) {
    unsigned pixel = i;
    const unsigned channel = channels.split(pixel);
    const float* last = data.in[0] + i + cuda::lesser(terms.after, channels.value() - 1 - channel);
    floats squares = 0.0F;
    for (const float* x = data.in[0] + i - cuda::lesser(terms.before, channel); x <= last; ++x) {
      squares = lanes::fma(*x, *x, squares);
    }
    data.out[i] = lrn_of(data.in[0][i], squares, terms).native;
  }
}

inline void launch_lrn(cuda::device& gpu, const step& each, const operands& data) {
  const unsigned count = narrow(each.along.outer * each.along.in_length);
  gpu.launch(gpu.shape_for(count), normalise_responses, data, count, divisor(each.along.in_length),
             each.lrn);
}

/// Takes the number of an output pixel apart.
struct pixel_grid {
  divisor extent[3];

  explicit pixel_grid(const window_shape& window)
      : extent{divisor(window.axis[0].out), divisor(window.axis[1].out),
               divisor(window.axis[2].out)} {}

  /// Returns the image.
  __device__ unsigned split(unsigned pixel, unsigned (&position)[3]) const {
    FLAGRACE_UNROLL
    for (int axis = 2; axis >= 0; --axis) position[axis] = extent[axis].split(pixel);
    return pixel;
  }
};

/// Pooling, and depthwise convolution with its weights as [tap][channel].
template <step_kind Kind>
__global__ void slide_window(operands data, unsigned count, divisor channels, pixel_grid pixels,
                             window_shape window, bool counts_padding, activation then) {
  for (unsigned i = cuda::grid_thread(); i < count; i += cuda::grid_threads()) {
    unsigned pixel = i;
    const unsigned channel = channels.split(pixel);
    unsigned at[3];
    const float* in = data.in[0] + pixels.split(pixel, at) * window.in_image_stride + channel;
    const window_axis* axis = window.axis;
    const index_range deep = taps_on_input(axis[0], at[0]);
    const index_range down = taps_on_input(axis[1], at[1]);
    const index_range across = taps_on_input(axis[2], at[2]);

    floats sum = Kind == step_kind::max_pool ? lowest_float : 0.0F;
    if constexpr (Kind == step_kind::depthwise) sum = data.in[2][channel];
    for (std::size_t z = deep.first; z < deep.end; ++z) {
      for (std::size_t y = down.first; y < down.end; ++y) {
        const float* line = in + tap_source(axis[0], at[0], z) * window.in_stride[0] +
                            tap_source(axis[1], at[1], y) * window.in_stride[1];
        for (std::size_t x = across.first; x < across.end; ++x) {
          const floats value = line[tap_source(axis[2], at[2], x) * window.in_stride[2]];
          if constexpr (Kind == step_kind::depthwise) {
            const std::size_t tap = (z * axis[1].taps + y) * axis[2].taps + x;
            sum = lanes::fma(value, data.in[1][tap * channels.value() + channel], sum);
          } else {
            sum = Kind == step_kind::max_pool ? lanes::max(sum, value) : sum + value;
          }
        }
      }
    }
    if constexpr (Kind == step_kind::average_pool) {
      const std::size_t taps = taps_averaged(axis[0], at[0], counts_padding) *
                               taps_averaged(axis[1], at[1], counts_padding) *
                               taps_averaged(axis[2], at[2], counts_padding);
      sum /= static_cast<float>(cuda::greater(taps, 1));
    }
    if constexpr (Kind == step_kind::depthwise) sum = activate(then, sum);
    data.out[pixel * window.out_pitch + channel] = sum.native;
  }
}

template <step_kind Kind>
void launch_window(cuda::device& gpu, const step& each, const operands& data) {
  const window_shape& window = each.window;
  const unsigned count = narrow(window.images * window.pixels() * window.in_channels);
  gpu.launch(gpu.shape_for(count), slide_window<Kind>, data, count, divisor(window.in_channels),
             pixel_grid(window), window, each.counts_padding, each.then);
}

/// Appends `count` matrices of [rows][columns] as [columns][rows].
inline void append_transposed(std::vector<float>& to, const float* from, std::size_t count,
                              std::size_t rows, std::size_t columns) {
  for (; count > 0; --count, from += rows * columns) {
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = 0; row < rows; ++row) to.push_back(from[row * columns + column]);
    }
  }
}

}  // namespace flagrace::kernels::model::gpu
