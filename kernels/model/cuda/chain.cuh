#pragma once

// A small dense network in one launch. Each block copies all the weights into shared memory once.
// Each warp then takes 64 rows at a time through every layer, in a panel of shared memory that is
// its own, so that no warp waits for another and only inputs and outputs touch device memory.

#include "kernels/model/cuda/common.cuh"

namespace flagrace::kernels::model::gpu {

inline constexpr unsigned panel_rows = 2 * warp_threads;
/// The padding spreads neighbouring features over the banks.
inline constexpr unsigned panel_pitch = panel_rows + 4;
/// Three to a scheduler, if the kernel has no more than 168 registers.
inline constexpr unsigned most_chain_warps = 12;

/// A dense layer makes this many outputs in one pass over its inputs.
__host__ __device__ inline unsigned pass_outputs(unsigned outputs) { return outputs <= 8 ? 8 : 32; }

struct stage {
  /// `dense`, whose activation is a clamp, or `softmax` or `map`, which work in place.
  step_kind kind;
  combiner combine;
  activation then;
  unsigned in_length;
  unsigned out_length;
  /// Multiples of 4.
  unsigned in_slot;
  unsigned out_slot;
  /// For `dense`, by pass: a row of biases, then a row of weights for each input. For `map`, the
  /// second and third operand of each feature.
  unsigned weights_at;
};

/// [slot][row], with a slot to a feature. The slots form a ring: a layer writes on from where its
/// input ends, and its last pass, having read all it needs, may run over that input.
struct panel {
  float* values;
  unsigned slots;

