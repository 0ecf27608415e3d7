#include "matrix/subjects/source/lane_output.hpp"

#include <cmath>
#include <random>

#include "kernels/custom/layout.hpp"
#include "tests/testing.hpp"

namespace flagrace::testing {
namespace {

using custom::element_type;
using results::status;

/// The output of a kernel with one array, which is `size` long and padded with the other values.
std::string output_with(std::vector<double> values, element_type type = element_type::float32,
                        std::optional<std::size_t> size = {}, double slack = 0) {
  const custom::kernel_header header{.items = 1, .arrays = 1};
  const custom::array_header array{
      "sums", type, custom::array_role::output, size.value_or(values.size()), values.size(), slack};
  std::string numbers(array.bytes(), 0);
  for (std::size_t at = 0; at < values.size(); ++at)
    array.set_number(numbers.data(), at, values[at]);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) +
         std::string(reinterpret_cast<const char*>(&array), sizeof array) + numbers;
}

results::check_record judged(const std::string& output, const matrix::lane_references& wanted,
                             bool is_fast_math = false) {
  return matrix::judge_lane_output(output, wanted, 1e-3, is_fast_math);
}

TEST(lane_output, has_any_one_value_beyond_the_tolerance_found_and_none_in_the_padding) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    const auto type = trial % 2 == 0 ? element_type::float32 : element_type::float64;
    const double scale = std::pow(10.0, static_cast<double>(random() % 40) - 20);
    const std::size_t size = 1 + random() % 100;
    std::vector<double> reference(custom::room_for(size));
    for (double& value : reference)
      value = scale * std::uniform_real_distribution(1.0, 2.0)(random);
    const std::size_t at = random() % reference.size();
    const auto with = [&](double value) {
      std::vector<double> output = reference;
      output[at] = value;
      return judged(output_with(output, type, size), {output_with(reference, type, size)}).outcome;
    };
    const status if_off = at < size ? status::wrong : status::ok;
    EXPECT_EQ(with(reference[at] * 1.0009), status::ok);
    EXPECT_EQ(with(reference[at] * 1.0021), if_off);
    EXPECT_EQ(with(std::nan("")), if_off);
  }
}

TEST(lane_output, near_zero_is_held_to_the_scale_of_its_array) {
  EXPECT_EQ(judged(output_with({1e-5, 1, -1}), {output_with({0, 1, -1})}).outcome, status::ok);
  EXPECT_EQ(judged(output_with({1e-2, 1, -1}), {output_with({0, 1, -1})}).outcome, status::wrong);
}

TEST(lane_output, must_have_the_same_length_and_integers_but_for_their_slack) {
  const auto counts = [](double last, double slack) {
    return output_with({5, last}, element_type::int32, {}, slack);
  };
  EXPECT_EQ(judged(counts(1e6 + 1, 0), {counts(1e6, 0)}).reason, "sums[1] is 1000001, not 1000000");
  EXPECT_EQ(judged(counts(1e6 + 1, 1), {counts(1e6, 1)}).outcome, status::ok);
  EXPECT_EQ(judged(counts(1e6 + 2, 1), {counts(1e6, 1)}).outcome, status::wrong);
  EXPECT_EQ(judged(output_with({1}), {output_with({1, 2})}).reason, "sums has 1 values, not 2");
}

TEST(lane_output, that_is_cut_short_or_damaged_is_never_read_past_its_end) {
  const std::string whole = output_with({1, 2, 3});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(judged(whole.substr(0, size), {whole}).outcome, status::wrong) << size;
  }
  EXPECT_EQ(judged(output_with({1, 2, 3}, element_type::float32, 1U << 30), {whole}).outcome,
            status::wrong);
}

TEST(lane_output, is_told_apart_from_a_reference_that_is_itself_off) {
  const matrix::lane_references wanted{output_with({109}), output_with({100})};
  const results::check_record like_it = judged(output_with({109}), wanted);
  EXPECT_EQ(like_it.outcome, status::ok);
  EXPECT_NEAR(like_it.precise_error.value_or(0), 0.09, 1e-9);
  EXPECT_TRUE(has(like_it.caveat, "ill-conditioned"));

  const results::check_record precise = judged(output_with({100}), wanted);
  EXPECT_EQ(precise.outcome, status::ok);
  EXPECT_TRUE(has(precise.caveat, "passes by the precise result"));

  for (const auto& nearer :
       {judged(output_with({100}), wanted, true), judged(output_with({102}), wanted)}) {
    EXPECT_EQ(nearer.outcome, status::wrong);
    EXPECT_TRUE(has(nearer.reason, "nearer to the precise result"));
  }
  EXPECT_FALSE(contains(judged(output_with({120}), wanted).reason, "nearer"));
  EXPECT_EQ(judged(output_with({100}), {output_with({100}), output_with({100.01})}).caveat, "");
}

}  // namespace
}  // namespace flagrace::testing
