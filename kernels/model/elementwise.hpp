#pragma once

// The operators that treat each element alone. Each is one entry here, from which come its rule,
// its float64 reference, its arithmetic on every backend and its conformance cases.
//
// Only the host expands an entry's definition, and only arithmetic/elements.hpp its last part.
// Truth values are 0 and 1, and integers are whole floats.

// clang-format off

/// X(name, ONNX's name, the attributes `a` and `b` with their defaults, the definition over the
/// double `x`, the same over lanes). An entry without ONNX's name is used by another rule.
#define FLAGRACE_FUNCTIONS(X)                                                                       \
  X(relu, "Relu", (), x < 0 ? 0 : x, max(x, a))                                                     \
  X(clip, "", (), std::min(std::max(x, a), b), min(max(x, a), b))                                   \
  X(leaky_relu, "LeakyRelu", ("alpha", 0.01F), x < 0 ? a * x : x,                                   \
    fma(negative_part(x, a), a, positive_part(x, a)))                                               \
  X(elu, "Elu", ("alpha", 1, "", 1), b * (x < 0 ? a * std::expm1(x) : x),                           \
    b * fma(exp_minus_one(negative_part(x, a)), a, positive_part(x, a)))                            \
  X(celu, "Celu", ("alpha", 1), x < 0 ? a * std::expm1(x / a) : x,                                  \
    fma(exp_minus_one(negative_part(x, a) / a), a, positive_part(x, a)))                            \
  X(thresholded_relu, "ThresholdedRelu", ("alpha", 1), x > a ? x : 0, select(x > a, x, 0.0F))       \
  X(shrink, "Shrink", ("lambd", 0.5F, "bias", 0), std::abs(x) > a ? x - (x < 0 ? -b : b) : 0,       \
    select(abs(x) > a, x - select(x < 0.0F, -b, b), 0.0F))                                          \
  X(sigmoid, "Sigmoid", (), 1 / (1 + std::exp(-x)), logistic(x))                                    \
  X(hard_sigmoid, "HardSigmoid", ("alpha", 0.2F, "beta", 0.5F), std::clamp(a * x + b, 0.0, 1.0),    \
    min(positive_part(fma(x, a, b), a), 1.0F))                                                      \
  X(hard_swish, "HardSwish", (), x * std::clamp(x / 6 + 0.5, 0.0, 1.0),                             \
    x * min(positive_part(fma(x, 1.0F / 6, 0.5F), a), 1.0F))                                        \
  X(softplus, "Softplus", (), std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))), soft_plus(x))  \
  X(softsign, "Softsign", (), x / (1 + std::abs(x)), x / (1.0F + abs(x)))                           \
  X(mish, "Mish", (), x * std::tanh(std::log1p(std::exp(x))), x * hyperbolic_tangent(soft_plus(x))) \
  X(gelu, "", (), x * std::erfc(-x / std::sqrt(2.0)) / 2,                                           \
    x * fma(error_function(x * 0.70710678F), 0.5F, 0.5F))                                           \
  X(tanh_gelu, "", (), x / (1 + std::exp(-1.5957691216057308 * (x + 0.044715 * x * x * x))),        \
    x * logistic(x * fma(x * x, 0.07135482F, 1.5957691F)))                                          \
  X(tanh, "Tanh", (), std::tanh(x), hyperbolic_tangent(x))                                          \
  X(erf, "Erf", (), std::erf(x), error_function(x))                                                 \
  X(exp, "Exp", (), std::exp(x), exp(x))                                                            \
  X(log, "Log", (), std::log(x), log(x))                                                            \
  X(sqrt, "Sqrt", (), std::sqrt(x), sqrt(x))                                                        \
  X(reciprocal, "Reciprocal", (), 1 / x, 1.0F / x)                                                  \
  X(negative, "Neg", (), -x, -x)                                                                    \
  X(absolute, "Abs", (), std::abs(x), abs(x))                                                       \
  X(sign, "Sign", (), double(x > 0) - double(x < 0), truth(x > 0.0F) - truth(x < 0.0F))             \
  X(floor, "Floor", (), std::floor(x), floor(x))                                                    \
  X(ceil, "Ceil", (), std::ceil(x), -floor(-x))                                                     \
  X(round, "Round", (), std::nearbyint(x), rounded_to_even(x))                                      \
  X(truncate, "", (), std::trunc(x), truncated(x))                                                  \
  X(logical_not, "Not", (), double(x == 0), truth(x == 0.0F))                                       \
  X(sin, "Sin", (), std::sin(x), turned(x).sin)                                                     \
  X(cos, "Cos", (), std::cos(x), turned(x).cos)                                                     \
  X(tan, "Tan", (), std::tan(x), tangent(x))                                                        \
  X(asin, "Asin", (), std::asin(x), arc_tangent(x, sqrt((1.0F - x) * (1.0F + x))))                  \
  X(acos, "Acos", (), std::acos(x), arc_tangent(sqrt((1.0F - x) * (1.0F + x)), x))                  \
  X(atan, "Atan", (), std::atan(x), arc_tangent(x, 1.0F))                                           \
  X(sinh, "Sinh", (), std::sinh(x), 0.5F * (exp_minus_one(x) - exp_minus_one(-x)))                  \
  X(cosh, "Cosh", (), std::cosh(x), 0.5F * (exp(x) + exp(-x)))                                      \
  X(asinh, "Asinh", (), std::asinh(x), area_sine(x))                                                \
  X(acosh, "Acosh", (), std::acosh(x), area_sine(sqrt(x - 1.0F) * sqrt(x + 1.0F)))                  \
  X(atanh, "Atanh", (), std::atanh(x), area_sine(x / sqrt((1.0F - x) * (1.0F + x))))

/// X(name, ONNX's name, whether it gives a truth value, the definition over the doubles `x` and
/// `y`, the same over lanes). The first four are the ones that weights can absorb.
#define FLAGRACE_COMBINERS(X)                                                                       \
  X(add, "Add", false, x + y, x + y)                                                                \
  X(subtract, "Sub", false, x - y, x - y)                                                           \
  X(multiply, "Mul", false, x * y, x * y)                                                           \
  X(divide, "", false, x / y, x / y)                                                                \
  X(power, "", false, std::pow(x, y), raised(x, y))                                                 \
  X(modulo, "", false, x - y * std::floor(x / y), x - y * floor(x / y))                             \
  X(whole_power, "", false, std::trunc(std::pow(x, y)), whole_power(x, y))                          \
  X(remainder, "", false, std::fmod(x, y), remainder_of(x, y))                                      \
  X(maximum, "Max", false, std::max(x, y), max(x, y))                                               \
  X(minimum, "Min", false, std::min(x, y), min(x, y))                                               \
  X(parametric_relu, "", false, x < 0 ? x * y : x, select(x < 0.0F, x * y, x))                      \
  X(equal, "Equal", true, double(x == y), truth(x == y))                                            \
  X(less, "Less", true, double(x < y), truth(x < y))                                                \
  X(less_or_equal, "LessOrEqual", true, double(x <= y), truth(x <= y))                              \
  X(greater, "Greater", true, double(x > y), truth(x > y))                                          \
  X(greater_or_equal, "GreaterOrEqual", true, double(x >= y), truth(x >= y))                        \
  X(logical_and, "And", true, double(x != 0 && y != 0), x * y)                                      \
  X(logical_or, "Or", true, double(x != 0 || y != 0), max(x, y))                                    \
  X(logical_xor, "Xor", true, double(x != y), truth(x != y))

// clang-format on

#define FLAGRACE_ENTRY_NAME(name, ...) name,
