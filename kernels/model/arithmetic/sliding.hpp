#pragma once

// Windows that keep the channels apart, with the channels in the lanes: pooling and depthwise
// convolution.

#include <algorithm>
#include <vector>

#include "kernels/model/arithmetic/images.hpp"
#include "kernels/model/arithmetic/maps.hpp"

namespace flagrace::kernels::model {

template <step_kind Kind>
class sliding_task : public image_task {
 public:
  sliding_task(const step& each, const tensor_memory& memory)
      : image_task(each, memory),
        step_(each),
        weight_pitch_(round_up(window_.in_channels, width)),
        taps_(window_.taps()) {
    const window_axis& across = window_.axis[2];
    const auto is_whole = [&](std::size_t x) {
      return taps_on_input(across, x).size() == across.taps;
    };
    while (inside_.first < across.out && !is_whole(inside_.first)) ++inside_.first;
    for (inside_.end = inside_.first; inside_.end < across.out && is_whole(inside_.end);)
      ++inside_.end;

    if constexpr (Kind == step_kind::depthwise) {
      // A row of bias, then a row for each tap.
      weights_ = float_buffer((taps_.size() + 1) * weight_pitch_);
      std::copy_n(memory.in(each, 2), window_.in_channels, weights_.data());
      const float* plain = memory.in(each, 1);
      for (std::size_t channel = 0; channel < window_.in_channels; ++channel) {
        for (std::size_t t = 1; t <= taps_.size(); ++t)
          weights_.data()[t * weight_pitch_ + channel] = *plain++;
      }
    }
  }

 private:
  void run_images(const float* in, float* out, std::size_t images, float* /*scratch*/) override {
    const std::size_t line_pixels = window_.axis[2].out;
    for (std::size_t image = 0; image < images; ++image) {
      for (std::size_t z = 0; z < window_.axis[0].out; ++z) {
        for (std::size_t y = 0; y < window_.axis[1].out;
             ++y, out += line_pixels * window_.out_pitch) {
          // Pixels that overlap the left or right border each have taps of their own.
          for (std::size_t x = 0, count = 0; x < line_pixels; x += count) {
            count = x == inside_.first ? std::max<std::size_t>(inside_.size(), 1) : 1;
            slide(find_taps(z, y, x), in + image * window_.in_image_stride,
                  out + x * window_.out_pitch, count);
          }
          activate_unless_clamp(step_.then, out, line_pixels, window_.in_channels,
                                window_.out_pitch);
        }
      }
    }
  }

  static constexpr int row_pixels = 10;

  struct tap {
    std::size_t in_offset;
    std::size_t weight_offset;
  };

  /// What the pixels of a run share.
  struct run_terms {
    const tap* first;
    const tap* end;
    float reciprocal;
  };

  run_terms find_taps(std::size_t z, std::size_t y, std::size_t x) {
    const window_axis* axis = window_.axis;
    const index_range deep = taps_on_input(axis[0], z);
    const index_range down = taps_on_input(axis[1], y);
    const index_range across = taps_on_input(axis[2], x);
    tap* next = taps_.data();
    for (std::size_t i = deep.first; i < deep.end; ++i) {
      for (std::size_t j = down.first; j < down.end; ++j) {
        const std::size_t line = tap_source(axis[0], z, i) * window_.in_stride[0] +
                                 tap_source(axis[1], y, j) * window_.in_stride[1];
        for (std::size_t k = across.first; k < across.end; ++k) {
          *next++ = {line + tap_source(axis[2], x, k) * window_.in_stride[2],
                     (1 + (i * axis[1].taps + j) * axis[2].taps + k) * weight_pitch_};
        }
      }
    }
    std::size_t divisor = 1;
    if constexpr (Kind == step_kind::average_pool) {
      const bool counts = step_.counts_padding;
      divisor = taps_averaged(axis[0], z, counts) * taps_averaged(axis[1], y, counts) *
                taps_averaged(axis[2], x, counts);
    }
    return {taps_.data(), next, 1 / static_cast<float>(std::max<std::size_t>(divisor, 1))};
  }

  [[gnu::noinline]] void slide(const run_terms& terms, const float* in, float* out,
                               std::size_t count) const {
    constexpr std::size_t together = 4;
    const std::size_t in_step = window_.axis[2].stride * window_.in_stride[2];
    if constexpr (Kind == step_kind::depthwise) {
      const window_axis& across = window_.axis[2];
      if (count >= row_pixels && across.taps == 3 && across.dilation == 1 &&
          window_.in_channels >= width) {
        if (across.stride == 1) return slide_three<1>(terms, in, out, count);
        if (across.stride == 2) return slide_three<2>(terms, in, out, count);
      }
    }
    if (count < together) {
      for (std::size_t x = 0; x < count; ++x)
        all_channels<1, 4>(terms, in + x * in_step, in_step, out + x * window_.out_pitch);
      return;
    }
    for (std::size_t next = 0; next < count; next += together) {
      // The last group overlaps the one before it, which is quicker than a remainder.
      const std::size_t x = std::min(next, count - together);
      all_channels<together, 2>(terms, in + x * in_step, in_step, out + x * window_.out_pitch);
    }
  }

