#pragma once

// The arithmetic of single elements, one to a lane. Valid as device code.

#include <flagrace/lanes.hpp>

#include "kernels/model/plan.hpp"

namespace flagrace::kernels::model {

using lanes::floats;

inline constexpr float lowest_float = -3.40282347e38F;

/// exp(x) for x up to 80. It stops short of the denormals, which are slow on many processors.
FLAGRACE_INLINE floats normal_exp(floats x) { return lanes::exp(lanes::max(x, -80.0F)); }

/// exp(x) - 1 for x up to 80, by its series near 0, where the difference would cancel.
FLAGRACE_INLINE floats exp_minus_one(floats x) {
  floats series = lanes::fma(x, 1.0F / 720, 1.0F / 120);
  series = lanes::fma(series, x, 1.0F / 24);
  series = lanes::fma(series, x, 1.0F / 6);
  series = lanes::fma(series, x, 0.5F);
  series = lanes::fma(series, x, 1.0F);
  return lanes::select(lanes::abs(x) < 0.25F, series * x, normal_exp(x) - 1.0F);
}

/// By its series below 0.5, and from there by Abramowitz and Stegun's 7.1.26, good to 1.5e-7.
FLAGRACE_INLINE floats error_function(floats x) {
  const floats size = lanes::min(lanes::abs(x), 6.0F);
  const floats square = size * size;
  floats series = lanes::fma(square, -1.0F / 1320, 1.0F / 216);
  series = lanes::fma(series, square, -1.0F / 42);
  series = lanes::fma(series, square, 1.0F / 10);
  series = lanes::fma(series, square, -1.0F / 3);
  series = lanes::fma(series, square, 1.0F) * size * 1.12837917F;

  const floats t = 1.0F / lanes::fma(size, 0.3275911F, 1.0F);
  floats tail = lanes::fma(t, 1.061405429F, -1.453152027F);
  tail = lanes::fma(tail, t, 1.421413741F);
  tail = lanes::fma(tail, t, -0.284496736F);
  tail = lanes::fma(tail, t, 0.254829592F) * t * lanes::exp(-square);

  const floats result = lanes::select(size < 0.5F, series, 1.0F - tail);
  return lanes::select(x < 0.0F, -result, result);
}

// With one lane, GCC turns a comparison with the constant 0 into a branch, which the signs of real
// data defeat. So the 0 comes at run time: Relu's as a parameter, and here from any finite one.
FLAGRACE_INLINE floats positive_part(floats x, floats any) { return lanes::max(x, 0.0F * any); }
FLAGRACE_INLINE floats negative_part(floats x, floats any) { return lanes::min(x, 0.0F * any); }

FLAGRACE_INLINE floats truth(lanes::mask m) { return lanes::select(m, 1.0F, 0.0F); }
FLAGRACE_INLINE floats truncated(floats x) {
  return lanes::copysign(lanes::floor(lanes::abs(x)), x);
}

FLAGRACE_INLINE floats rounded_to_even(floats x) {
  const floats away = lanes::round(x);
  return lanes::select(lanes::abs(away - x) == 0.5F, 2.0F * lanes::round(0.5F * x), away);
}

FLAGRACE_INLINE floats logistic(floats x) {
  return 1.0F / (1.0F + normal_exp(lanes::min(-x, 80.0F)));
}

FLAGRACE_INLINE floats hyperbolic_tangent(floats x) {
  const floats excess = exp_minus_one(lanes::min(x + x, 40.0F));
  return excess / (excess + 2.0F);
}

// These are rare, and kept out of line so that each library function is compiled once.
#define FLAGRACE_RARE FLAGRACE_FN __attribute__((noinline))

/// log(1 + x), by its series near 0, where the sum would lose x's digits.
FLAGRACE_RARE floats log_one_plus(floats x) {
  floats series = lanes::fma(x, 0.2F, -0.25F);
  series = lanes::fma(lanes::fma(series, x, 1.0F / 3), x, -0.5F);
  return lanes::select(lanes::abs(x) < 0.04F, lanes::fma(series, x, 1.0F) * x,
                       lanes::log(1.0F + x));
}

FLAGRACE_RARE floats soft_plus(floats x) {
  return lanes::max(x, 0.0F) + log_one_plus(normal_exp(-lanes::abs(x)));
}

/// asinh(x), for an x whose square is finite.
FLAGRACE_RARE floats area_sine(floats x) {
  const floats size = lanes::abs(x);
  return lanes::copysign(log_one_plus(size + x * x / (1.0F + lanes::sqrt(1.0F + x * x))), x);
}

FLAGRACE_RARE floats arc_tangent(floats y, floats x) { return lanes::atan2(y, x); }
FLAGRACE_RARE lanes::sine_cosine turned(floats x) { return lanes::sincos(x); }
FLAGRACE_RARE floats raised(floats x, floats y) { return lanes::pow(x, y); }

/// By squaring, which is exact where a library's power is not. Beyond 31, only the parity of a
/// whole exponent matters to a result that fits.
FLAGRACE_RARE floats whole_power(floats x, floats y) {
  const lanes::ints whole(lanes::min(lanes::abs(y), 0x1p24F));
  const lanes::ints times = lanes::min(whole, 30 + (whole & 1));
  floats result = 1.0F;
  floats square = x;
  for (int bit = 1; bit < 32; bit *= 2, square *= square)
    result = lanes::select((times & bit) == 0, result, result * square);
  return truncated(lanes::select(floats(whole) == y, result, raised(x, y)));
}

/// In double, where the product is exact for any quotient below 2^29.
FLAGRACE_RARE floats remainder_of(floats x, floats y) {
  const lanes::doubles size(lanes::abs(x));
  const lanes::doubles unit(lanes::abs(y));
  return lanes::copysign(floats(size - unit * lanes::floor(size / unit)), x);
}
#undef FLAGRACE_RARE

FLAGRACE_INLINE floats tangent(floats x) {
  const lanes::sine_cosine both = turned(x);
  return both.sin / both.cos;
}

/// `a` and `b` are the activation's parameters.
template <activation::kind Function>
FLAGRACE_INLINE floats activated(floats x, [[maybe_unused]] floats a, [[maybe_unused]] floats b) {
  using namespace lanes;
#define FLAGRACE_CASE(name, op_type, attributes, definition, ...) \
  if constexpr (Function == activation::kind::name) x = (__VA_ARGS__);
  FLAGRACE_FUNCTIONS(FLAGRACE_CASE)
#undef FLAGRACE_CASE
  return x;
}

template <activation::kind Function>
struct activation_tag {
  static constexpr activation::kind function = Function;
};

/// Calls `body(activation_tag<function>())`, so that a loop in it is compiled for each function.
template <class Body>
FLAGRACE_INLINE auto with_activation(activation::kind function, Body body) {
#define FLAGRACE_CASE(name, ...) \
  case activation::kind::name:   \
    return body(activation_tag<activation::kind::name>());
  switch (function) {
    FLAGRACE_FUNCTIONS(FLAGRACE_CASE)
    case activation::kind::none:
      break;
  }
#undef FLAGRACE_CASE
  return body(activation_tag<activation::kind::none>());
}

/// Operands that `how` does not read may hold anything.
FLAGRACE_INLINE floats combined(combiner how, floats x, floats y, floats z) {
  using namespace lanes;
#define FLAGRACE_CASE(name, op_type, gives_truth, definition, ...) \
  case combiner::name:                                             \
    return (__VA_ARGS__);
  switch (how) {
    FLAGRACE_COMBINERS(FLAGRACE_CASE)
    case combiner::multiply_add:
      return fma(x, y, z);
    case combiner::where:
      return select(x == 0.0F, z, y);
    case combiner::copy:
      break;
  }
#undef FLAGRACE_CASE
  return x;
}

/// `combined` for a loop that does not know `how` until it runs.
FLAGRACE_FN __attribute__((noinline)) floats combined_by_any(combiner how, floats x, floats y,
                                                             floats z) {
  return combined(how, x, y, z);
}

/// An LSTM's next cell, and a GRU's next state, from their gates.
FLAGRACE_INLINE floats next_cell(floats cell, floats input, floats forget, floats candidate) {
  return lanes::fma(forget, cell, input * candidate);
}
FLAGRACE_INLINE floats next_state(floats state, floats update, floats candidate) {
  return lanes::fma(update, state - candidate, candidate);
}

/// Integers in the order of the floats, in which both zeros are equal and every NaN has a place.
FLAGRACE_INLINE lanes::ints order_key(floats x) {
  const lanes::ints bits = lanes::as_ints(x);
  return lanes::select(bits < 0, -(bits & 0x7FFFFFFF), bits);
}

/// An element of an LRN, given the sum of the squares in its window.
FLAGRACE_INLINE floats lrn_of(floats x, floats squares, const lrn_terms& terms) {
  const floats base = lanes::fma(squares, terms.scale, terms.bias);
  if (terms.beta == 0.75F) {
    const floats root = lanes::sqrt(base);
    return x / (root * lanes::sqrt(root));
  }
  return x * lanes::exp(lanes::log(base) * -terms.beta);
}

}  // namespace flagrace::kernels::model
