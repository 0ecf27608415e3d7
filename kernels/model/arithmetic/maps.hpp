#pragma once

// Steps that treat each element alone: activations, broadcast arithmetic and copies.

#include <algorithm>

#include "kernels/model/arithmetic/elements.hpp"
#include "kernels/model/arithmetic/indexing.hpp"
#include "kernels/model/arithmetic/task.hpp"

namespace flagrace::kernels::model {

/// `in` may be `out`.
[[gnu::noinline]] inline void activate(const activation& then, const float* in, float* out,
                                       std::size_t count) {
  const floats a = then.a;
  const floats b = then.b;
  const std::size_t whole = count / width * width;
  // A last, partial vector goes through the same loop, as a copy that no stray value can slow down.
  float tail[width];
  lanes::store(tail, lanes::load(in + whole, static_cast<int>(count - whole)));
  with_activation(then.function, [&](auto tag) {
    const auto through = [&](const float* from, float* to, std::size_t size)
        __attribute__((noinline)) {
      const floats own_a = a;
      const floats own_b = b;
      for (std::size_t i = 0; i < size; i += width) {
        lanes::store(to + i,
                     activated<decltype(tag)::function>(lanes::load(from + i), own_a, own_b));
      }
    };
    through(in, out, whole);
    if (whole < count) through(tail, tail, width);
  });
  if (whole < count) lanes::store(out + whole, lanes::load(tail), static_cast<int>(count - whole));
}

/// Relu and Clip, which are cheap enough to apply to sums while they are in registers.
FLAGRACE_INLINE bool is_clamp(const activation& then) {
  return then.function == activation::kind::relu || then.function == activation::kind::clip;
}

template <int Count>
FLAGRACE_INLINE void clamp_in_registers(const activation& then, floats (&sums)[Count]) {
  if (!is_clamp(then)) return;
  const floats low = then.a;
  FLAGRACE_UNROLL
  for (int i = 0; i < Count; ++i) sums[i] = lanes::max(sums[i], low);
  if (then.function == activation::kind::relu) return;
  const floats high = then.b;
  FLAGRACE_UNROLL
  for (int i = 0; i < Count; ++i) sums[i] = lanes::min(sums[i], high);
}

/// Applies an activation that `clamp_in_registers` does not, to rows that are still in the cache.
inline void activate_unless_clamp(const activation& then, float* out, std::size_t rows,
                                  std::size_t columns, std::size_t pitch) {
  if (then.function == activation::kind::none || is_clamp(then)) return;
  if (pitch == columns) return activate(then, out, out, rows * columns);
  for (std::size_t row = 0; row < rows; ++row)
    activate(then, out + row * pitch, out + row * pitch, columns);
}

/// The two innermost loops of a map.
struct sheet {
  struct operand {
    const float* first = nullptr;
    std::size_t row_stride = 0;
    std::size_t stride = 0;
  };
  std::size_t rows = 1;
  std::size_t columns = 0;
  operand in[3];
  float* out = nullptr;
  std::size_t out_row_stride = 0;
  std::size_t out_stride = 0;
};

/// Where each operand is contiguous or repeats one value along a row, as bit i of `Repeats` says.
template <combiner How, unsigned Repeats>
void combine_rows(const sheet area) {
  constexpr std::size_t operands = operands_of(How);
  for (std::size_t row = 0; row < area.rows; ++row) {
    const float* in[3] = {};
    floats x[3] = {0.0F, 0.0F, 0.0F};
    FLAGRACE_UNROLL
    for (std::size_t i = 0; i < operands; ++i) {
      in[i] = area.in[i].first + row * area.in[i].row_stride;
      if ((Repeats >> i & 1U) != 0) x[i] = *in[i];
    }
    const auto result_at = [&](std::size_t column) {
      FLAGRACE_UNROLL
      for (std::size_t i = 0; i < operands; ++i) {
        if ((Repeats >> i & 1U) == 0) x[i] = lanes::load(in[i] + column);
      }
      return combined(How, x[0], x[1], x[2]);
    };
    float* out = area.out + row * area.out_row_stride;
    std::size_t column = 0;
    for (; column + width <= area.columns; column += width)
      lanes::store(out + column, result_at(column));
    if (column < area.columns)
      lanes::store(out + column, result_at(column), lanes_for(area.columns - column));
  }
}

/// For any combiner and any strides.
[[gnu::noinline]] inline void combine_any(combiner how, const sheet& area) {
  for (std::size_t row = 0; row < area.rows; ++row) {
    for (std::size_t column = 0; column < area.columns; column += width) {
      const int used = lanes_for(area.columns - column);
      floats x[3] = {0.0F, 0.0F, 0.0F};
      float lane[width] = {};
      for (std::size_t i = 0; i < operands_of(how); ++i) {
        const sheet::operand& in = area.in[i];
        const float* first = in.first + row * in.row_stride + column * in.stride;
        for (int k = 0; in.stride > 1 && k < used; ++k)
          lane[k] = first[static_cast<std::size_t>(k) * in.stride];
        x[i] = in.stride == 0 ? *first : lanes::load(in.stride == 1 ? first : lane);
      }
      const floats result = combined_by_any(how, x[0], x[1], x[2]);
      float* out = area.out + row * area.out_row_stride + column * area.out_stride;
      lanes::store(area.out_stride == 1 ? out : lane, result, used);
      for (int k = 0; area.out_stride != 1 && k < used; ++k)
        out[static_cast<std::size_t>(k) * area.out_stride] = lane[k];
    }
  }
}

/// Copies with any strides. Where that transposes, blocks of 4 rows move through registers.
inline void copy_strided(const sheet area) {
  const sheet::operand in = area.in[0];
  const bool transposes = in.row_stride == 1 && area.out_stride == 1;
  const std::size_t block_columns = transposes ? area.columns / width * width : 0;
  const std::size_t block_rows = area.rows / 4 * 4;
  for (std::size_t row = 0; row < block_rows; row += 4) {
    for (std::size_t column = 0; column < block_columns; column += width) {
      const float* sources[width];
      FLAGRACE_UNROLL
      for (std::size_t lane = 0; lane < width; ++lane)
        sources[lane] = in.first + row + (column + lane) * in.stride;
      floats block[4];
      lanes::load_rows<4>(sources, block);
      FLAGRACE_UNROLL
      for (std::size_t k = 0; k < 4; ++k)
        lanes::store(area.out + (row + k) * area.out_row_stride + column, block[k]);
    }
  }
  for (std::size_t row = 0; row < area.rows; ++row) {
    for (std::size_t column = row < block_rows ? block_columns : 0; column < area.columns;
         ++column) {
      area.out[row * area.out_row_stride + column * area.out_stride] =
          in.first[row * in.row_stride + column * in.stride];
    }
  }
}

template <combiner How>
void combine_sheet(const sheet& area) {
  constexpr std::size_t operands = operands_of(How);
  unsigned repeats = 0;
  bool is_regular = area.out_stride == 1;
  for (std::size_t i = 0; i < operands; ++i) {
    repeats |= area.in[i].stride == 0 ? 1U << i : 0U;
    is_regular = is_regular && area.in[i].stride <= 1;
  }
  if (is_regular && repeats == 0) return combine_rows<How, 0>(area);
  if constexpr (How == combiner::copy) {
    copy_strided(area);
  } else {
    // For `multiply_add`: a batch normalisation over planes, and a Gemm's bias.
    constexpr unsigned other = How == combiner::multiply_add ? 0b110 : 0b01;
    if (is_regular && repeats == other) return combine_rows<How, other>(area);
    if (is_regular && repeats == 0b10) return combine_rows<How, 0b10>(area);
    combine_any(How, area);
  }
}

[[gnu::noinline]] inline void map_sheet(combiner how, const sheet& area) {
  switch (how) {
    case combiner::copy:
      return combine_sheet<combiner::copy>(area);
    case combiner::add:
      return combine_sheet<combiner::add>(area);
    case combiner::subtract:
      return combine_sheet<combiner::subtract>(area);
    case combiner::multiply:
      return combine_sheet<combiner::multiply>(area);
    case combiner::divide:
      return combine_sheet<combiner::divide>(area);
    case combiner::multiply_add:
      return combine_sheet<combiner::multiply_add>(area);
    default:
      return combine_any(how, area);
  }
}

/// All the loops of a map, without its activation.
[[gnu::noinline]] inline void map_loops(combiner how, const loop_nest& loops,
                                        const float* const* in, float* out) {
  const std::size_t last = loops.rank - 1;
  const std::size_t outer = last == 0 ? 0 : last - 1;
  const std::size_t sheets = positions_of(loops, outer);
  for (std::size_t position = 0; position < sheets; ++position) {
    const loop_offsets at = offsets_at(loops, outer, position);
    sheet area{last == 0 ? 1 : loops.extent[outer],
               loops.extent[last],
               {},
               out + at.out,
               loops.out_stride[outer],
               loops.out_stride[last]};
    for (std::size_t i = 0; i < operands_of(how); ++i) {
      area.in[i] = {in[i] + at.in[i], loops.in_stride[i][outer], loops.in_stride[i][last]};
    }
    map_sheet(how, area);
  }
}

/// A map with an activation has a buffer to itself, which it fills without gaps.
class map_task : public task {
 public:
  map_task(const step& each, const tensor_memory& memory)
      : step_(each),
        in_{memory.in(each, 0), memory.in(each, 1), memory.in(each, 2)},
        out_(memory.out(each)) {}

  void run(float* /*scratch*/) override {
    const loop_nest& loops = step_.loops;
    if (step_.then.function == activation::kind::none)
      return map_loops(step_.combine, loops, in_, out_);
    const bool is_flat =
        step_.combine == combiner::copy && loops.rank == 1 && loops.in_stride[0][0] == 1;
    if (!is_flat) map_loops(step_.combine, loops, in_, out_);
    activate(step_.then, is_flat ? in_[0] : out_, out_, positions_of(loops, loops.rank));
  }

 private:
  const step& step_;
  const float* in_[3];
  float* out_;
};

}  // namespace flagrace::kernels::model
