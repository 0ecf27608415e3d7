#pragma once

// Moving data between lanes: tails, gathers, compression, transposes and reductions, for the
// backends whose library has none of its own.
// They work on a vector's image in memory, which an optimising compiler keeps in a register.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "macros.hpp"

namespace flagrace::lanes::detail {

/// The type in which to add and multiply, so that integers wrap around.
template <class T>
using wrapping = std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>;

#ifndef __CUDACC__
/// The compiler's own vector. GCC would lose the attribute from an alias template.
template <class T, std::size_t Width>
struct raw_vector_of {
  using type [[gnu::vector_size(Width * sizeof(T))]] = T;
};
template <class T, std::size_t Width>
using raw_vector = typename raw_vector_of<T, Width>::type;
#endif

template <class T>
inline constexpr T lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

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
template <int Width, class T = float>
struct portable_moves {
  static FLAGRACE_INLINE void load_first(T* image, const T* from, int count) {
    for (int i = 0; i < Width; ++i) image[i] = i < count ? from[i] : T{0};
  }

  static FLAGRACE_INLINE void store_first(T* to, const T* image, int count) {
    for (int i = 0; i < Width; ++i) {
      if (i < count) to[i] = image[i];
    }
  }

  static FLAGRACE_INLINE void gather(T* image, const T* base, const std::int32_t* index) {
    for (int i = 0; i < Width; ++i) image[i] = base[index[i]];
  }

  template <class Number>
  static FLAGRACE_INLINE void compress(Number* to, const Number* image, std::uint32_t bits) {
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
  static FLAGRACE_INLINE void load_four(T (&images)[4][Width], const T* const* row, int column) {
    for (int i = 0; i < Width; ++i) {
      FLAGRACE_UNROLL
      for (int k = 0; k < 4; ++k) images[k][i] = row[i][column + k];
    }
  }

  static FLAGRACE_INLINE void store_four(T* const* row, int column, const T (&images)[4][Width]) {
    for (int i = 0; i < Width; ++i) {
      FLAGRACE_UNROLL
      for (int k = 0; k < 4; ++k) row[i][column + k] = images[k][i];
    }
  }

  static FLAGRACE_INLINE std::uint32_t sign_bits(const T* image) {
    std::uint32_t bits = 0;
    for (int i = 0; i < Width; ++i) bits |= (image[i] < 0 ? 1U : 0U) << i;
    return bits;
  }

  static FLAGRACE_INLINE void fma(T* a, const T* b, const T* c) {
    for (int i = 0; i < Width; ++i) a[i] = std::fma(a[i], b[i], c[i]);
  }

  /// Also replaces a NaN, as no library's `max` promises to.
  static FLAGRACE_INLINE void raise_to(T* image, T least) {
    for (int i = 0; i < Width; ++i) image[i] = image[i] > least ? image[i] : least;
  }

  static FLAGRACE_INLINE T sum(const T* image) {
    auto total = wrapping<T>(image[0]);
    for (int i = 1; i < Width; ++i) total += wrapping<T>(image[i]);
    return T(total);
  }

  static FLAGRACE_INLINE T max(const T* image) {
    T most = image[0];
    for (int i = 1; i < Width; ++i) most = image[i] > most ? image[i] : most;
    return most;
  }

  static FLAGRACE_INLINE T min(const T* image) {
    T least = image[0];
    for (int i = 1; i < Width; ++i) least = image[i] < least ? image[i] : least;
    return least;
  }
};

template <int Width, class T = float>
struct moves : portable_moves<Width, T> {};

}  // namespace flagrace::lanes::detail

#if defined(__SSE2__) && !defined(__CUDACC__)
#include "moves_x86.hpp"
#endif
