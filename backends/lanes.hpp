#pragma once

// The lane interface: write a kernel once over `floats`, and build it for any backend with
// -DFLAGRACE_BACKEND=scalar|sse|vc|xsimd|highway|stdsimd|cuda.
//
//   using namespace flagrace::lanes;
//   for (int i = 0; i < n; i += width) {
//     const floats x = load(in + i, n - i);
//     store(out + i, select(x > 0.0F, sqrt(x), 0.0F), n - i);
//   }
//
// No pointer needs to be aligned. Programs that mix backends or flags must keep each in its own
// shared object with hidden visibility, or the linker will merge their inline functions.

#include <cstddef>
#include <cstdint>

#include "common/macros.hpp"
#include "common/moves.hpp"

#ifndef FLAGRACE_BACKEND
#define FLAGRACE_BACKEND scalar
#endif

#define FLAGRACE_QUOTE_TOKENS(tokens) #tokens
#define FLAGRACE_QUOTE(tokens) FLAGRACE_QUOTE_TOKENS(tokens)
// clang-format off
#include FLAGRACE_QUOTE(FLAGRACE_BACKEND/lanes.hpp)
// clang-format on

namespace flagrace::lanes {

inline constexpr const char* backend_name = FLAGRACE_QUOTE(FLAGRACE_BACKEND);

/// How many floats a `floats` holds.
inline constexpr int width = backend::width;

/// How many `floats` fit in the processor's registers, for sizing tiles.
#if defined(__AVX512VL__) || defined(__aarch64__)
inline constexpr int registers = 32;
#else
inline constexpr int registers = width == 16 ? 32 : 16;
#endif

/// Whether `fma` is one instruction with one rounding.
inline constexpr bool has_fma = FLAGRACE_HAS_FMA;

/// One truth value per lane. Combine with `&`, `|` and `!`.
struct mask {
  backend::condition native;

  friend FLAGRACE_INLINE mask operator&(mask a, mask b) { return {a.native && b.native}; }
  friend FLAGRACE_INLINE mask operator|(mask a, mask b) { return {a.native || b.native}; }
  friend FLAGRACE_INLINE mask operator!(mask a) { return {!a.native}; }
  FLAGRACE_INLINE mask& operator&=(mask b) { return *this = *this & b; }
  FLAGRACE_INLINE mask& operator|=(mask b) { return *this = *this | b; }
};

/// One float per lane. A plain number converts to it, filling every lane.
struct floats {
  backend::vector native;

  floats() = default;
  FLAGRACE_INLINE floats(float value) : native(value) {}
  /// From the backend's own type.
  static FLAGRACE_INLINE floats of(backend::vector value) {
    floats result;
    result.native = value;
    return result;
  }

  friend FLAGRACE_INLINE floats operator+(floats a, floats b) { return of(a.native + b.native); }
  friend FLAGRACE_INLINE floats operator-(floats a, floats b) { return of(a.native - b.native); }
  friend FLAGRACE_INLINE floats operator*(floats a, floats b) { return of(a.native * b.native); }
  friend FLAGRACE_INLINE floats operator/(floats a, floats b) { return of(a.native / b.native); }
  friend FLAGRACE_INLINE floats operator-(floats a) { return of(-a.native); }
  FLAGRACE_INLINE floats& operator+=(floats b) { return *this = *this + b; }
  FLAGRACE_INLINE floats& operator-=(floats b) { return *this = *this - b; }
  FLAGRACE_INLINE floats& operator*=(floats b) { return *this = *this * b; }
  FLAGRACE_INLINE floats& operator/=(floats b) { return *this = *this / b; }