  __device__ float* at(unsigned slot) const {
    return values + (slot < slots ? slot : slot - slots) * panel_pitch;
  }
};

/// A thread sums 8 rows of `Packs` times `Width` outputs. At 8 by 8, that is 64 multiply-adds for
/// four loads.
template <unsigned Packs, unsigned Width>
__device__ void apply_dense(const stage& layer, const float* weights, const panel& rows) {
  constexpr unsigned outputs = 4 * Packs * Width;
  // In this order neighbouring threads ask for the same 16 bytes, which halves the cost of a load.
  const unsigned lane = cuda::warp_lane();
  const unsigned first_row = lane / 2 % 8 * 4;
  const unsigned first_output = (lane % 2 + lane / 16 * 2) * Width;
  weights += first_output;
  for (unsigned pass = 0; pass < layer.out_length; pass += outputs) {
    pack<4> sums[Packs * Width][2];
    FLAGRACE_UNROLL
    for (unsigned j = 0; j < Packs * Width; ++j) {
      const float bias = weights[j / Width * 4 * Width + j % Width];
      for (float& sum : sums[j][0].v) sum = bias;
      sums[j][1] = sums[j][0];
    }
    weights += outputs;

    const auto add_input = [&](const float* x) {
      const pack<4> low = pack<4>::at(x + first_row);
      const pack<4> high = pack<4>::at(x + first_row + warp_threads);
      FLAGRACE_UNROLL
      for (unsigned p = 0; p < Packs; ++p) {
        const pack<Width> w = pack<Width>::at(weights + p * 4 * Width);
        FLAGRACE_UNROLL
        for (unsigned j = 0; j < Width; ++j) {
          add_scaled(sums[p * Width + j][0], low, w.v[j]);
          add_scaled(sums[p * Width + j][1], high, w.v[j]);
        }
      }
      weights += outputs;
    };
    unsigned k = 0;
    for (; k + 4 <= layer.in_length; k += 4) {
      const float* x = rows.at(layer.in_slot + k);
      FLAGRACE_UNROLL
      for (unsigned i = 0; i < 4; ++i) add_input(x + i * panel_pitch);
    }
    FLAGRACE_KEEP_ROLLED
    for (; k < layer.in_length; ++k) add_input(rows.at(layer.in_slot + k));

    __syncwarp();
    FLAGRACE_UNROLL
    for (unsigned j = 0; j < Packs * Width; ++j) {
      const unsigned output = pass + first_output + j / Width * 4 * Width + j % Width;
      if (output >= layer.out_length) continue;
      float* y = rows.at(layer.out_slot + output) + first_row;
      clamp(layer.then, sums[j][0]);
      clamp(layer.then, sums[j][1]);
      pack<4>::at(y) = sums[j][0];
      pack<4>::at(y + warp_threads) = sums[j][1];
    }
  }
}

/// In these two a thread takes two rows by itself.
__device__ inline pack<2>& rows_of_thread(const stage& layer, const panel& rows, unsigned feature) {
  return pack<2>::at(rows.at(layer.in_slot + feature) + 2 * cuda::warp_lane());
}

__device__ inline void apply_softmax(const stage& layer, const panel& rows) {
  floats most[2] = {lowest_float, lowest_float};
  floats sum[2] = {0.0F, 0.0F};
  const auto each_element = [&](auto action) {
    FLAGRACE_KEEP_ROLLED
    for (unsigned feature = 0; feature < layer.in_length; ++feature) {
      pack<2>& x = rows_of_thread(layer, rows, feature);
      const pack<2> result = {{action(x.v[0], 0).native, action(x.v[1], 1).native}};
      x = result;
    }
  };
  each_element([&](floats x, int row) {
    most[row] = lanes::max(most[row], x);
    return x;
  });
  each_element([&](floats x, int row) {
    const floats power = normal_exp(x - most[row]);
    sum[row] += power;
    return power;
  });
  const floats reciprocal[2] = {1.0F / sum[0], 1.0F / sum[1]};
  each_element([&](floats x, int row) { return x * reciprocal[row]; });
}

__device__ inline void apply_map(const stage& layer, const float* weights, const panel& rows) {
  FLAGRACE_KEEP_ROLLED
  for (unsigned feature = 0; feature < layer.in_length; ++feature) {
    const pack<2> others = pack<2>::at(weights + 2 * feature);
    pack<2> x = rows_of_thread(layer, rows, feature);
    for (float& each : x.v) each = combine(layer.combine, each, others.v[0], others.v[1]).native;
    activate(layer.then, x);
    rows_of_thread(layer, rows, feature) = x;
  }
}

struct chain_shape {
  unsigned stages = 0;
  /// A multiple of 4, as is `slots`.
  unsigned weight_floats = 0;
  unsigned slots = 0;
  unsigned rows = 0;
  divisor in_length;
  divisor out_length;
  unsigned out_slot = 0;
};

/// Reads `count` rows, coalesced and with many loads in flight. Zeros stand in for missing rows.
__device__ inline void read_panel(const float* in, unsigned count, const divisor& length,
                                  const panel& rows) {
  constexpr unsigned in_flight = 16;
  const unsigned end = panel_rows * length.value();
  for (unsigned first = cuda::warp_lane(); first < end; first += in_flight * warp_threads) {
    float x[in_flight];
    FLAGRACE_UNROLL
    for (unsigned i = 0; i < in_flight; ++i) {
      const unsigned element = first + i * warp_threads;
      x[i] = element < count * length.value() ? (in + first)[i * warp_threads] : 0.0F;
    }
    FLAGRACE_UNROLL
    for (unsigned i = 0; i < in_flight; ++i) {
      unsigned row = first + i * warp_threads;
      const unsigned feature = length.split(row);
      if (row < panel_rows) rows.values[feature * panel_pitch + row] = x[i];
    }
  }
}

__global__ void run_chain(const float* in, float* out, const stage* stages, const float* packed,
                          chain_shape shape) {
  auto* weights = reinterpret_cast<float*>(cuda::dynamic_shared);
  for (unsigned i = 4 * threadIdx.x; i < shape.weight_floats; i += 4 * blockDim.x) {
    pack<4>::at(weights + i) = pack<4>::at(packed + i);
  }
  __syncthreads();

  const unsigned warp = threadIdx.x / warp_threads;
  const panel rows{weights + shape.weight_floats + warp * shape.slots * panel_pitch, shape.slots};
  // Neighbouring panels go to different blocks, so that the last few are spread over the card.
  for (unsigned first = (warp * gridDim.x + blockIdx.x) * panel_rows; first < shape.rows;
       first += cuda::grid_threads() / warp_threads * panel_rows) {
    const unsigned count = cuda::lesser(shape.rows - first, panel_rows);
    read_panel(in + first * shape.in_length.value(), count, shape.in_length, rows);
    __syncwarp();
    for (unsigned i = 0; i < shape.stages; ++i) {
      const stage layer = stages[i];
      if (layer.kind == step_kind::softmax) {
        apply_softmax(layer, rows);
      } else if (layer.kind == step_kind::map) {
        apply_map(layer, weights + layer.weights_at, rows);
      } else if (pass_outputs(layer.out_length) == 8) {
        apply_dense<1, 2>(layer, weights + layer.weights_at, rows);
      } else {
        apply_dense<2, 4>(layer, weights + layer.weights_at, rows);
      }
      __syncwarp();
    }
    const unsigned length = shape.out_length.value();
    for (unsigned element = cuda::warp_lane(); element < count * length; element += warp_threads) {
      unsigned row = element;
      const unsigned feature = shape.out_length.split(row);
      out[first * length + element] = rows.at(shape.out_slot + feature)[row];
    }
    __syncwarp();
  }
}

}  // namespace flagrace::kernels::model::gpu
