#pragma once

// Steps that read by position, and the one that finds positions.

#include "kernels/model/arithmetic/indexing.hpp"
#include "kernels/model/cuda/common.cuh"

namespace flagrace::kernels::model::gpu {

__global__ void select_elements(operands data, unsigned count, divisor inner, divisor out_length,
                                unsigned in_length, float fill) {
  for (unsigned i = cuda::grid_thread(); i < count; i += cuda::grid_threads()) {
    unsigned outer = i;
    const unsigned within = inner.split(outer);
    const int index = __float_as_int(data.in[1][out_length.split(outer)]);
    const unsigned line = outer * in_length + static_cast<unsigned>(index);
    data.out[i] = index < 0 ? fill : data.in[0][line * inner.value() + within];
  }
}

inline void launch_select(cuda::device& gpu, const step& each, const operands& data) {
  const axis_shape& along = each.along;
  const unsigned count = narrow(along.outer * along.out_length * along.inner);
  gpu.launch(gpu.shape_for(count), select_elements, data, count, divisor(along.inner),
             divisor(along.out_length), narrow(along.in_length), each.fill);
}

__global__ void gather_elements(operands data, unsigned count, divisor inner, divisor out_length,
                                unsigned in_length, unsigned terms, activation then) {
  for (unsigned i = cuda::grid_thread(); i < count; i += cuda::grid_threads()) {
    unsigned outer = i;
    const unsigned within = inner.split(outer);
    const float* index = data.in[1] + out_length.split(outer) * terms;
    const auto term = [&](unsigned t) {
      return data
          .in[0][(outer * in_length + gathered_position(index[t], in_length)) * inner.value() +
                 within];
    };
    float sum = term(0);
    for (unsigned t = 1; t < terms; ++t) sum += term(t);
    data.out[i] = activate(then, sum);
  }
}

inline void launch_gather(cuda::device& gpu, const step& each, const operands& data) {
  const axis_shape& along = each.along;
  const unsigned count = narrow(along.outer * along.out_length * along.inner);
  gpu.launch(gpu.shape_for(count), gather_elements, data, count, divisor(along.inner),
             divisor(along.out_length), narrow(along.in_length), each.terms, each.then);
}

/// Each element counts those that come before it, and gives up once there are too many.
__global__ void rank_elements(operands data, unsigned count, divisor length, unsigned kept) {
  for (unsigned i = cuda::grid_thread(); i < count; i += cuda::grid_threads()) {
    unsigned line = i;
    const unsigned position = length.split(line);
    const float* in = data.in[0] + line * length.value();
    const int own = order_key(in[position]).native;
    unsigned rank = 0;
    for (unsigned other = 0; other < length.value() && rank < kept; ++other) {
      const int key = order_key(in[other]).native;
      rank += key > own || (key == own && other < position) ? 1 : 0;
    }
    if (rank < kept) data.out[line * kept + rank] = static_cast<float>(position);
  }
}

inline void launch_top_k(cuda::device& gpu, const step& each, const operands& data) {
  const unsigned count = narrow(each.along.outer * each.along.in_length);
  gpu.launch(gpu.shape_for(count), rank_elements, data, count, divisor(each.along.in_length),
             narrow(each.along.out_length));
}

}  // namespace flagrace::kernels::model::gpu
