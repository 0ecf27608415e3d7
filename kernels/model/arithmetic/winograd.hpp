#pragma once

// Convolutions of three taps by Winograd's F(4, 3), as Lavin and Gray apply it: along an axis, four
// outputs take six multiplications in place of twelve. The image is cut into patches, each patch
// is transformed, and each of its 6 or 36 points then has a product of its own over the channels.

#include <algorithm>
#include <vector>

#include "kernels/model/arithmetic/images.hpp"
#include "kernels/model/arithmetic/products.hpp"

namespace flagrace::kernels::model {

/// The points of a patch along an axis, and the outputs that it gives.
constexpr std::size_t patch_points(std::size_t taps) { return taps == 3 ? 6 : 1; }
constexpr std::size_t patch_outputs(std::size_t taps) { return taps == 3 ? 4 : 1; }

// The transforms for the points 0, 1, -1, 2, -2 and infinity, in place.

FLAGRACE_INLINE void transform_inputs(floats (&)[1]) {}
FLAGRACE_INLINE void transform_inputs(floats (&d)[6]) {
  const floats even_one = lanes::fma(d[2], -4.0F, d[4]);
  const floats odd_one = lanes::fma(d[1], -4.0F, d[3]);
  const floats even_two = d[4] - d[2];
  const floats odd_two = d[3] - d[1];
  d[0] = lanes::fma(d[0] - d[2], 4.0F, even_two);
  d[5] = lanes::fma(odd_two, -4.0F, d[5] - d[3]);
  d[1] = even_one + odd_one;
  d[2] = even_one - odd_one;
  d[3] = lanes::fma(odd_two, 2.0F, even_two);
  d[4] = lanes::fma(odd_two, -2.0F, even_two);
}

/// Leaves the outputs in the first four.
FLAGRACE_INLINE void transform_sums(floats (&)[1]) {}
FLAGRACE_INLINE void transform_sums(floats (&m)[6]) {
  const floats even_one = m[1] + m[2];
  const floats odd_one = m[1] - m[2];
  const floats even_two = m[3] + m[4];
  const floats odd_two = m[3] - m[4];
  m[0] += even_one + even_two;
  m[1] = lanes::fma(odd_two, 2.0F, odd_one);
  m[2] = lanes::fma(even_two, 4.0F, even_one);
  m[3] = lanes::fma(odd_two, 8.0F, odd_one) + m[5];
}

/// What a tap's weight adds to a point's.
inline float tap_share(std::size_t taps, std::size_t point, std::size_t tap) {
  static constexpr float shares[6][3] = {{1.0F / 4, 0, 0},
                                         {-1.0F / 6, -1.0F / 6, -1.0F / 6},
                                         {-1.0F / 6, 1.0F / 6, -1.0F / 6},
                                         {1.0F / 24, 1.0F / 12, 1.0F / 6},
                                         {1.0F / 24, -1.0F / 12, 1.0F / 6},
                                         {0, 0, 1}};
  return taps == 1 ? 1 : shares[point][tap];
}

class winograd_task : public image_task {
 public:
  static bool suits(const window_shape& window) {
    const window_axis* axis = window.axis;
    std::size_t patches = 1;
    std::size_t points = 1;
    for (std::size_t d = 1; d < 3; ++d) {
      const bool is_dense = axis[d].stride == 1 && axis[d].dilation == 1;
      if (!(axis[d].taps == 1 || (axis[d].taps == 3 && is_dense))) return false;
      patches *= divide_up(axis[d].out, patch_outputs(axis[d].taps));
      points *= patch_points(axis[d].taps);
    }
    // With few channels the transforms cost more than they save, and with few patches the weights,
    // which are two or four times as many, take longer to load than to use.
    const std::size_t channels =
        window.in_channels * window.out_channels / (window.in_channels + window.out_channels);
    return window.groups == 1 && window.in_channel_stride == 1 &&
           axis[0].in + axis[0].out + axis[0].taps == 3 && channels >= 10 && patches >= 6 &&
           4 * patches * points <= 3 * window.pixels() * window.taps();
  }

