#pragma once

// What the GPU's kernels share. Offsets have 32 bits, since an arena holds at most 2^30 floats, and
// a GPU is slow at wider arithmetic and at any division.

#include "kernels/cuda/buffer.cuh"

#include "kernels/model/arithmetic/elements.hpp"

/// Put before a loop that is short or rare, and that nvcc would unroll into much more code.
#ifdef __CUDA_ARCH__
#define FLAGRACE_KEEP_ROLLED _Pragma("unroll 1")
#else
#define FLAGRACE_KEEP_ROLLED
#endif

namespace flagrace::kernels::model::gpu {

using cuda::warp_threads;
using cuda::whole_warp;

inline unsigned narrow(std::size_t count) { return static_cast<unsigned>(count); }

/// Divides numbers below 2^31 with a multiplication, by Granlund and Montgomery's method.
class divisor {
 public:
  divisor() = default;
  explicit divisor(std::size_t value) : value_(narrow(value)) {
    while ((std::size_t{1} << shift_) < value) ++shift_;
    factor_ = narrow((((std::size_t{1} << shift_) - value) << 32) / cuda::greater(value, 1) + 1);
  }

  __host__ __device__ unsigned value() const { return value_; }

  /// Divides `number` in place, and returns the remainder.
  __device__ unsigned split(unsigned& number) const {
    const unsigned whole = number;
    number = (__umulhi(whole, factor_) + whole) >> shift_;
    return whole - number * value_;
  }

 private:
  unsigned value_ = 1;
  unsigned factor_ = 1;
  unsigned shift_ = 0;
};

/// Offsets into a step's three inputs and its output.
struct offsets {
  unsigned in[3] = {};
  unsigned out = 0;
};

/// A `loop_nest`, innermost level first.
struct nest {
  unsigned rank = 0;
  unsigned positions = 1;
  divisor extent[max_rank];
  offsets stride[max_rank];

  nest() = default;
  explicit nest(const loop_nest& loops) {
    for (std::size_t level = loops.rank; level-- > 0;) {
      const auto in = [&](int i) { return narrow(loops.in_stride[i][level]); };
      add_level(loops.extent[level], {{in(0), in(1), in(2)}, narrow(loops.out_stride[level])});
    }
  }

  void add_level(std::size_t count, const offsets& step) {
    extent[rank] = divisor(count);
    stride[rank++] = step;
    positions *= narrow(count);
  }

  __device__ offsets at(unsigned position) const {
    offsets result;
    FLAGRACE_UNROLL
    for (unsigned level = 0; level < max_rank; ++level) {
      if (level >= rank) break;
      const unsigned index = extent[level].split(position);
      for (int i = 0; i < 3; ++i) result.in[i] += index * stride[level].in[i];
      result.out += index * stride[level].out;
    }
    return result;
  }
};

/// Where a step's tensors lie on the device.
struct operands {
  const float* in[3];
  float* out;
};

/// Floats that move in one instruction.
template <unsigned Count>
struct alignas(Count < 4 ? 4 * Count : 16) pack {
  float v[Count];

  static __device__ pack& at(float* first) { return *reinterpret_cast<pack*>(first); }
  static __device__ const pack& at(const float* first) {
    return *reinterpret_cast<const pack*>(first);
  }

  /// Writes at most `most` floats to any address.
  __device__ void store(float* to, unsigned most) const {
    if (most >= Count && reinterpret_cast<std::uintptr_t>(to) % alignof(pack) == 0) {
      at(to) = *this;
      return;
    }
    FLAGRACE_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (i < most) to[i] = v[i];
    }
  }
};

/// sum += x * factor
template <unsigned Count>
__device__ void add_scaled(pack<Count>& sum, const pack<Count>& x, float factor) {
  FLAGRACE_UNROLL
  for (unsigned i = 0; i < Count; ++i) sum.v[i] = lanes::fma(x.v[i], factor, sum.v[i]).native;
}

/// Combines the values of `Team` neighbouring threads, and leaves each with the result.
template <unsigned Team, class Value, class Combine>
__device__ Value over_team(Value value, Combine combine) {
  for (int distance = Team / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  return value;
}

__host__ __device__ inline bool is_clamp(const activation& then) {
  return then.function == activation::kind::none || then.function == activation::kind::relu ||
         then.function == activation::kind::clip;
}

/// Applies the activation if `is_clamp`.
template <unsigned Count>
__device__ void clamp(const activation& then, pack<Count>& x) {
  if (then.function == activation::kind::relu) {
    for (float& each : x.v) each = activated<activation::kind::relu>(each, 0.0F, 0.0F).native;
  } else if (then.function == activation::kind::clip) {
    for (float& each : x.v) each = activated<activation::kind::clip>(each, then.a, then.b).native;
  }
}

/// Out of line, or every unrolled tile would hold each function once for each of its elements.
__device__ __attribute__((noinline)) float any_activation(activation then, float x) {
  return with_activation(then.function, [&](auto tag) {
    return activated<decltype(tag)::function>(x, then.a, then.b).native;
  });
}

template <unsigned Count>
__device__ void activate(const activation& then, pack<Count>& x) {
  if (is_clamp(then)) return clamp(then, x);
  FLAGRACE_UNROLL
  for (unsigned i = 0; i < Count; ++i) x.v[i] = any_activation(then, x.v[i]);
}

/// The common combiners in line, and the many others out of it.
__device__ inline floats combine(combiner how, floats x, floats y, floats z) {
  if (how == combiner::copy) return x;
  if (how == combiner::add) return combined(combiner::add, x, y, z);
  if (how == combiner::multiply) return combined(combiner::multiply, x, y, z);
  if (how == combiner::multiply_add) return combined(combiner::multiply_add, x, y, z);
  return combined_by_any(how, x, y, z);
}

__device__ inline float activate(const activation& then, floats x) {
  pack<1> one = {{x.native}};
  activate(then, one);
  return one.v[0];
}

}  // namespace flagrace::kernels::model::gpu
