#pragma once

// Softmax and reductions. A team of threads takes each line: one thread where lines lie side by
// side or are short, and otherwise a warp. Sums are in double precision, which keeps a line of any
// length accurate and costs little beside reading it.

#include "kernels/model/cuda/common.cuh"

namespace flagrace::kernels::model::gpu {

struct line_set {
  unsigned count;
  unsigned length;
  divisor inner;

  __device__ unsigned start_of(unsigned line) const {
    const unsigned within = inner.split(line);
    return line * length * inner.value() + within;
  }
};

template <unsigned Team, step_kind Kind>
__global__ void reduce_lines(operands data, line_set lines, combiner how, float scale) {
  const unsigned member = threadIdx.x % Team;
  const unsigned stride = lines.inner.value();
  const auto add = [](double a, double b) { return a + b; };
  const auto larger = [](float a, float b) { return lanes::max(a, b).native; };
  for (unsigned line = cuda::grid_thread() / Team; line < lines.count;
       line += cuda::grid_threads() / Team) {
    const float* in = data.in[0] + lines.start_of(line);
    double sum = 0;
    if (Kind == step_kind::reduce && how == combiner::add) {
      for (unsigned i = member; i < lines.length; i += Team) sum += in[i * stride];
      sum = over_team<Team>(sum, add);
      if (member == 0) data.out[line] = static_cast<float>(sum * scale);
    } else if (Kind == step_kind::reduce) {
      const auto combine = [how](float a, float b) {
        return combined_by_any(how, a, b, 0.0F).native;
      };
      float result = how == combiner::multiply ? 1 : in[0];
      for (unsigned i = member; i < lines.length; i += Team)
        result = combine(result, in[i * stride]);
      result = over_team<Team>(result, combine);
      if (member == 0) data.out[line] = result;
    } else {
      float most = lowest_float;
      for (unsigned i = member; i < lines.length; i += Team) most = larger(most, in[i * stride]);
      most = over_team<Team>(most, larger);
      const auto power = [&](unsigned i) { return normal_exp(in[i * stride] - most).native; };
      for (unsigned i = member; i < lines.length; i += Team) sum += power(i);
      const float reciprocal = 1 / static_cast<float>(over_team<Team>(sum, add));
      float* out = data.out + lines.start_of(line);
      for (unsigned i = member; i < lines.length; i += Team)
        out[i * stride] = power(i) * reciprocal;
    }
  }
}

template <step_kind Kind>
void launch_reduction(cuda::device& gpu, const step& each, const operands& data) {
  const axis_shape& along = each.along;
  const line_set lines{narrow(along.outer * along.inner), narrow(along.in_length),
                       divisor(along.inner)};
  if (along.inner < 8 && along.in_length >= 16) {
    gpu.launch(gpu.shape_for(std::size_t{lines.count} * warp_threads, 128),
               reduce_lines<warp_threads, Kind>, data, lines, each.combine, each.scale);
  } else {
    gpu.launch(gpu.shape_for(lines.count, 128), reduce_lines<1, Kind>, data, lines, each.combine,
               each.scale);
  }
}

}  // namespace flagrace::kernels::model::gpu