  friend FLAGRACE_INLINE mask operator<(floats a, floats b) { return {a.native < b.native}; }
  friend FLAGRACE_INLINE mask operator<=(floats a, floats b) { return {a.native <= b.native}; }
  friend FLAGRACE_INLINE mask operator>(floats a, floats b) { return b < a; }
  friend FLAGRACE_INLINE mask operator>=(floats a, floats b) { return b <= a; }
  friend FLAGRACE_INLINE mask operator==(floats a, floats b) { return {a.native == b.native}; }
  /// Not the library's own, which with xsimd 8.1 and AVX is false for a NaN.
  friend FLAGRACE_INLINE mask operator!=(floats a, floats b) { return !(a == b); }
};

// Masks

/// Bit i is lane i.
FLAGRACE_INLINE std::uint32_t bits(mask m) { return backend::bits(m.native); }
FLAGRACE_INLINE bool any(mask m) { return bits(m) != 0; }
FLAGRACE_INLINE bool all(mask m) { return bits(m) == (1U << width) - 1; }
FLAGRACE_INLINE int count(mask m) { return detail::count_bits<width>(bits(m)); }

/// `a` where `m` is set, and `b` elsewhere.
FLAGRACE_INLINE floats select(mask m, floats a, floats b) {
  return floats::of(backend::select(m.native, a.native, b.native));
}

// Arithmetic

/// a * b + c: fused where the hardware can, and never emulated where it cannot.
FLAGRACE_INLINE floats fma(floats a, floats b, floats c) {
#if FLAGRACE_HAS_FMA
  return floats::of(backend::fma(a.native, b.native, c.native));
#else
  return a * b + c;
#endif
}

/// If either argument is NaN, which one `min` and `max` return depends on the backend.
FLAGRACE_INLINE floats min(floats a, floats b) {
  return floats::of(backend::min(a.native, b.native));
}
FLAGRACE_INLINE floats max(floats a, floats b) {
  return floats::of(backend::max(a.native, b.native));
}
FLAGRACE_INLINE floats abs(floats x) { return floats::of(backend::abs(x.native)); }
FLAGRACE_INLINE floats sqrt(floats x) { return floats::of(backend::sqrt(x.native)); }

// Mathematics, from the backend's own library

FLAGRACE_FN floats exp(floats x) { return floats::of(backend::exp(x.native)); }
FLAGRACE_FN floats log(floats x) { return floats::of(backend::log(x.native)); }

/// Unspecified where both arguments are zero.
FLAGRACE_FN floats atan2(floats y, floats x) {
  return floats::of(backend::atan2(y.native, x.native));
}

struct sine_cosine {
  floats sin;
  floats cos;
};

FLAGRACE_FN sine_cosine sincos(floats x) {
  sine_cosine result;
  backend::sincos(x.native, result.sin.native, result.cos.native);
  return result;
}

// Memory

FLAGRACE_INLINE floats load(const float* from) { return floats::of(backend::load(from)); }
FLAGRACE_INLINE void store(float* to, floats x) { backend::store(to, x.native); }

/// Reads only the first `count` floats, or `width` if there are more. The other lanes are zero.
FLAGRACE_INLINE floats load(const float* from, int count) {
  if (count >= width) return load(from);
  float image[width];
  backend::moves::load_first(image, from, count);
  return load(image);
}

/// Writes only the first `count` lanes, or all if there are fewer.
FLAGRACE_INLINE void store(float* to, floats x, int count) {
  if (count >= width) return store(to, x);
  float image[width];
  store(image, x);
  backend::moves::store_first(to, image, count);
}

/// 0, 1, 2, ...
FLAGRACE_INLINE floats lane_numbers() {
  const float numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  static_assert(width <= 16, "the lane interface has at most 16 lanes");
  return load(numbers);
}

/// Set in the first `count` lanes.
FLAGRACE_INLINE mask first_lanes(int count) { return lane_numbers() < static_cast<float>(count); }

/// Lane i is base[index[i]].
FLAGRACE_INLINE floats gather(const float* base, const std::int32_t* index) {
  float image[width];
  backend::moves::gather(image, base, index);
  return load(image);
}

/// Turns one record per lane into one `floats` per field: lane i of columns[k] is row[i][k].
/// Several times as fast as a gather per field. `Count` is a multiple of 4.
template <int Count>
FLAGRACE_INLINE void load_rows(const float* const* row, floats* columns) {
  static_assert(Count % 4 == 0, "rows are moved four floats at a time");
  FLAGRACE_UNROLL
  for (int column = 0; column < Count; column += 4) {
    float images[4][width];
    backend::moves::load_four(images, row, column);
    FLAGRACE_UNROLL
    for (int k = 0; k < 4; ++k) columns[column + k] = load(images[k]);
  }
}

/// The reverse of `load_rows`.
template <int Count>
FLAGRACE_INLINE void store_rows(float* const* row, const floats* columns) {
  static_assert(Count % 4 == 0, "rows are moved four floats at a time");
  FLAGRACE_UNROLL
  for (int column = 0; column < Count; column += 4) {
    float images[4][width];
    FLAGRACE_UNROLL
    for (int k = 0; k < 4; ++k) store(images[k], columns[column + k]);
    backend::moves::store_four(row, column, images);
  }
}

/// Writes the lanes that `m` selects, packed and in order, and returns how many they are.
/// `to` needs room for `width` values: those past the count are overwritten with anything.
FLAGRACE_INLINE int compress_store(float* to, floats x, mask m) {
  float image[width];
  store(image, x);
  backend::moves::compress(to, image, bits(m));
  return count(m);
}

/// The same for the `width` integers at `from`, which may overlap `to` if it does not precede it.
FLAGRACE_INLINE int compress_store(std::int32_t* to, const std::int32_t* from, mask m) {
  backend::moves::compress(to, from, bits(m));
  return count(m);
}

/// The same for the integers first, first + 1, ...
FLAGRACE_INLINE int compress_indices(std::int32_t* to, std::int32_t first, mask m) {
  backend::moves::compress_indices(to, first, bits(m));
  return count(m);
}

// Across lanes

FLAGRACE_INLINE float reduce_sum(floats x) {
  float image[width];
  store(image, x);
  return backend::moves::sum(image);
}

FLAGRACE_INLINE float reduce_max(floats x) {
  float image[width];
  store(image, x);
  return backend::moves::max(image);
}

}  // namespace flagrace::lanes
