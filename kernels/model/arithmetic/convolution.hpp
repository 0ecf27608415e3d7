#pragma once

// Direct convolution: a product whose rows are the output pixels, read in place from the image.

#include <algorithm>
#include <vector>

#include "kernels/model/arithmetic/images.hpp"
#include "kernels/model/arithmetic/products.hpp"

namespace flagrace::kernels::model {

class conv_task : public image_task {
 public:
  conv_task(const step& each, const tensor_memory& memory)
      : image_task(each, memory), channel_stride_(window_.in_channel_stride) {
    std::copy_n(window_.in_stride, 3, stride_);
    const auto is_padded = [](const window_axis& axis) {
      return axis.pad_before + axis.pad_after > 0;
    };
    if (std::any_of(window_.axis, window_.axis + 3, is_padded)) plan_padding();
    pixel_offsets_ = grid(&window_axis::out, &window_axis::stride);

    // The depth runs through the image in the order of memory.
    const offset_table taps = grid(&window_axis::taps, &window_axis::dilation);
    const std::size_t channels = window_.in_channels / window_.groups;
    const std::size_t filters = window_.out_channels / window_.groups;
    const std::size_t depth = channels * taps.size();
    offset_table weight_offsets(depth);
    depth_offsets_.resize(depth);
    for (std::size_t channel = 0; channel < channels; ++channel) {
      for (std::size_t tap = 0; tap < taps.size(); ++tap) {
        const std::size_t stored = channel * taps.size() + tap;
        const std::size_t k = channel_stride_ == 1 ? tap * channels + channel : stored;
        depth_offsets_[k] = static_cast<std::uint32_t>(taps[tap] + channel * channel_stride_);
        weight_offsets[k] = static_cast<std::uint32_t>(stored);
      }
    }
    for (std::size_t filter = 0; filter < window_.out_channels; filter += filters) {
      groups_.emplace_back(window_.pixels(), depth, filters, each.then)
          .pack(memory.in(each, 1) + filter * depth, weight_offsets, depth,
                memory.in(each, 2) + filter);
    }
  }

  std::size_t scratch_floats() const override {
    return packed_matrix::scratch_floats + (own_frame_.data() == nullptr ? padded_floats_ : 0);
  }

 private:
  void run_images(const float* images, float* out, std::size_t count, float* scratch) override {
    float* padded = own_frame_.data();
    if (padded == nullptr) {
      padded = scratch + packed_matrix::scratch_floats;
      std::fill_n(padded, padded_floats_, 0.0F);
    }
    const std::size_t group_stride = window_.in_channels / window_.groups * channel_stride_;
    const std::size_t filters = window_.out_channels / window_.groups;
    for (std::size_t image = 0; image < count; ++image, out += out_image_stride()) {
      const float* in = images + image * window_.in_image_stride;
      if (padded_floats_ > 0) {
        map_loops(combiner::copy, padding_loops_, &in, padded + padded_start_);
        in = padded;
      }
      for (std::size_t group = 0; group < groups_.size(); ++group) {
        groups_[group].multiply(in + group * group_stride, pixel_offsets_, 0, depth_offsets_,
                                out + group * filters, window_.out_pitch, scratch);
      }
    }
  }

  /// Each image is first copied into a frame of zeros, in the layout that it has, so that no tile
  /// has to test for the border.
  void plan_padding() {
    const bool is_planar = window_.in_channel_stride != 1;
    std::size_t size = is_planar ? 1 : window_.in_channels;
    for (std::size_t d = 3; d-- > 0;) {
      const window_axis& axis = window_.axis[d];
      stride_[d] = size;
      padded_start_ += axis.pad_before * size;
      size *= axis.pad_before + axis.in + axis.pad_after;
    }
    channel_stride_ = is_planar ? size : 1;
    padded_floats_ = is_planar ? size * window_.in_channels : size;
    // Zeroing a frame that no cache holds would cost as much as filling it.
    if (padded_floats_ > 65536) own_frame_ = float_buffer(padded_floats_);

    const auto add_loop = [&loops = padding_loops_](std::size_t extent, std::size_t from,
                                                    std::size_t to) {
      loops.extent[loops.rank] = extent;
      loops.in_stride[0][loops.rank] = from;
      loops.out_stride[loops.rank++] = to;
    };
    if (is_planar) add_loop(window_.in_channels, window_.in_channel_stride, channel_stride_);
    for (std::size_t d = 0; d < 2; ++d)
      add_loop(window_.axis[d].in, window_.in_stride[d], stride_[d]);
    if (!is_planar && window_.in_stride[2] == window_.in_channels) {
      add_loop(window_.axis[2].in * window_.in_channels, 1, 1);
    } else {
      add_loop(window_.axis[2].in, window_.in_stride[2], stride_[2]);
      if (!is_planar) add_loop(window_.in_channels, 1, 1);
    }
  }

  /// The offsets of a grid of pixels, with `count` of them `gap` apart along each axis.
  [[gnu::noinline]] offset_table grid(std::size_t window_axis::*count,
                                      std::size_t window_axis::*gap) const {
    const window_axis* axis = window_.axis;
    offset_table offsets(axis[0].*count * axis[1].*count * axis[2].*count);
    std::uint32_t* next = offsets.data();
    for (std::size_t z = 0; z < axis[0].*count; ++z) {
      for (std::size_t y = 0; y < axis[1].*count; ++y) {
        const std::size_t line = z * axis[0].*gap * stride_[0] + y * axis[1].*gap * stride_[1];
        for (std::size_t x = 0; x < axis[2].*count; ++x)
          *next++ = static_cast<std::uint32_t>(line + x * axis[2].*gap * stride_[2]);
      }
    }
    return offsets;
  }

  /// Of the image that the tiles read, which is the padded one if there is one.
  std::size_t channel_stride_;
  std::size_t stride_[3] = {};
  std::size_t padded_floats_ = 0;
  std::size_t padded_start_ = 0;
  float_buffer own_frame_;
  loop_nest padding_loops_;
  offset_table pixel_offsets_;
  offset_table depth_offsets_;
  std::vector<packed_matrix> groups_;
};

}  // namespace flagrace::kernels::model
