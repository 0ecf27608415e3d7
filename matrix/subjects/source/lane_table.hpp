#pragma once

// The host's view of a user's lane kernel: its input, and the judging of its output.

#include <string>
#include <string_view>
#include <vector>

#include "kernels/custom/layout.hpp"
#include "results/data/records.hpp"

namespace flagrace::matrix {

/// One kernel's input, in the layout of kernels/custom/layout.hpp.
struct lane_table {
  custom::table_header header{};
  /// The header too.
  std::string bytes;
};

/// Takes apart what a strict build wrote. Throws variant_fault if that is damaged.
std::vector<lane_table> split_lane_tables(std::string_view bytes);

/// Compares output columns with the strict build's. An error is the difference over the larger of
/// the reference and its column's median size, so that results near zero are not held to more
/// digits than the arithmetic behind them has. A reference that is not finite is not compared.
results::check_record judge_lane_output(const custom::table_header& header, std::string_view output,
                                        std::string_view reference, double tolerance);

/// A CSV table of each row's inputs, outputs and reference.
std::string lane_output_csv(const lane_table& input, std::string_view output,
                            std::string_view reference);

}  // namespace flagrace::matrix
