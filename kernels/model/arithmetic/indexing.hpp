#pragma once

// Where a step's elements lie. Valid as device code.

#include <cstddef>
#include <flagrace/lanes.hpp>

#include "kernels/model/plan.hpp"

namespace flagrace::kernels::model {

struct loop_offsets {
  std::size_t in[3] = {};
  std::size_t out = 0;
};

/// The positions of the outermost `levels` loops.
FLAGRACE_FN std::size_t positions_of(const loop_nest& loops, std::size_t levels) {
  std::size_t count = 1;
  for (std::size_t level = 0; level < levels; ++level) count *= loops.extent[level];
  return count;
}

/// The offsets at one of those positions, counted in the order of the loops.
FLAGRACE_FN loop_offsets offsets_at(const loop_nest& loops, std::size_t levels,
                                    std::size_t position) {
  loop_offsets at;
  for (std::size_t level = levels; level-- > 0;) {
    const std::size_t index = level == 0 ? position : position % loops.extent[level];
    if (level > 0) position /= loops.extent[level];
    for (int i = 0; i < 3; ++i) at.in[i] += index * loops.in_stride[i][level];
    at.out += index * loops.out_stride[level];
  }
  return at;
}

/// A gather's index, counted from the end if negative. One that is out of range reads an end.
FLAGRACE_INLINE unsigned gathered_position(float index, unsigned length) {
  const auto last = static_cast<float>(length - 1);
  if (index < 0) index += last + 1;
  return static_cast<unsigned>(static_cast<int>(index > 0 ? (index < last ? index : last) : 0));
}

/// From `first` up to `end`, which is not less.
struct index_range {
  std::size_t first = 0;
  std::size_t end = 0;

  FLAGRACE_INLINE std::size_t size() const { return end - first; }
};

/// The taps of output `out` that fall before position `limit` of the padded input.
FLAGRACE_FN std::size_t taps_before(const window_axis& axis, std::size_t out, std::size_t limit) {
  const std::size_t start = out * axis.stride;
  if (start >= limit) return 0;
  if (start + (axis.taps - 1) * axis.dilation < limit) return axis.taps;
  return axis.dilation == 1 ? limit - start : (limit - start - 1) / axis.dilation + 1;
}

/// The taps of output `out` that fall on the input, and not on its padding.
FLAGRACE_FN index_range taps_on_input(const window_axis& axis, std::size_t out) {
  return {taps_before(axis, out, axis.pad_before),
          taps_before(axis, out, axis.pad_before + axis.in)};
}

/// The input position that one of those taps reads.
FLAGRACE_FN std::size_t tap_source(const window_axis& axis, std::size_t out, std::size_t tap) {
  return out * axis.stride + tap * axis.dilation - axis.pad_before;
}

/// This axis's factor of an average's divisor.
FLAGRACE_FN std::size_t taps_averaged(const window_axis& axis, std::size_t out,
                                      bool counts_padding) {
  return counts_padding ? taps_before(axis, out, axis.pad_before + axis.in + axis.pad_after)
                        : taps_on_input(axis, out).size();
}

}  // namespace flagrace::kernels::model
