#pragma once

// Moving data between lanes: tails, gathers, compression, transposes and reductions. A backend
// takes these as its `moves`, and may put its library's own in the place of some.
// They work on a vector's image in memory, which an optimising compiler keeps in a register.

#include <cstddef>
#include <cstdint>

#include "macros.hpp"

namespace flagrace::lanes::detail {

template <int Width>
FLAGRACE_INLINE int count_bits(std::uint32_t bits) {
#ifdef __POPCNT__
  constexpr bool has_instruction = true;
#else
  constexpr bool has_instruction = false;
#endif
  if constexpr (Width == 1) {
    return static_cast<int>(bits);
  } else if constexpr (Width <= 4 && !has_instruction) {
    return static_cast<int>((0x4332322132212110ULL >> (4 * bits)) & 7);
  } else {
    return __builtin_popcount(bits);
  }
}

/// For any width on any processor.
template <int Width>
struct portable_moves {
  static FLAGRACE_INLINE void load_first(float* image, const float* from, int count) {
    for (int i = 0; i < Width; ++i) image[i] = i < count ? from[i] : 0.0F;
  }

  static FLAGRACE_INLINE void store_first(float* to, const float* image, int count) {
    for (int i = 0; i < Width; ++i) {
      if (i < count) to[i] = image[i];
    }
  }

  static FLAGRACE_INLINE void gather(float* image, const float* base, const std::int32_t* index) {
    for (int i = 0; i < Width; ++i) image[i] = base[index[i]];
  }

  template <class T>
  static FLAGRACE_INLINE void compress(T* to, const T* image, std::uint32_t bits) {
    FLAGRACE_UNROLL
    for (int i = 0; i < Width; ++i) {
      *to = image[i];
      to += (bits >> i) & 1;
    }
  }

  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first,
                                               std::uint32_t bits) {
    FLAGRACE_UNROLL
    for (int i = 0; i < Width; ++i) {
      *to = first + i;
      to += (bits >> i) & 1;
    }
  }

  /// images[k][lane] = row[lane][column + k], for k below 4.
  static FLAGRACE_INLINE void load_four(float (&images)[4][Width], const float* const* row,
                                        int column) {
    for (int i = 0; i < Width; ++i) {
      FLAGRACE_UNROLL
      for (int k = 0; k < 4; ++k) images[k][i] = row[i][column + k];
    }
  }

  static FLAGRACE_INLINE void store_four(float* const* row, int column,
                                         const float (&images)[4][Width]) {
    for (int i = 0; i < Width; ++i) {
      FLAGRACE_UNROLL
      for (int k = 0; k < 4; ++k) row[i][column + k] = images[k][i];
    }
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const float* image) {
    std::uint32_t bits = 0;
    for (int i = 0; i < Width; ++i) bits |= (image[i] < 0 ? 1U : 0U) << i;
    return bits;
  }

  static FLAGRACE_INLINE void fma(float* a, const float* b, const float* c) {
    for (int i = 0; i < Width; ++i) a[i] = __builtin_fmaf(a[i], b[i], c[i]);
  }

  static FLAGRACE_INLINE float sum(const float* image) {
    float total = image[0];
    for (int i = 1; i < Width; ++i) total += image[i];
    return total;
  }

  static FLAGRACE_INLINE float max(const float* image) {
    float most = image[0];
    for (int i = 1; i < Width; ++i) most = image[i] > most ? image[i] : most;
    return most;
  }
};

template <int Width>
struct moves : portable_moves<Width> {};

}  // namespace flagrace::lanes::detail

#if defined(__SSE2__) && !defined(__CUDACC__)
#include "moves_x86.hpp"
#endif
