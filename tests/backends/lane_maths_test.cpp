// The lanes' mathematics against the C library's in long double.

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <random>

#include "tests/backends/probed.hpp"

namespace flagrace::testing {
namespace {

struct tried_function {
  const char* name;
  long double (*exact)(long double, long double);
  /// Of the first argument. The second is between -9 and 9.
  double low;
  double high;
  double most_ulp = 4;
  /// A smaller result is held only to the last place of this.
  long double floor = 0;
};

#define EXACT(expression) \
  []([[maybe_unused]] long double a, [[maybe_unused]] long double b) { return (expression); }

const tried_function tried_functions[] = {
    // The reference rounds too, by up to 2^-11 of a double's last place.
    {"+", EXACT(a + b), -9, 9, 0.501},
    {"-", EXACT(a - b), -9, 9, 0.501},
    {"*", EXACT(a* b), -9, 9, 0.501},
    {"/", EXACT(a / b), -9, 9, 0.501},
    {"sqrt", EXACT(std::sqrt(a)), 1e-30, 1e30, 0.501},
    {"rsqrt", EXACT(1 / std::sqrt(a)), 1e-30, 1e30},
    {"hypot", EXACT(std::hypot(a, b)), -9, 9},
    {"exp", EXACT(std::exp(a)), -80, 80},
    {"log", EXACT(std::log(a)), 1e-30, 1e30},
    // xsimd's is exp(b log a), which loses digits as the result's exponent grows.
    {"pow", EXACT(std::pow(a, b)), 0.01, 100, 100},
    {"tanh", EXACT(std::tanh(a)), -12, 12},
    {"asin", EXACT(std::asin(a)), -1, 1},
    {"acos", EXACT(std::acos(a)), -1, 1},
    {"atan2", EXACT(std::atan2(a, b)), -9, 9},
    {"sin", EXACT(std::sin(a)), -100, 100, 4, 0.01L},
    {"cos", EXACT(std::cos(a)), -100, 100, 4, 0.01L},
};

/// Half are spread evenly over the range, and half evenly over its orders of magnitude.
numbers arguments_between(double low, double high, unsigned seed, bool is_float) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> share(0, 1);
  const double least = low > 0 ? low : 1e-4;
  numbers all(20000);
  for (double& each : all) {
    each = low + (high - low) * share(random);
    if (share(random) < 0.5)
      each = std::copysign(least * std::pow(high / least, share(random)), each);
    if (is_float) each = static_cast<float>(each);
  }
  return all;
}

/// It prints the figures of the manual's table.
TEST_P(lanes, mathematics_is_within_a_few_ulp) {
  for_types(real_types, [&] {
    const int digits = type == "float" ? 24 : 53;
    for (const tried_function& function : tried_functions) {
      const numbers a = arguments_between(function.low, function.high, 1, digits == 24);
      const numbers b = arguments_between(-9, 9, 2, digits == 24);
      const numbers got = apply(function.name, a, b);
      long double worst = 0;
      for (std::size_t i = 0; i < a.size(); ++i) {
        const long double right = function.exact(a[i], b[i]);
        const int exponent = std::ilogb(std::max(std::abs(right), function.floor));
        const long double error = std::scalbn(std::abs(got[i] - right), digits - 1 - exponent);
        if (right != 0 && !(error <= worst) && !std::isnan(worst)) worst = error;
      }
      fmt::print("ulp {} {} {} {:.2f}\n", GetParam(), type, function.name, double(worst));
      EXPECT_LE(worst, function.most_ulp) << function.name;
    }
  });
}

TEST_P(lanes, mathematics_holds_at_the_edges) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  constexpr double pi = 3.141592653589793;
  struct edge {
    const char* name;
    numbers a;
    numbers right;
    numbers b = {};
  };
  const edge edges[] = {
      {"exp", {0, 1000, -1000, -infinity, infinity}, {1, infinity, 0, 0, infinity}},
      {"log", {1, 0, -1}, {0, -infinity, none}},
      {"rsqrt", {0, infinity, -1, none}, {infinity, 0, none, none}},
      {"hypot", {0, 3, infinity, none}, {0, 3, infinity, none}, {0, 0, 1, 1}},
      {"pow", {0, 0, 5, -2, -2, -2}, {1, 0, 1, 4, -8, none}, {0, 2, 0, 2, 3, 0.5}},
      {"tanh", {0, 100, -infinity, none}, {0, 1, -1, none}},
      {"asin", {0, 1, -1, 1.5, none}, {0, pi / 2, -pi / 2, none, none}},
      {"acos", {0, 1, -1, 1.5, none}, {pi / 2, 0, pi, none, none}},
      {"atan2", {0, 0, -2}, {0, pi, -pi / 2}, {2, -2, 0}},
      {"floor", {none}, {none}},
      {"round", {none}, {none}},
  };
  for_types(real_types, [&] {
    for (const edge& each : edges) {
      const numbers got = apply(each.name, each.a, each.b);
      for (std::size_t i = 0; i < got.size(); ++i) {
        const double right = each.right[i];
        EXPECT_TRUE(got[i] == right || (std::isnan(right) && std::isnan(got[i])) ||
                    std::abs(got[i] / right - 1) < (type == "float" ? 3e-7 : 6e-16))
            << each.name << " of " << each.a[i] << " is " << got[i];
      }
    }
  });
}

}  // namespace
}  // namespace flagrace::testing
