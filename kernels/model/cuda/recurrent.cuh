#pragma once

// The recurrence of an RNN, GRU or LSTM, as one launch. A block takes one sequence through all its
// steps, with the state and the gates in shared memory.

#include "kernels/model/cuda/common.cuh"

namespace flagrace::kernels::model::gpu {

/// `weights` is [size][gates * size], so that neighbouring threads read neighbouring weights.
__global__ void run_recurrence(operands data, const float* weights, recurrence terms) {
  using kind = recurrence::kind;
  const auto size = static_cast<unsigned>(terms.size);
  const auto columns = static_cast<unsigned>(terms.gates()) * size;
  const auto state_size = static_cast<unsigned>(terms.state());
  const float* bias = data.in[1] + columns * size;
  const float* peephole = bias + columns;
  auto* state = reinterpret_cast<float*>(cuda::dynamic_shared);
  float* sums = state + state_size;
  const auto together = [](unsigned first, unsigned end, auto action) {
    for (unsigned i = first + threadIdx.x; i < end; i += blockDim.x) action(i);
    __syncthreads();
  };
  const auto multiply = [&](const float* from, unsigned first, unsigned end) {
    together(first, end, [&](unsigned column) {
      floats sum = bias[column];
      for (unsigned k = 0; k < size; ++k)
        sum = lanes::fma(from[k], weights[k * columns + column], sum);
      sums[column] = sum.native;
    });
  };

  for (std::size_t row = blockIdx.x; row < terms.batch; row += gridDim.x) {
    together(0, state_size, [&](unsigned i) { state[i] = data.in[2][row * state_size + i]; });
    for (std::size_t done = 0; done < terms.steps; ++done) {
      const std::size_t at =
          (terms.is_reversed ? terms.steps - 1 - done : done) * terms.batch + row;
      const float* inputs = data.in[0] + at * columns;
      const auto total = [&](unsigned gate, unsigned i) {
        return inputs[gate * size + i] + sums[gate * size + i];
      };
      multiply(state, 0, terms.cell == kind::gru ? 2 * size : columns);
      if (terms.cell == kind::gru) {
        together(0, size, [&](unsigned i) {
          sums[size + i] = activate(terms.gate, total(1, i)) * state[i];
        });
        multiply(sums + size, 2 * size, columns);
      }
      together(0, size, [&](unsigned i) {
        if (terms.cell == kind::plain) {
          state[i] = activate(terms.candidate, total(0, i));
        } else if (terms.cell == kind::lstm) {
          float& cell = state[size + i];
          const auto gate = [&](unsigned which) {
            return activate(terms.gate, total(which, i) + peephole[which * size + i] * cell);
          };
          cell = next_cell(cell, gate(0), gate(2), activate(terms.candidate, total(3, i))).native;
          state[i] = gate(1) * activate(terms.output, cell);
          data.out[at * state_size + size + i] = cell;
        } else {
          if (terms.cell == kind::gru_reset_after)
            sums[2 * size + i] *= activate(terms.gate, total(1, i));
          state[i] = next_state(state[i], activate(terms.gate, total(0, i)),
                                activate(terms.candidate, total(2, i)))
                         .native;
        }
        data.out[at * state_size + i] = state[i];
      });
    }
  }
}

inline void launch_recurrent(cuda::device& gpu, const step& each, const operands& data,
                             const float* weights) {
  const recurrence& terms = each.recurrent;
  const std::size_t columns = terms.gates() * terms.size;
  gpu.launch({narrow(cuda::lesser(terms.batch, 65535)),
              narrow(cuda::lesser(cuda::round_up(columns, warp_threads), 256)),
              sizeof(float) * (terms.state() + columns)},
             run_recurrence, data, weights, terms);
}

}  // namespace flagrace::kernels::model::gpu
