#pragma once

// Part of lanes.hpp: the lane types, their masks, their operators and the conversions between them.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../common/macros.hpp"
#include "../common/paired.hpp"

#ifndef FLAGRACE_BACKEND
#define FLAGRACE_BACKEND scalar
#endif
#ifndef FLAGRACE_PRECISION
#define FLAGRACE_PRECISION float
#endif

#define FLAGRACE_QUOTE_TOKENS(tokens) #tokens
#define FLAGRACE_QUOTE(tokens) FLAGRACE_QUOTE_TOKENS(tokens)
// clang-format off
#include FLAGRACE_QUOTE(../FLAGRACE_BACKEND/lanes.hpp)
// clang-format on

namespace flagrace::lanes {

namespace backend {
/// What `floats::native` and `mask::native` are.
using vector = operations<float>::vector;
using condition = operations<float>::condition;
inline constexpr int width = operations<float>::width;
}  // namespace backend

inline constexpr const char* backend_name = FLAGRACE_QUOTE(FLAGRACE_BACKEND);

/// How many lanes every lane type has: as many as there are floats in a register.
inline constexpr int width = backend::width;
static_assert(width <= 16, "the lane interface has at most 16 lanes");

/// How many `floats` fit in the processor's registers, for sizing tiles.
#if defined(__AVX512VL__) || defined(__aarch64__)
inline constexpr int registers = 32;
#else
inline constexpr int registers = width == 16 ? 32 : 16;
#endif

/// Whether `fma` is one instruction with one rounding.
inline constexpr bool has_fma = FLAGRACE_HAS_FMA;

namespace detail {

template <class T>
using operations =
    std::conditional_t<backend::operations<T>::width == width, backend::operations<T>,
                       paired_operations<T, backend::operations<T>>>;

/// Lane by lane, as static_cast converts.
template <class To, class From>
FLAGRACE_INLINE auto converted(typename operations<From>::vector x) {
  if constexpr (std::is_arithmetic_v<decltype(x)>) {
    return static_cast<typename operations<To>::vector>(x);
#ifndef __CUDACC__
  } else {
    From before[width];
    operations<From>::store(before, x);
    raw_vector<From, width> raw;
    __builtin_memcpy(&raw, before, sizeof raw);
    const auto result = __builtin_convertvector(raw, raw_vector<To, width>);
    To after[width];
    __builtin_memcpy(after, &result, sizeof after);
    return operations<To>::load(after);
#endif
  }
}

}  // namespace detail

/// One truth value per lane, from comparing lanes of T. Combine with `&`, `|` and `!`. It converts
/// to the mask of any other lane type.
template <class T>
struct mask_of {
  using operations = detail::operations<T>;
  typename operations::condition native;

  friend FLAGRACE_INLINE mask_of operator!(mask_of a) { return {operations::opposite(a.native)}; }
  FLAGRACE_INLINE mask_of& operator&=(mask_of b) {
    return *this = {operations::both(native, b.native)};
  }
  FLAGRACE_INLINE mask_of& operator|=(mask_of b) {
    return *this = {operations::either(native, b.native)};
  }

  template <class Other>
  FLAGRACE_INLINE operator mask_of<Other>() const {
    using other = detail::operations<Other>;
    if constexpr (std::is_same_v<typename operations::condition, bool>) {
      return {native};
    } else {
      const auto signs =
          operations::select(native, operations::broadcast(-1), operations::broadcast(0));
      return {other::less(detail::converted<Other, T>(signs), other::broadcast(0))};
    }
  }
};

/// The result is of the left mask's type.
template <class T>
FLAGRACE_INLINE mask_of<T> operator&(mask_of<T> a, std::type_identity_t<mask_of<T>> b) {
  return a &= b;
}
template <class T>
FLAGRACE_INLINE mask_of<T> operator|(mask_of<T> a, std::type_identity_t<mask_of<T>> b) {
  return a |= b;
}

/// One number per lane. A plain number converts to it, filling every lane. Another lane type
/// converts only when asked, as in `doubles(x)`; `ints(x)` rounds towards zero.
template <class T>
struct lanes_of {
  using number = T;
  using mask = mask_of<T>;
  using operations = detail::operations<T>;
  static constexpr bool is_integer = std::is_integral_v<T>;

