#pragma once

// What a backend provides: a struct `operations<T>` for one register of float, double or int32.
//
// It derives from `common_operations`, and must define `load`, `store`, `select`, `min`, `max`,
// `abs`, and for floating point `fma`, `sqrt` and `copysign`. All else has a default here, which a
// backend hides with its library's own function wherever there is one.

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "moves.hpp"

namespace flagrace::lanes::backend {
template <class T>
struct operations;
}

namespace flagrace::lanes::detail {

template <class T, class Vector, class Condition, int Width>
struct common_operations {
  using vector = Vector;
  using condition = Condition;
  static constexpr int width = Width;
  using moves = detail::moves<Width, T>;

  // The library's operators

  static FLAGRACE_INLINE vector broadcast(T value) { return vector(value); }
  static FLAGRACE_INLINE vector add(vector a, vector b) { return a + b; }
  static FLAGRACE_INLINE vector subtract(vector a, vector b) { return a - b; }
  static FLAGRACE_INLINE vector multiply(vector a, vector b) { return a * b; }
  static FLAGRACE_INLINE vector divide(vector a, vector b) { return a / b; }
  static FLAGRACE_INLINE vector negate(vector a) { return -a; }
  static FLAGRACE_INLINE vector bit_and(vector a, vector b) { return a & b; }
  static FLAGRACE_INLINE vector bit_or(vector a, vector b) { return a | b; }
  static FLAGRACE_INLINE vector bit_xor(vector a, vector b) { return a ^ b; }
  static FLAGRACE_INLINE vector shift_left(vector a, int count) { return a << count; }
  static FLAGRACE_INLINE vector shift_right(vector a, int count) { return a >> count; }
  static FLAGRACE_INLINE condition less(vector a, vector b) { return a < b; }
  static FLAGRACE_INLINE condition less_equal(vector a, vector b) { return a <= b; }
  static FLAGRACE_INLINE condition equal(vector a, vector b) { return a == b; }
  static FLAGRACE_INLINE condition both(condition a, condition b) { return a && b; }
  static FLAGRACE_INLINE condition either(condition a, condition b) { return a || b; }
  static FLAGRACE_INLINE condition opposite(condition a) { return !a; }

  // Through the vector's image in memory

  static FLAGRACE_INLINE std::uint32_t bits(condition m) {
    return moves::sign_bits(image(self::select(m, self::broadcast(-1), self::broadcast(0))).lane);
  }

  static FLAGRACE_INLINE vector load_first(const T* from, int count) {
    T lane[Width];
    moves::load_first(lane, from, count);
    return self::load(lane);
  }

  static FLAGRACE_INLINE void store_first(T* to, vector x, int count) {
    moves::store_first(to, image(x).lane, count);
  }

  static FLAGRACE_INLINE vector gather(const T* base, const std::int32_t* index) {
    T lane[Width];
    moves::gather(lane, base, index);
    return self::load(lane);
  }

  static FLAGRACE_INLINE void scatter(T* base, const std::int32_t* index, vector x) {
    const image all(x);
    FLAGRACE_UNROLL
    for (int i = 0; i < Width; ++i) base[index[i]] = all.lane[i];
  }

  /// `Number` is as large as T.
  template <class Number>
  static FLAGRACE_INLINE void compress(Number* to, const Number* lane, condition m) {
    moves::compress(to, lane, self::bits(m));
  }

  static FLAGRACE_INLINE void compress_indices(std::int32_t* to, std::int32_t first, condition m) {
    moves::compress_indices(to, first, self::bits(m));
  }

  static FLAGRACE_INLINE T reduce_sum(vector x) { return moves::sum(image(x).lane); }
  static FLAGRACE_INLINE T reduce_max(vector x) { return moves::max(image(x).lane); }
  static FLAGRACE_INLINE T reduce_min(vector x) { return moves::min(image(x).lane); }

  // Lane by lane, with the C library