  [[gnu::cold]] winograd_task(const step& each, const tensor_memory& memory)
      : image_task(each, memory),
        down_(window_.axis[1]),
        across_(window_.axis[2]),
        then_(each.then),
        bias_(memory.in(each, 2)),
        points_(patch_points(down_.taps) * patch_points(across_.taps)),
        patches_across_(divide_up(across_.out, patch_outputs(across_.taps))),
        patches_(patches_across_ * divide_up(down_.out, patch_outputs(down_.taps))),
        block_(divide_up(patches_, divide_up(patches_, 24))),
        in_pitch_(round_up(window_.in_channels, width)),
        filters_(std::min(round_up(window_.out_channels, width),
                          std::max<std::size_t>(32, shared_panel_vectors * width))),
        // An odd number of cache lines apart, or the points of a patch would share a set of the
        // cache.
        input_stride_((divide_up(block_ * in_pitch_, 16) | 1U) * 16),
        sum_stride_((divide_up(block_ * filters_, 16) | 1U) * 16),
        zeros_(in_pitch_),
        row_offsets_(evenly_spaced(block_, in_pitch_)),
        depth_offsets_(evenly_spaced(window_.in_channels, 1)) {
    for (std::size_t first = 0; first < window_.out_channels; first += filters_)
      pack(memory.in(each, 1), first);
  }

  std::size_t scratch_floats() const override {
    return packed_matrix::scratch_floats + filters_ + points_ * (input_stride_ + sum_stride_);
  }

 private:
  /// Adds a matrix for each point, with the filters from `first` on.
  [[gnu::cold]] void pack(const float* weights, std::size_t first) {
    const std::size_t used = std::min(filters_, window_.out_channels - first);
    const std::size_t taps = window_.taps();
    const std::size_t columns = round_up(used, width);
    const float_buffer matrix(columns * window_.in_channels);
    for (std::size_t point = 0; point < points_; ++point) {
      float shares[9];
      for (std::size_t tap = 0; tap < taps; ++tap) {
        shares[tap] =
            tap_share(down_.taps, point / patch_points(across_.taps), tap / across_.taps) *
            tap_share(across_.taps, point % patch_points(across_.taps), tap % across_.taps);
      }
      const float* weight = weights + first * window_.in_channels * taps;
      for (std::size_t i = 0; i < used * window_.in_channels; ++i) {
        float sum = 0;
        for (std::size_t tap = 0; tap < taps; ++tap) sum += shares[tap] * *weight++;
        matrix.data()[i] = sum;
      }
      weights_.emplace_back(block_, window_.in_channels, columns, activation())
          .pack(matrix.data(), depth_offsets_, window_.in_channels, nullptr);
    }
  }

  void run_images(const float* in, float* out, std::size_t count, float* scratch) override {
    for (; count > 0; --count, in += window_.in_image_stride, out += out_image_stride()) {
      if (across_.taps == 1) {
        run_image<3, 1>(in, out, scratch);
      } else if (down_.taps == 1) {
        run_image<1, 3>(in, out, scratch);
      } else {
        run_image<3, 3>(in, out, scratch);
      }
      activate_unless_clamp(then_, out, window_.pixels(), window_.out_channels, window_.out_pitch);
    }
  }

  /// A block of patches, and a few filters, at a time, so that their sums stay in the cache.
  template <std::size_t Down, std::size_t Across>
  void run_image(const float* in, float* out, float* scratch) const {
    float* nowhere = scratch + packed_matrix::scratch_floats;
    float* inputs = nowhere + filters_;
    float* sums = inputs + points_ * input_stride_;
    for (std::size_t first = 0; first < patches_; first += block_) {
      // The last block is filled up with the last patch.
      for (std::size_t i = 0; i < block_; ++i) {
        read_patch<Down, Across>(in, std::min(first + i, patches_ - 1), inputs + i * in_pitch_);
      }
      const packed_matrix* weights = weights_.data();
      for (std::size_t filter = 0; filter < window_.out_channels; filter += filters_) {
        for (std::size_t point = 0; point < points_; ++point, ++weights) {
          weights->multiply(inputs + point * input_stride_, row_offsets_, 0, depth_offsets_,
                            sums + point * sum_stride_, filters_, scratch);
        }
        for (std::size_t i = 0; i < std::min(block_, patches_ - first); ++i) {
          write_patch<Down, Across>(sums + i * filters_, first + i, filter, out, nowhere);
        }
      }
    }
  }

