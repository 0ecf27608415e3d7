#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "tests/backends/builds.hpp"
#include "tests/backends/probe.hpp"

namespace flagrace::testing {
namespace {

constexpr int most_lanes = 16;
constexpr float infinity = std::numeric_limits<float>::infinity();

class lanes : public every_build {
 protected:
  void SetUp() override {
    every_build::SetUp();
    if (!IsSkipped()) probe = entry_of<lane_probe>("lanes_" + GetParam(), "get_lane_probe");
  }

  /// The first lane of an operation on equal lanes.
  float apply(const char* what, float a, float b = 0, float c = 0) const {
    float in[3][most_lanes];
    std::fill_n(in[0], most_lanes, a);
    std::fill_n(in[1], most_lanes, b);
    std::fill_n(in[2], most_lanes, c);
    float out[most_lanes];
    probe.apply(what, in[0], in[1], in[2], out);
    return out[0];
  }

  /// The worst error over random arguments, in units of 2^-23 of the result or of `floor`.
  double worst_error(const char* what, double (*exact)(double, double), float low, float high,
                     double floor = 1e-37) const {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> draw(low, high);
    double worst = 0;
    for (int trial = 0; trial < 500; ++trial) {
      // Off alignment on purpose.
      alignas(64) float in[2][most_lanes + 1];
      for (auto& row : in) std::generate_n(row, most_lanes + 1, [&] { return draw(random); });
      float out[most_lanes];
      probe.apply(what, in[0] + 1, in[1] + 1, in[1] + 1, out);
      for (int i = 0; i < probe.width; ++i) {
        const double right = exact(in[0][i + 1], in[1][i + 1]);
        const double error = std::abs(out[i] - right) / std::max(std::abs(right), floor) * 0x1p23;
        if (std::isnan(error)) return error;
        worst = std::max(worst, error);
      }
    }
    return worst;
  }

  /// Lane i is i + 1 where the pattern has bit i, and its negative elsewhere.
  static void signs_of(std::uint32_t pattern, float* to) {
    for (int i = 0; i < most_lanes; ++i) {
      to[i] = static_cast<float>((pattern >> i & 1) != 0 ? i + 1 : -i - 1);
    }
  }

