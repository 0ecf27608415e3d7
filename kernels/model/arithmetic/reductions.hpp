#pragma once

// Steps along one axis: softmax, reductions and LRN. Where that axis is innermost it lies in the
// lanes; otherwise the lanes hold separate lines, and nothing has to cross them.

#include <algorithm>

#include "kernels/model/arithmetic/maps.hpp"

namespace flagrace::kernels::model {

/// The softmax of `stride` lines that lie side by side, each with `length` elements.
[[gnu::noinline]] inline void softmax_across(const float* in, float* out, std::size_t length,
                                             std::size_t stride) {
  for (std::size_t first = 0; first < stride; first += width) {
    const int used = lanes_for(stride - first);
    const std::size_t end = first + length * stride;
    floats most = lowest_float;
    for (std::size_t i = first; i < end; i += stride) most = lanes::max(most, lanes::load(in + i));
    floats sum = 0.0F;
    for (std::size_t i = first; i < end; i += stride) {
      const floats power = normal_exp(lanes::load(in + i) - most);
      lanes::store(out + i, power, used);
      sum += power;
    }
    const floats reciprocal = 1.0F / sum;
    for (std::size_t i = first; i < end; i += stride)
      lanes::store(out + i, lanes::load(out + i) * reciprocal, used);
  }
}

inline void softmax_along(const float* in, float* out, std::size_t length) {
  const std::size_t whole = length / width * width;
  const lanes::mask in_tail = lanes::first_lanes(static_cast<int>(length - whole));
  floats most = lanes::select(in_tail, lanes::load(in + whole), lowest_float);
  for (std::size_t i = 0; i < whole; i += width) most = lanes::max(most, lanes::load(in + i));
  most = lanes::reduce_max(most);
  floats sum = 0.0F;
  for (std::size_t i = 0; i < whole; i += width) {
    const floats power = normal_exp(lanes::load(in + i) - most);
    lanes::store(out + i, power);
    sum += power;
  }
  floats tail = 0.0F;
  if (whole < length)
    tail = lanes::select(
        in_tail, normal_exp(lanes::select(in_tail, lanes::load(in + whole) - most, 0.0F)), 0.0F);
  const floats reciprocal = 1 / lanes::reduce_sum(sum + tail);
  for (std::size_t i = 0; i < whole; i += width)
    lanes::store(out + i, lanes::load(out + i) * reciprocal);
  if (whole < length) lanes::store(out + whole, tail * reciprocal, lanes_for(length - whole));
}

/// The sum of `count` vectors, `stride` apart. Summing by halves keeps the error of a long sum
/// small.
[[gnu::noinline]] inline floats sum_of(const float* in, std::size_t count, std::size_t stride) {
  if (count > 256)
    return sum_of(in, count / 2, stride) +
           sum_of(in + count / 2 * stride, count - count / 2, stride);
  floats sums[4] = {0.0F, 0.0F, 0.0F, 0.0F};
  for (; count >= 4; count -= 4) {
    FLAGRACE_UNROLL
    for (int i = 0; i < 4; ++i, in += stride) sums[i] += lanes::load(in);
  }
  for (; count > 0; --count, in += stride) sums[0] += lanes::load(in);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// The base of the tasks over `along`.
class axis_task : public task {
 public:
  axis_task(const step& each, const tensor_memory& memory)
      : step_(each), along_(each.along), in_(memory.in(each, 0)), out_(memory.out(each)) {}

 protected:
  const step& step_;
  axis_shape along_;
  const float* in_;
  float* out_;
};

class softmax_task : public axis_task {
 public:
  using axis_task::axis_task;

  void run(float* /*scratch*/) override {
    const std::size_t size = along_.in_length * along_.inner;
    for (std::size_t first = 0; first < along_.outer * size; first += size) {
      if (along_.inner == 1) {
        softmax_along(in_ + first, out_ + first, size);
      } else {
        softmax_across(in_ + first, out_ + first, along_.in_length, along_.inner);
      }
    }
  }
};

class reduce_task : public axis_task {
 public:
  using axis_task::axis_task;

  void run(float* /*scratch*/) override {
    const std::size_t length = along_.in_length;
    const std::size_t inner = along_.inner;
    for (std::size_t outer = 0; outer < along_.outer; ++outer) {
      const float* in = in_ + outer * length * inner;
      if (inner == 1) {
        out_[outer] = along_line(in, length) * step_.scale;
        continue;
      }
      for (std::size_t i = 0; i < inner; i += width) {
        lanes::store(out_ + outer * inner + i, of_vectors(in + i, length, inner) * step_.scale,
                     lanes_for(inner - i));
      }
    }
  }

 private:
  floats of_vectors(const float* in, std::size_t count, std::size_t stride) const {
    if (step_.combine == combiner::add) return sum_of(in, count, stride);
    floats result = lanes::load(in);
    for (std::size_t i = 1; i < count; ++i) {
      result = combined_by_any(step_.combine, result, lanes::load(in + i * stride), 0.0F);
    }
    return result;
  }

  float along_line(const float* in, std::size_t length) const {
    const std::size_t vectors = length / width;
    const int rest = static_cast<int>(length % width);
    const floats tail = lanes::load(in + vectors * width, rest);
    if (step_.combine == combiner::add) return lanes::reduce_sum(sum_of(in, vectors, width) + tail);
    const bool is_product = step_.combine == combiner::multiply;
    floats all = lanes::select(lanes::first_lanes(rest), tail, is_product ? 1 : in[0]);
    if (vectors > 0)
      all = combined_by_any(step_.combine, all, of_vectors(in, vectors, width), 0.0F);
    if (!is_product)
      return step_.combine == combiner::maximum ? lanes::reduce_max(all) : lanes::reduce_min(all);
    float lane[width];
    lanes::store(lane, all);
    for (std::size_t i = 1; i < width; ++i) lane[0] *= lane[i];
    return lane[0];
  }
};

class lrn_task : public axis_task {
 public:
  lrn_task(const step& each, const tensor_memory& memory)
      : axis_task(each, memory),
        pitch_(each.lrn.before + along_.in_length + each.lrn.after),
        squares_(block_pixels * pitch_) {}

  void run(float* /*scratch*/) override {
    const lrn_terms terms = step_.lrn;
    const std::size_t channels = along_.in_length;
    for (std::size_t first = 0; first < along_.outer; first += block_pixels) {
      const std::size_t pixels = std::min(block_pixels, along_.outer - first);
      const sheet::operand block{in_ + first * channels, channels, 1};
      combine_rows<combiner::multiply, 0>(
          {pixels, channels, {block, block}, squares_.data() + terms.before, pitch_, 1});
      for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
        for (std::size_t channel = 0; channel < channels; channel += width) {
          const float* squares = squares_.data() + pixel * pitch_ + channel;
          floats sum = lanes::load(squares);
          for (std::size_t k = 1; k <= terms.before + terms.after; ++k)
            sum += lanes::load(squares + k);
          const std::size_t at = (first + pixel) * channels + channel;
          lanes::store(out_ + at, lrn_of(lanes::load(in_ + at), sum, terms),
                       lanes_for(channels - channel));
        }
      }
    }
  }

 private:
  /// Squares are stored well before they are read, since a load that spans two recent stores
  /// stalls.
  static constexpr std::size_t block_pixels = 16;

  std::size_t pitch_;
  /// Each pixel's squares, between zeros for the channels that do not exist.
  float_buffer squares_;
};

}  // namespace flagrace::kernels::model
