#include "matrix/subjects/source/lane_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "matrix/subjects/common/subject.hpp"
#include "support/protocol.hpp"

namespace flagrace::matrix {
namespace {

using custom::table_header;

/// Empty if `columns` is too short.
std::vector<float> column_of(std::string_view columns, const table_header& header,
                             std::size_t column) {
  const std::size_t start = column * header.stride() * sizeof(float);
  const std::size_t size = header.rows * sizeof(float);
  if (columns.size() < start + size) return {};
  return protocol::unpack<float>(columns.substr(start, size));
}

/// The median size of the finite values that are not zero; 1 if there are none.
double typical_size(std::vector<float> values) {
  std::erase_if(values, [](float value) { return value == 0 || !std::isfinite(value); });
  if (values.empty()) return 1;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end(),
                   [](float a, float b) { return std::abs(a) < std::abs(b); });
  return std::abs(*middle);
}

}  // namespace

std::vector<lane_table> split_lane_tables(std::string_view bytes) {
  std::vector<lane_table> tables;
  while (!bytes.empty()) {
    table_header header{};
    std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
    header.name[sizeof header.name - 1] = 0;
    if (header.rows == 0 || header.rows > custom::most_floats ||
        header.table_bytes() > bytes.size()) {
      throw variant_fault("the input that it made is damaged");
    }
    tables.push_back({header, std::string(bytes.substr(0, header.table_bytes()))});
    bytes.remove_prefix(header.table_bytes());
  }
  return tables;
}

results::check_record judge_lane_output(const table_header& header, std::string_view output,
                                        std::string_view reference, double tolerance) {
  if (output.size() != header.output_floats() * sizeof(float) ||
      output.size() != reference.size()) {
    return {.outcome = results::status::wrong,
            .reason = "its output has the wrong size",
            .checked = true};
  }
  std::size_t not_compared = 0;
  std::size_t beyond = 0;
  double largest = 0;
  std::string worst;
  for (std::size_t column = 0; column < header.outputs; ++column) {
    const std::vector<float> got = column_of(output, header, column);
    const std::vector<float> wanted = column_of(reference, header, column);
    const double typical = typical_size(wanted);
    for (std::size_t row = 0; row < header.rows; ++row) {
      const double exact = wanted[row];
      if (!std::isfinite(exact)) {
        ++not_compared;
        continue;
      }
      const double error = std::isfinite(got[row])
                               ? std::abs(got[row] - exact) / std::max(std::abs(exact), typical)
                               : std::numeric_limits<double>::infinity();
      if (error > tolerance) ++beyond;
      if (error <= largest) continue;
      largest = error;
      worst = fmt::format("out[{}] of row {} is {}, not {}", column, row, got[row], wanted[row]);
    }
  }

  const std::size_t values = header.outputs * header.rows;
  results::check_record record{.checked = beyond > 0 || not_compared == 0};
  if (not_compared < values && std::isfinite(largest)) record.max_error = largest;
  if (beyond > 0) {
    record.outcome = results::status::wrong;
    record.reason = fmt::format("{} of {} values are beyond the tolerance of {:g}: {}", beyond,
                                values, tolerance, worst);
  } else if (not_compared > 0) {
    record.reason =
        fmt::format("{} of the strict build's {} values are not finite", not_compared, values);
  }
  return record;
}

std::string lane_output_csv(const lane_table& input, std::string_view output,
                            std::string_view reference) {
  const table_header& header = input.header;
  std::string text = "row";
  std::vector<std::vector<float>> columns;
  const auto add = [&](const char* name, std::string_view bytes, std::size_t count) {
    for (std::size_t column = 0; column < count; ++column) {
      text += fmt::format(",{}_{}", name, column);
      columns.push_back(column_of(bytes, header, column));
    }
  };
  add("in", std::string_view(input.bytes).substr(sizeof header), header.inputs);
  add("out", output, header.outputs);
  add("reference", reference, header.outputs);
  for (std::size_t row = 0; row < header.rows; ++row) {
    text += fmt::format("\n{}", row);
    for (const auto& column : columns)
      text += column.empty() ? "," : fmt::format(",{}", column[row]);
  }
  return text + '\n';
}

}  // namespace flagrace::matrix