  lane_probe probe = {};
};

#define EXACT(expression) \
  []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return (expression); }

TEST_P(lanes, is_the_backend_that_was_asked_for_at_the_width_of_its_flags) {
  EXPECT_EQ(probe.name, split(GetParam(), "_")[0]);
  if (GetParam().starts_with("scalar")) {
    EXPECT_EQ(probe.width, 1);
  } else if (GetParam().starts_with("sse")) {
    EXPECT_EQ(probe.width, 4);
  } else if (GetParam() != "highway") {
    // Highway 1.0.3 needs SSSE3 for more than plain C++.
    EXPECT_GE(probe.width, GetParam().ends_with("_v4") ? 16 : GetParam().ends_with("_v3") ? 8 : 4);
  }
}

TEST_P(lanes, arithmetic_is_correctly_rounded) {
  EXPECT_LE(worst_error("+", EXACT(a + b), -9, 9), 0.5);
  EXPECT_LE(worst_error("-", EXACT(a - b), -9, 9), 0.5);
  EXPECT_LE(worst_error("*", EXACT(a * b), -9, 9), 0.5);
  EXPECT_LE(worst_error("/", EXACT(a / b), -9, 9), 0.5);
  EXPECT_LE(worst_error("sqrt", EXACT(std::sqrt(a)), 0, 9), 0.5);
  EXPECT_EQ(worst_error("negate", EXACT(-a), -9, 9), 0);
  EXPECT_EQ(worst_error("abs", EXACT(std::abs(a)), -9, 9), 0);
  EXPECT_EQ(worst_error("min", EXACT(std::min(a, b)), -9, 9), 0);
  EXPECT_EQ(worst_error("max", EXACT(std::max(a, b)), -9, 9), 0);
}

TEST_P(lanes, fma_is_fused_in_hardware_and_never_emulated) {
  const float a = 1 + 0x1p-13F;
  EXPECT_EQ(apply("fma", a, a, -(1 + 0x1p-12F)), probe.has_fma ? 0x1p-26F : 0);
  EXPECT_LE(worst_error("fma", EXACT(a * b + b), 1, 9), 1);
  EXPECT_TRUE(probe.has_fma || !(GetParam().ends_with("_v3") || GetParam().ends_with("_v4")));
}

TEST_P(lanes, mathematics_is_within_four_roundings) {
  EXPECT_LE(worst_error("exp", EXACT(std::exp(a)), -80, 80), 4);
  EXPECT_LE(worst_error("log", EXACT(std::log(a)), 1e-6F, 2), 4);
  EXPECT_LE(worst_error("log", EXACT(std::log(a)), 1, 1e30F), 4);
  EXPECT_LE(worst_error("sin", EXACT(std::sin(a)), -0.7F, 0.7F), 4);
  EXPECT_LE(worst_error("sin", EXACT(std::sin(a)), -100, 100, 1), 4);
  EXPECT_LE(worst_error("cos", EXACT(std::cos(a)), -100, 100, 1), 4);
  EXPECT_LE(worst_error("atan2", EXACT(std::atan2(a, b)), -9, 9), 4);
}

TEST_P(lanes, mathematics_holds_at_the_edges) {
  EXPECT_EQ(apply("exp", 0), 1);
  EXPECT_EQ(apply("exp", 100), infinity);
  EXPECT_EQ(apply("exp", -200), 0);
  EXPECT_EQ(apply("exp", -infinity), 0);
  EXPECT_EQ(apply("log", 1), 0);
  EXPECT_EQ(apply("log", 0), -infinity);
  EXPECT_TRUE(std::isnan(apply("log", -1)));
  EXPECT_EQ(apply("atan2", 0, 2), 0);
  EXPECT_FLOAT_EQ(apply("atan2", 0, -2), 3.14159265F);
  EXPECT_FLOAT_EQ(apply("atan2", -2, 0), -1.57079633F);
}

TEST_P(lanes, comparisons_and_logic_agree_with_plain_floats) {
  const float values[] = {-1, 0, 2, std::nanf("")};
  for (const float a : values) {
    for (const float b : values) {
      const std::pair<const char*, bool> cases[] = {
          {"<", a < b},          {"<=", a <= b},        {">", a > b},
          {">=", a >= b},        {"==", a == b},        {"!=", a != b},
          {"&", a > 0 && b > 0}, {"|", a > 0 || b > 0}, {"!", !(a > 0)}};
      for (const auto& [what, right] : cases) {
        EXPECT_EQ(apply(what, a, b), right ? 1 : 0) << a << what << b;
      }
    }
  }
}

TEST_P(lanes, every_mask_is_read_and_compressed_in_lane_order) {
  std::int32_t numbers[most_lanes];
  std::iota(numbers, numbers + most_lanes, -5);
  for (std::uint32_t pattern = 0; pattern < 1U << probe.width; ++pattern) {
    float a[most_lanes];
    signs_of(pattern, a);
    std::uint32_t seen[4];
    probe.inspect(a, seen);
    ASSERT_EQ(seen[0], pattern);
    ASSERT_EQ(seen[1] != 0, pattern != 0);
    ASSERT_EQ(seen[2] != 0, std::popcount(pattern) == probe.width);
    ASSERT_EQ(static_cast<int>(seen[3]), std::popcount(pattern));

    float kept[most_lanes];
    std::int32_t kept_numbers[most_lanes];
    std::int32_t kept_indices[most_lanes];
    ASSERT_EQ(probe.compress(a, numbers, kept, kept_numbers, kept_indices), std::popcount(pattern));
    for (int lane = 0, next = 0; lane < probe.width; ++lane) {
      if (a[lane] < 0) continue;
      ASSERT_EQ(kept[next], a[lane]);
      ASSERT_EQ(kept_numbers[next], numbers[lane]);
      ASSERT_EQ(kept_indices[next++], 100 + lane);
    }
  }
}

TEST_P(lanes, a_tail_touches_nothing_past_its_count) {
  // The tail ends where an unreadable page begins.
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* memory =
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  float* end = static_cast<float*>(memory) + page / sizeof(float);
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  float a[most_lanes];
  signs_of(0xFFFF, a);
  for (int count = -1; count <= probe.width + 1; ++count) {
    const int used = std::clamp(count, 0, probe.width);
    std::fill(end - most_lanes, end, -1.0F);
    probe.store_first(a, count, end - used);
    EXPECT_TRUE(std::equal(end - used, end, a)) << count;
    float out[most_lanes];
    probe.load_first(end - used, count, out);
    for (int i = 0; i < probe.width; ++i) EXPECT_EQ(out[i], i < used ? a[i] : 0) << count;
  }
  munmap(memory, 2 * page);
}

TEST_P(lanes, gathers_and_transposes_put_each_value_in_its_lane) {
  float table[most_lanes * 9];
  std::iota(std::begin(table), std::end(table), 0.0F);
  float copy[most_lanes][8] = {};
  std::int32_t index[most_lanes];
  const float* from[most_lanes];
  float* to[most_lanes];
  for (int i = 0; i < most_lanes; ++i) {
    index[i] = 9 * (i * 5 % most_lanes);
    from[i] = table + index[i];
    to[i] = copy[i];
  }
  float gathered[most_lanes];
  float columns[8 * most_lanes];
  probe.gather(table, index, gathered);
  probe.load_rows(from, columns);
  probe.store_rows(columns, to);
  for (int i = 0; i < probe.width; ++i) {
    EXPECT_EQ(gathered[i], *from[i]);
    for (int k = 0; k < 8; ++k) {
      EXPECT_EQ(columns[k * probe.width + i], from[i][k]);
      EXPECT_EQ(copy[i][k], from[i][k]);
    }
  }
}

TEST_P(lanes, reductions_see_every_lane) {
  for (int lane = 0; lane < probe.width; ++lane) {
    float a[most_lanes];
    float out[most_lanes];
    signs_of(1U << lane, a);
    probe.apply("reduce_max", a, a, a, out);
    EXPECT_EQ(out[0], a[lane]);
    probe.apply("reduce_sum", a, a, a, out);
    EXPECT_EQ(out[0], std::accumulate(a, a + probe.width, 0.0F));
    probe.apply("first_three", a, a, a, out);
    EXPECT_EQ(out[lane], lane < 3 ? 1 : 0);
  }
}

RUN_ON_EVERY_BUILD(lanes);

}  // namespace
}  // namespace flagrace::testing
