#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace flagrace::matrix {

struct output_tolerance {
  /// If empty: `default_output_tolerance`, and whole numbers, such as counts, must be equal.
  std::optional<double> relative;
  /// Numbers that differ by no more than this agree, however small they are.
  double absolute = 0;
};

/// C and C++ print six digits by default, and the last may be rounded either way.
inline constexpr double default_output_tolerance = 1e-5;

struct output_difference {
  /// Describes the first line that differs. Empty if the outputs agree.
  std::string reason;
  /// The largest relative difference between two numbers.
  double max_error = 0;
};

/// Compares line by line: numbers within the tolerance, and all else but blanks exactly.
output_difference compare_output(std::string_view output, std::string_view expected,
                                 const output_tolerance& tolerance);

}  // namespace flagrace::matrix