  typename operations::vector native;

  lanes_of() = default;
  FLAGRACE_INLINE lanes_of(T value) requires(!is_integer) : native(operations::broadcast(value)) {}
  /// No fraction is dropped in silence, as it would be from `i * 0.5`.
  template <class Integer>
  FLAGRACE_INLINE lanes_of(Integer value) requires(is_integer&& std::is_integral_v<Integer>)
      : native(operations::broadcast(static_cast<T>(value))) {}
  template <class Other>
  FLAGRACE_INLINE explicit lanes_of(lanes_of<Other> x)
      : native(detail::converted<T, Other>(x.native)) {}
  /// From the backend's own type.
  static FLAGRACE_INLINE lanes_of of(typename operations::vector value) {
    lanes_of result;
    result.native = value;
    return result;
  }

  friend FLAGRACE_INLINE lanes_of operator+(lanes_of a, lanes_of b) {
    return of(operations::add(a.native, b.native));
  }
  friend FLAGRACE_INLINE lanes_of operator-(lanes_of a, lanes_of b) {
    return of(operations::subtract(a.native, b.native));
  }
  friend FLAGRACE_INLINE lanes_of operator*(lanes_of a, lanes_of b) {
    return of(operations::multiply(a.native, b.native));
  }
  friend FLAGRACE_INLINE lanes_of operator/(lanes_of a, lanes_of b) {
    // No vector unit divides integers. Doubles do it exactly, and a zero divisor cannot trap.
    if constexpr (is_integer) {
      using exact = lanes_of<std::common_type_t<T, double>>;
      return lanes_of(exact(a) / exact(b));
    } else {
      return of(operations::divide(a.native, b.native));
    }
  }
  friend FLAGRACE_INLINE lanes_of operator-(lanes_of a) { return of(operations::negate(a.native)); }
  FLAGRACE_INLINE lanes_of& operator+=(lanes_of b) { return *this = *this + b; }
  FLAGRACE_INLINE lanes_of& operator-=(lanes_of b) { return *this = *this - b; }
  FLAGRACE_INLINE lanes_of& operator*=(lanes_of b) { return *this = *this * b; }
  FLAGRACE_INLINE lanes_of& operator/=(lanes_of b) { return *this = *this / b; }

  friend FLAGRACE_INLINE mask operator<(lanes_of a, lanes_of b) {
    return {operations::less(a.native, b.native)};
  }
  friend FLAGRACE_INLINE mask operator<=(lanes_of a, lanes_of b) {
    if constexpr (is_integer) {
      return !(b < a);
    } else {
      return {operations::less_equal(a.native, b.native)};
    }
  }
  friend FLAGRACE_INLINE mask operator>(lanes_of a, lanes_of b) { return b < a; }
  friend FLAGRACE_INLINE mask operator>=(lanes_of a, lanes_of b) { return b <= a; }
  friend FLAGRACE_INLINE mask operator==(lanes_of a, lanes_of b) {
    return {operations::equal(a.native, b.native)};
  }
  /// Not the library's own, which with xsimd 8.1 and AVX is false for a NaN.
  friend FLAGRACE_INLINE mask operator!=(lanes_of a, lanes_of b) { return !(a == b); }
};

using floats = lanes_of<float>;
using doubles = lanes_of<double>;
/// Of 32 bits, with a sign. Sums and products wrap around.
using ints = lanes_of<std::int32_t>;
/// `floats` or `doubles`, as the variant's precision says.
using reals = lanes_of<FLAGRACE_PRECISION>;
using mask = mask_of<float>;

// Masks

/// Bit i is lane i.
template <class T>
FLAGRACE_INLINE std::uint32_t bits(mask_of<T> m) {
  return detail::operations<T>::bits(m.native);
}
template <class T>
FLAGRACE_INLINE bool any(mask_of<T> m) {
  return bits(m) != 0;
}
template <class T>
FLAGRACE_INLINE bool all(mask_of<T> m) {
  return bits(m) == (1U << width) - 1;
}
template <class T>
FLAGRACE_INLINE int count(mask_of<T> m) {
  return detail::count_bits<width>(bits(m));
}

}  // namespace flagrace::lanes