  static FLAGRACE_INLINE vector floor(vector x) {
    return by_lane([](T a) { return std::floor(a); }, image(x));
  }
  static FLAGRACE_INLINE vector exp(vector x) {
    return by_lane([](T a) { return std::exp(a); }, image(x));
  }
  static FLAGRACE_INLINE vector log(vector x) {
    return by_lane([](T a) { return std::log(a); }, image(x));
  }
  static FLAGRACE_INLINE vector pow(vector x, vector y) {
    return by_lane([](T a, T b) { return std::pow(a, b); }, image(x), image(y));
  }
  static FLAGRACE_INLINE vector atan2(vector y, vector x) {
    return by_lane([](T a, T b) { return std::atan2(a, b); }, image(y), image(x));
  }
  static FLAGRACE_INLINE void sincos(vector x, vector& sin, vector& cos) {
    sin = by_lane([](T a) { return std::sin(a); }, image(x));
    cos = by_lane([](T a) { return std::cos(a); }, image(x));
  }

  // From the backend's other functions

  static FLAGRACE_INLINE vector rsqrt(vector x) {
    return self::divide(self::broadcast(1), self::sqrt(x));
  }

  static FLAGRACE_INLINE vector asin(vector x) {
    const vector other = other_leg(x);
    return self::select(is_number(other), self::atan2(x, other), other);
  }

  static FLAGRACE_INLINE vector acos(vector x) {
    const vector other = other_leg(x);
    return self::select(is_number(other), self::atan2(other, x), other);
  }

  static FLAGRACE_INLINE vector hypot(vector x, vector y) {
    const condition is_x_less = self::abs(x) < self::abs(y);
    const vector low = self::abs(self::select(is_x_less, x, y));
    const vector high = self::abs(self::select(is_x_less, y, x));
    const vector one = self::broadcast(1);
    const vector ratio = self::select(low == high, one, low / high);
    return high * self::sqrt(one + ratio * ratio);
  }

  /// Near zero, where the exponential would cancel, it is Lambert's continued fraction
  /// x / (1 + x^2 / (3 + x^2 / (5 + ...))), evaluated with one division.
  static FLAGRACE_INLINE vector tanh(vector x) {
    constexpr int last_term = sizeof(T) == 4 ? 9 : 17;
    const vector one = self::broadcast(1);
    vector numerator = self::broadcast(last_term);
    vector denominator = one;
    FLAGRACE_UNROLL
    for (int term = last_term - 2; term > 1; term -= 2) {
      const vector next = self::broadcast(static_cast<T>(term)) * numerator + x * x * denominator;
      denominator = numerator;
      numerator = next;
    }
    const vector size = self::abs(x);
    const vector grown = self::exp(self::min(size + size, self::broadcast(40)));
    const condition is_far = self::broadcast(0.625) < size;
    const vector tail = x * x * denominator;
    const vector loss =
        self::select(is_far, one + one, tail) / self::select(is_far, grown + one, numerator + tail);
    const vector limit = self::select(is_far, one, size);
    return self::copysign(limit - limit * loss, x);
  }

 protected:
  using self = backend::operations<T>;

  static FLAGRACE_INLINE condition is_number(vector x) { return self::equal(x, x); }

  struct image {
    T lane[Width];
    FLAGRACE_INLINE explicit image(vector x) { self::store(lane, x); }
  };

  static FLAGRACE_INLINE vector fma_of_images(vector a, vector b, vector c) {
    image result(a);
    moves::fma(result.lane, image(b).lane, image(c).lane);
    return self::load(result.lane);
  }

  /// One step of Newton's method, which takes x86's estimate of 12 bits to nearly all of a float's.
  /// An estimate of zero or infinity stands, so a subnormal counts as zero.
  static FLAGRACE_INLINE vector refined_rsqrt(vector x, vector estimate) {
    const vector half = self::broadcast(0.5);
    image factor(self::broadcast(1.5) - x * estimate * (half * estimate));
    moves::raise_to(factor.lane, 0.5F);
    return estimate * self::load(factor.lane);
  }

 private:
  template <class Function, class... Image>
  static FLAGRACE_INLINE vector by_lane(Function function, const Image&... operand) {
    T lane[Width];
    for (int i = 0; i < Width; ++i) lane[i] = function(operand.lane[i]...);
    return self::load(lane);
  }

  /// Of a right triangle whose hypotenuse is 1.
  static FLAGRACE_INLINE vector other_leg(vector x) {
    return self::sqrt((self::broadcast(1) - x) * (self::broadcast(1) + x));
  }
};

}  // namespace flagrace::lanes::detail
