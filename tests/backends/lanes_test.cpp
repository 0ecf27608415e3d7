// All of the lane interface that has one exact answer, for floats, doubles and ints.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <span>

#include "tests/backends/probed.hpp"

namespace flagrace::testing {
namespace {

numbers whole_numbers(std::int32_t low, std::int32_t high, unsigned seed, std::size_t count = 512) {
  std::mt19937 random(seed);
  std::uniform_int_distribution draw(low, high);
  numbers all(count);
  std::ranges::generate(all, [&] { return draw(random); });
  return all;
}

template <class Function>
numbers each_of(const numbers& a, const numbers& b, Function function) {
  numbers all;
  for (std::size_t i = 0; i < a.size(); ++i)
    all.push_back(static_cast<double>(function(a[i], b[i])));
  return all;
}

#define EXPECT_GIVES(operation, expression)                                                      \
  EXPECT_EQ(apply(operation, a, b), each_of(a, b,                                                \
                                            [&](double x, double y) {                            \
                                              [[maybe_unused]] const auto i =                    \
                                                  static_cast<std::int64_t>(std::fmin(x, 1e18)); \
                                              [[maybe_unused]] const auto j =                    \
                                                  static_cast<std::int64_t>(std::fmin(y, 1e18)); \
                                              return (expression);                               \
                                            }))                                                  \
      << (operation)

/// For each vector of `a`, what `function` makes of zeros, given where the vector starts.
template <class Function>
numbers by_vector(const numbers& a, std::size_t width, Function function) {
  numbers all(a.size());
  for (std::size_t at = 0; at < a.size(); at += width) function(std::span(&all[at], width), at);
  return all;
}

/// A vector for every mask: lane i is i + 1 where the mask has bit i, and its negative elsewhere.
numbers every_mask(std::size_t width) {
  numbers all;
  for (std::uint32_t pattern = 0; pattern<1U << width; pattern += width> 8 ? 15 : 1) {
    for (std::size_t i = 0; i < width; ++i) {
      all.push_back(static_cast<double>(i + 1) * ((pattern >> i & 1) != 0 ? 1 : -1));
    }
  }
  return all;
}

TEST_P(lanes, is_the_backend_that_was_asked_for_at_the_width_of_its_flags) {
  EXPECT_EQ(backend, split(GetParam(), "_")[0]);
  if (backend == "scalar" || backend == "cuda") {
    EXPECT_EQ(width, 1U);
  } else if (backend == "sse") {
    EXPECT_EQ(width, 4U);
  } else if (GetParam() != "highway") {
    // Highway 1.0.3 needs SSSE3 for more than plain C++.
    EXPECT_GE(width, GetParam().ends_with("_v4") ? 16U : GetParam().ends_with("_v3") ? 8U : 4U);
  }
  EXPECT_TRUE(has_fma || !(GetParam().ends_with("_v3") || GetParam().ends_with("_v4")));
}

TEST_P(lanes, arithmetic_and_comparisons_agree_with_plain_numbers) {
  for_types(all_types, [&] {
    numbers a = whole_numbers(-9, 9, 1);
    numbers b = whole_numbers(-9, 9, 2);
    EXPECT_GIVES("+", x + y);
    EXPECT_GIVES("-", x - y);
    EXPECT_GIVES("*", x * y);
    EXPECT_GIVES("fma", x * y + 1);
    EXPECT_GIVES("negate", -x);
    EXPECT_GIVES("abs", std::abs(x));
    EXPECT_GIVES("min", std::min(x, y));
    EXPECT_GIVES("max", std::max(x, y));
    if (type != "int") a[0] = a[1] = b[1] = b[2] = std::nan("");
    EXPECT_GIVES("<", x < y);
    EXPECT_GIVES("<=", x <= y);
    EXPECT_GIVES(">", x > y);
    EXPECT_GIVES(">=", x >= y);
    EXPECT_GIVES("==", x == y);
    EXPECT_GIVES("!=", x != y);
    EXPECT_GIVES("&", x > 0 && y > 0);
    EXPECT_GIVES("|", x > 0 || y > 0);
    EXPECT_GIVES("!", !(x > 0));
  });
}

TEST_P(lanes, fma_is_fused_in_hardware_and_never_emulated) {
  for_types(real_types, [&] {
    const double small = type == "float" ? 0x1p-13 : 0x1p-28;
    EXPECT_EQ(apply_to("fma", 1 + small, 1 + small, -(1 + 2 * small)), has_fma ? small * small : 0);
  });
}

TEST_P(lanes, integers_wrap_around_divide_and_shift) {
  type = "int";
  const numbers a = whole_numbers(INT32_MIN, INT32_MAX, 3);
  numbers b = whole_numbers(INT32_MIN, INT32_MAX, 4);
  EXPECT_GIVES("+", std::int32_t(i + j));
  EXPECT_GIVES("-", std::int32_t(i - j));
  EXPECT_GIVES("*", std::int32_t(i * j));
  EXPECT_GIVES("<", i < j);
  EXPECT_GIVES("bit &", i & j);
  EXPECT_GIVES("bit |", i | j);
  EXPECT_GIVES("bit ^", i ^ j);
  EXPECT_GIVES("~", ~i);
  b = whole_numbers(-99, 99, 5);
  std::ranges::replace(b, 0, 1);
  EXPECT_GIVES("/", i / j);
  EXPECT_GIVES("%", i % j);
  b = whole_numbers(0, 31, 6);
  EXPECT_GIVES("<< each", std::int32_t(i << j));
  EXPECT_GIVES(">> each", i >> j);
  // These take one count for all lanes.
  std::ranges::generate(b, [at = 0]() mutable { return at++ / 16; });
  EXPECT_GIVES("<<", std::int32_t(i << j));
  EXPECT_GIVES(">>", i >> j);
  EXPECT_GIVES("shift_right_unsigned", std::int32_t(std::uint32_t(i) >> j));
  EXPECT_EQ(apply_to("bits of double", std::bit_cast<std::int32_t>(1.5F)),
            std::bit_cast<std::int32_t>(3.0F));
}

TEST_P(lanes, rounding_is_as_in_c) {
  for_types(real_types, [&] {
    const double epsilon = type == "float" ? 0x1p-23 : 0x1p-52;
    numbers a = each_of(whole_numbers(-99, 99, 7), numbers(512, 4), std::divides());
    numbers b = whole_numbers(-9, 9, 8);
    for (const double edge : {0.5 - epsilon / 4, 1 / epsilon + 1, 0.5 / epsilon + 0.5,
                              2 / epsilon - 1, 0x1p40, 0x1p100, HUGE_VAL}) {
      a.insert(a.end(), {edge, -edge});
    }
    b.resize(a.size(), -0.0);
    EXPECT_EQ(apply("floor", a), each_of(a, a, [](double x, double) { return std::floor(x); }));
    EXPECT_EQ(apply("round", a), each_of(a, a, [](double x, double) { return std::round(x); }));
    EXPECT_EQ(apply("copysign", a, b),
              each_of(a, b, [](double x, double y) { return std::copysign(x, y); }));
  });
}

TEST_P(lanes, conversions_are_those_of_plain_numbers_lane_for_lane) {
  for_types(all_types, [&] {
    numbers a = whole_numbers(-(1 << 30), 1 << 30, 9);
    if (type != "int") a = each_of(a, numbers(a.size(), 1e7), std::divides());
    if (type == "float") a = each_of(a, a, [](double x, double) { return float(x); });
    const numbers& b = a;
    EXPECT_GIVES("f:convert", float(x));
    EXPECT_GIVES("d:convert", x);
    EXPECT_GIVES("i:convert", i);
  });
}

TEST_P(lanes, every_mask_is_read_converted_and_compressed_in_lane_order) {
  const numbers a = every_mask(width);
  const numbers& b = a;
  const auto of_masks = [&](auto function) {
    return by_vector(a, width, [&](std::span<double> out, std::size_t at) {
      std::uint32_t pattern = 0;
      for (std::size_t i = 0; i < width; ++i) pattern |= (a[at + i] > 0 ? 1U : 0U) << i;
      std::ranges::fill(out, function(pattern));
    });
  };
  const auto packed = [&](double first) {
    return by_vector(a, width, [&](std::span<double> out, std::size_t at) {
      for (std::size_t i = 0, kept = 0; i < width; ++i) {
        if (a[at + i] > 0) out[kept++] = first + static_cast<double>(i);
      }
    });
  };
  for_types(all_types, [&] {
    EXPECT_EQ(apply("bits", a), of_masks([](auto m) { return m; }));
    EXPECT_EQ(apply("any", a), of_masks([](auto m) { return m != 0; }));
    EXPECT_EQ(apply("all", a), of_masks([&](auto m) { return m == (1U << width) - 1; }));
    EXPECT_EQ(apply("count", a), of_masks([](auto m) { return std::popcount(m); }));
    for (const std::string other : {"f:", "d:", "i:"}) {
      EXPECT_GIVES(other + "select", x > 0 ? x : 7);
      EXPECT_EQ(apply(other + "compress", a), packed(1)) << other;
    }
  });
  EXPECT_EQ(apply("compress_indices", a), packed(100));
}

TEST_P(lanes, a_tail_touches_nothing_past_its_count) {
  const numbers a = whole_numbers(1, 99, 10, (width + 3) * width);
  const numbers counts = by_vector(a, width, [&](std::span<double> out, std::size_t at) {
    std::ranges::fill(out, static_cast<int>(at / width) - 1);
  });
  const numbers first = by_vector(a, width, [&](std::span<double> out, std::size_t at) {
    std::copy_n(&a[at], std::clamp(int(counts[at]), 0, int(width)), out.begin());
  });
  const numbers three = by_vector(a, width, [&](std::span<double> out, std::size_t) {
    std::fill_n(out.begin(), std::min<std::size_t>(3, width), 1);
  });
  for_types(all_types, [&] {
    EXPECT_EQ(apply("tail", a, counts), first);
    EXPECT_EQ(apply("first three", a), three);
  });
}

TEST_P(lanes, gathers_and_scatters_are_right_when_indices_repeat) {
  const numbers a = whole_numbers(1, 99, 11);
  const numbers index = whole_numbers(0, static_cast<int>(width) - 1, 12);
  for_types(all_types, [&] {
    for (const std::string masked : {"", " masked"}) {
      // Most lanes are on, so that some masks are full. The others point far outside.
      const numbers is_on = masked.empty() ? a : whole_numbers(0, 7, 13);
      const numbers b =
          each_of(index, is_on, [](double x, double on) { return on > 0 ? x : -1e9; });
      const auto expect = [&](const std::string& operation, auto step) {
        const numbers right = by_vector(a, width, [&](std::span<double> out, std::size_t at) {
          for (std::size_t i = 0; i < width; ++i) {
            if (is_on[at + i] > 0) step(out, &a[at], i, static_cast<std::size_t>(b[at + i]));
          }
        });
        EXPECT_EQ(apply(operation + masked, a, b, is_on), right) << operation << masked;
      };
      expect("gather", [](auto out, auto in, auto i, auto place) { out[i] = in[place]; });
      expect("scatter", [](auto out, auto in, auto i, auto place) { out[place] = in[i]; });
      expect("scatter_add", [](auto out, auto in, auto i, auto place) { out[place] += in[i]; });
    }
    if (GetParam().ends_with("_gpu")) {
      EXPECT_EQ(apply("scatter_add together", numbers(5000))[0], 5000);
    }
  });
}

TEST_P(lanes, transposes_and_reductions_see_every_lane) {
  const numbers a = whole_numbers(-999, 999, 14);
  const numbers& b = a;
  const auto across = [&](auto function) {
    return by_vector(a, width, [&](std::span<double> out, std::size_t at) {
      std::ranges::fill(out, function(std::span(&a[at], width)));
    });
  };
  for_types(all_types, [&] {
    EXPECT_GIVES("rows", x + 6);
    EXPECT_EQ(apply("reduce_sum", a),
              across([](auto v) { return std::reduce(v.begin(), v.end()); }));
    EXPECT_EQ(apply("reduce_max", a), across([](auto v) { return std::ranges::max(v); }));
    EXPECT_EQ(apply("reduce_min", a), across([](auto v) { return std::ranges::min(v); }));
  });
}

}  // namespace
}  // namespace flagrace::testing