  template <std::size_t Down, std::size_t Across>
  [[gnu::noinline]] void read_patch(const float* image, std::size_t patch, float* to) const {
    constexpr std::size_t rows = patch_points(Down);
    constexpr std::size_t columns = patch_points(Across);
    // Before the image, these wrap around to beyond it.
    const std::size_t top =
        patch / patches_across_ * patch_outputs(Down) * down_.stride - down_.pad_before;
    const std::size_t left =
        patch % patches_across_ * patch_outputs(Across) * across_.stride - across_.pad_before;
    const float* pixel[rows][columns];
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t x = 0; x < columns; ++x) {
        pixel[y][x] =
            top + y < down_.in && left + x < across_.in
                ? image + (top + y) * window_.in_stride[1] + (left + x) * window_.in_stride[2]
                : zeros_.data();
      }
    }
    const std::size_t stride = input_stride_;
    for (std::size_t channel = 0, end = in_pitch_; channel < end; channel += width) {
      floats half[columns][rows];
      for (std::size_t x = 0; x < columns; ++x) {
        floats line[rows];
        FLAGRACE_UNROLL
        for (std::size_t y = 0; y < rows; ++y) line[y] = lanes::load(pixel[y][x] + channel);
        transform_inputs(line);
        FLAGRACE_UNROLL
        for (std::size_t y = 0; y < rows; ++y) half[x][y] = line[y];
      }
      for (std::size_t y = 0; y < rows; ++y) {
        floats line[columns];
        FLAGRACE_UNROLL
        for (std::size_t x = 0; x < columns; ++x) line[x] = half[x][y];
        transform_inputs(line);
        FLAGRACE_UNROLL
        for (std::size_t x = 0; x < columns; ++x)
          lanes::store(to + (y * columns + x) * stride + channel, line[x]);
      }
    }
  }

  /// The outputs that fall outside the image go `nowhere`.
  template <std::size_t Down, std::size_t Across>
  [[gnu::noinline]] void write_patch(const float* sums, std::size_t patch, std::size_t first_filter,
                                     float* image, float* nowhere) const {
    constexpr std::size_t points_down = patch_points(Down);
    constexpr std::size_t points_across = patch_points(Across);
    constexpr std::size_t rows = patch_outputs(Down);
    constexpr std::size_t columns = patch_outputs(Across);
    const std::size_t top = patch / patches_across_ * rows;
    const std::size_t left = patch % patches_across_ * columns;
    float* pixel[rows][columns];
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t x = 0; x < columns; ++x) {
        pixel[y][x] =
            top + y < down_.out && left + x < across_.out
                ? image + ((top + y) * across_.out + left + x) * window_.out_pitch + first_filter
                : nowhere;
      }
    }
    const std::size_t stride = sum_stride_;
    const std::size_t used = std::min(filters_, window_.out_channels - first_filter);
    const activation then = then_;
    for (std::size_t filter = 0; filter < used; filter += width) {
      floats half[points_across][rows];
      for (std::size_t x = 0; x < points_across; ++x) {
        floats line[points_down];
        FLAGRACE_UNROLL
        for (std::size_t y = 0; y < points_down; ++y) {
          line[y] = lanes::load(sums + (y * points_across + x) * stride + filter);
        }
        transform_sums(line);
        FLAGRACE_UNROLL
        for (std::size_t y = 0; y < rows; ++y) half[x][y] = line[y];
      }
      const floats bias = lanes::load(bias_ + first_filter + filter);
      const int lanes_used = lanes_for(used - filter);
      for (std::size_t y = 0; y < rows; ++y) {
        floats line[points_across];
        FLAGRACE_UNROLL
        for (std::size_t x = 0; x < points_across; ++x) line[x] = half[x][y];
        transform_sums(line);
        floats results[columns];
        FLAGRACE_UNROLL
        for (std::size_t x = 0; x < columns; ++x) results[x] = line[x] + bias;
        clamp_in_registers(then, results);
        FLAGRACE_UNROLL
        for (std::size_t x = 0; x < columns; ++x)
          lanes::store(pixel[y][x] + filter, results[x], lanes_used);
      }
    }
  }

  window_axis down_;
  window_axis across_;
  activation then_;
  const float* bias_;
  std::size_t points_;
  std::size_t patches_across_;
  std::size_t patches_;
  std::size_t block_;
  std::size_t in_pitch_;
  std::size_t filters_;
  /// From one point's numbers to the next's.
  std::size_t input_stride_;
  std::size_t sum_stride_;
  float_buffer zeros_;
  offset_table row_offsets_;
  offset_table depth_offsets_;
  /// For each few filters, a matrix for each point.
  std::vector<packed_matrix> weights_;
};

}  // namespace flagrace::kernels::model
