#pragma once

// The judging of a user's lane kernel. Outputs are in the layout of kernels/custom/layout.hpp.

#include <string>
#include <string_view>

#include "results/data/records.hpp"

namespace flagrace::matrix {

/// What a variant's output is held against.
struct lane_references {
  /// The strict build's output.
  std::string reference;
  /// The same source with more digits in its lanes. Empty if there is no such result.
  std::string precise;
};

/// An error is the difference over the larger of the right value and its array's median size, so
/// that results near zero are not held to more digits than the arithmetic behind them has.
/// Integers must be equal. A right value that is not finite is not compared.
///
/// An output is also right if it agrees with the precise result, but not under fast mathematics:
/// that can get there by dropping a rounding which the source asks for, as in `(x + big) - big`.
results::check_record judge_lane_output(std::string_view output, const lane_references& wanted,
                                        double tolerance, bool is_fast_math);

/// Whether any of the kernel's arrays is of `float`, or of `double`.
bool has_precision(std::string_view output, std::string_view precision);

/// A CSV table with a column for each input, output, reference and precise result.
std::string lane_output_csv(std::string_view input, std::string_view output,
                            const lane_references& wanted);

}  // namespace flagrace::matrix