  /// For three taps across. Neighbouring windows overlap, so a pixel that is loaded once serves up
  /// to three sums. The last pixels and channels overlap those before them.
  template <int Stride>
  [[gnu::noinline]] void slide_three(const run_terms terms, const float* in, float* out,
                                     std::size_t count) const {
    constexpr int columns = (row_pixels - 1) * Stride + 3;
    const std::size_t channels = window_.in_channels;
    const std::size_t in_pitch = window_.in_stride[2];
    const std::size_t out_pitch = window_.out_pitch;
    const activation then = step_.then;
    for (std::size_t next = 0; next < count; next += row_pixels) {
      const std::size_t x = std::min<std::size_t>(next, count - row_pixels);
      for (std::size_t first = 0; first < channels; first += width) {
        const std::size_t channel = std::min(first, channels - width);
        const float* weights = weights_.data() + channel;
        floats sums[row_pixels];
        FLAGRACE_UNROLL
        for (floats& sum : sums) sum = lanes::load(weights);
        for (const tap* row = terms.first; row != terms.end; row += 3) {
          const floats weight[3] = {lanes::load(weights + row[0].weight_offset),
                                    lanes::load(weights + row[1].weight_offset),
                                    lanes::load(weights + row[2].weight_offset)};
          const float* pixel = in + row->in_offset + x * Stride * in_pitch + channel;
          FLAGRACE_UNROLL
          for (int column = 0; column < columns; ++column, pixel += in_pitch) {
            const floats value = lanes::load(pixel);
            // It emits nothing, but keeps GCC from loading the value again for each sum.
            if constexpr (width > 1) __atomic_signal_fence(__ATOMIC_SEQ_CST);
            FLAGRACE_UNROLL
            for (int k = 0; k < 3; ++k) {
              const int p = (column - k) / Stride;
              if (column >= k && (column - k) % Stride == 0 && p < row_pixels)
                sums[p] = lanes::fma(value, weight[k], sums[p]);
            }
          }
        }
        clamp_in_registers(then, sums);
        float* to = out + x * out_pitch + channel;
        FLAGRACE_UNROLL
        for (int p = 0; p < row_pixels; ++p, to += out_pitch) lanes::store(to, sums[p]);
      }
    }
  }

  template <int Pixels, int Vectors>
  FLAGRACE_INLINE void all_channels(const run_terms& terms, const float* in, std::size_t in_step,
                                    float* out) const {
    const std::size_t channels = window_.in_channels;
    std::size_t channel = 0;
    for (; channel + Vectors * width <= channels; channel += Vectors * width) {
      tile<Pixels, Vectors>(terms, in, in_step, out, channel, lanes::width);
    }
    for (; channel < channels; channel += width)
      tile<Pixels, 1>(terms, in, in_step, out, channel, lanes_for(channels - channel));
  }

  /// Reads whole vectors, and stores the first `used` lanes of each.
  template <int Pixels, int Vectors>
  FLAGRACE_INLINE void tile(const run_terms& terms, const float* in, std::size_t in_step,
                            float* out, std::size_t channel, int used) const {
    constexpr int lane_count = lanes::width;
    const float* weights = Kind == step_kind::depthwise ? weights_.data() + channel : nullptr;
    floats sums[Pixels * Vectors];
    FLAGRACE_UNROLL
    for (int i = 0; i < Pixels * Vectors; ++i) {
      sums[i] = Kind == step_kind::max_pool ? lowest_float : 0.0F;
      if constexpr (Kind == step_kind::depthwise)
        sums[i] = lanes::load(weights + i % Vectors * lane_count);
    }
    for (const tap* each = terms.first; each != terms.end; ++each) {
      const float* pixel = in + channel + each->in_offset;
      FLAGRACE_UNROLL
      for (int p = 0; p < Pixels; ++p, pixel += in_step) {
        FLAGRACE_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          const floats x = lanes::load(pixel + v * lane_count);
          floats& sum = sums[p * Vectors + v];
          if constexpr (Kind == step_kind::depthwise) {
            sum = lanes::fma(x, lanes::load(weights + each->weight_offset + v * lane_count), sum);
          } else {
            sum = Kind == step_kind::max_pool ? lanes::max(sum, x) : sum + x;
          }
        }
      }
    }
    if constexpr (Kind == step_kind::depthwise) clamp_in_registers(step_.then, sums);
    const std::size_t pitch = window_.out_pitch;
    out += channel;
    FLAGRACE_UNROLL
    for (int p = 0; p < Pixels; ++p, out += pitch) {
      FLAGRACE_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const floats sum = sums[p * Vectors + v];
        lanes::store(out + v * lane_count,
                     Kind == step_kind::average_pool ? sum * terms.reciprocal : sum, used);
      }
    }
  }

  const step& step_;
  std::size_t weight_pitch_;
  float_buffer weights_;
  /// The pixels of a line whose windows lie within it.
  index_range inside_;
  std::vector<tap> taps_;
};

}  // namespace flagrace::kernels::model
