#include "matrix/subjects/source/lane_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/custom/layout.hpp"
#include "results/print/csv_text.hpp"

namespace flagrace::matrix {
namespace {

using custom::array_header;
using custom::element_type;
using custom::kernel_data;

std::optional<kernel_data> read_whole(std::string_view bytes, custom::side which) {
  const auto data = kernel_data::take(bytes, which);
  return bytes.empty() ? data : std::nullopt;
}

std::string number_text(const kernel_data& data, std::size_t array, std::size_t at) {
  return custom::with_element(data.arrays[array].type, [&](auto zero) {
    const double number = data.arrays[array].number_at(data.numbers[array], at);
    return fmt::format("{}", static_cast<decltype(zero)>(number));
  });
}

/// The median size of the finite values that are not zero; 1 if there are none.
double typical_size(const array_header& array, const char* numbers) {
  std::vector<double> sizes;
  for (std::size_t at = 0; at < array.size; ++at) {
    const double size = std::abs(array.number_at(numbers, at));
    if (size != 0 && std::isfinite(size)) sizes.push_back(size);
  }
  if (sizes.empty()) return 1;
  const auto middle = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 2);
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

/// How far one output is from another.
struct output_distance {
  /// The first difference in a length or an integer, which no tolerance forgives.
  std::string mismatch;
  /// The rest is about floating point.
  std::size_t values = 0;
  std::size_t not_compared = 0;
  std::size_t beyond = 0;
  double largest = 0;
  std::string worst;

  std::optional<double> error() const {
    return not_compared < values && std::isfinite(largest) ? std::optional(largest) : std::nullopt;
  }
};

output_distance distance_between(const kernel_data& got, const kernel_data& wanted,
                                 double tolerance) {
  output_distance found;
  for (std::size_t i = 0; i < wanted.arrays.size(); ++i) {
    const array_header& array = wanted.arrays[i];
    if (array.role != custom::array_role::output) continue;
    if (got.arrays[i].size != array.size) {
      found.mismatch =
          fmt::format("{} has {} values, not {}", array.name, got.arrays[i].size, array.size);
      continue;
    }
    const auto difference_at = [&](std::size_t at) {
      const std::string place = wanted.header.is_table != 0 ? fmt::format(" of row {}", at)
                                : array.size > 1            ? fmt::format("[{}]", at)
                                                            : "";
      return fmt::format("{}{} is {}, not {}", array.name, place, number_text(got, i, at),
                         number_text(wanted, i, at));
    };
    const double typical = typical_size(array, wanted.numbers[i]);
    for (std::size_t at = 0; at < array.size; ++at) {
      const double right = array.number_at(wanted.numbers[i], at);
      const double value = got.arrays[i].number_at(got.numbers[i], at);
      const double excess = std::max(std::abs(value - right) - array.slack, 0.0);
      if (array.type == element_type::int32) {
        if (excess > 0 && found.mismatch.empty()) found.mismatch = difference_at(at);
        continue;
      }
      ++found.values;
      if (!std::isfinite(right)) {
        ++found.not_compared;
        continue;
      }
      const double error = std::isfinite(value) ? excess / std::max(std::abs(right), typical)
                                                : std::numeric_limits<double>::infinity();
      if (error > tolerance) ++found.beyond;
      if (error <= found.largest) continue;
      found.largest = error;
      found.worst = difference_at(at);
    }
  }
  return found;
}

bool has_same_arrays(const std::optional<kernel_data>& a, const std::optional<kernel_data>& b) {
  return a && b &&
         std::ranges::equal(a->arrays, b->arrays, {}, &array_header::role, &array_header::role);
}

results::check_record judge_by_reference(const output_distance& off, double tolerance) {
  results::check_record record{.checked = true, .max_error = off.error()};
  if (!off.mismatch.empty()) {
    record.outcome = results::status::wrong;
    record.reason = off.mismatch;
  } else if (off.beyond > 0) {
    record.outcome = results::status::wrong;
    record.reason = fmt::format("{} of {} values are beyond the tolerance of {:g}: {}", off.beyond,
                                off.values, tolerance, off.worst);
  } else if (off.not_compared > 0) {
    record.checked = false;
    record.reason = fmt::format("{} of the strict build's {} values are not finite",
                                off.not_compared, off.values);
  } else if (off.values == 0) {
    record.max_error = 0;
  }
  return record;
}

}  // namespace

results::check_record judge_lane_output(std::string_view output, const lane_references& wanted,
                                        double tolerance, bool is_fast_math) {
  const auto got = read_whole(output, custom::side::output);
  const auto reference = read_whole(wanted.reference, custom::side::output);
  const auto precise = read_whole(wanted.precise, custom::side::output);
  if (!has_same_arrays(got, reference)) {
    return {.outcome = results::status::wrong,
            .reason = "its output has the wrong size",
            .checked = true};
  }
  const output_distance off = distance_between(*got, *reference, tolerance);
  results::check_record record = judge_by_reference(off, tolerance);
  const bool is_rounded_off = off.mismatch.empty() && off.beyond > 0;
  const bool is_narrower = !std::ranges::equal(got->arrays, reference->arrays, {},
                                               &array_header::type, &array_header::type);
  if (is_rounded_off && is_narrower) record.reason += ", which is the result in double";
  if (!has_same_arrays(precise, reference)) return record;

  const output_distance own = distance_between(*got, *precise, tolerance);
  const output_distance theirs = distance_between(*reference, *precise, tolerance);
  // Then the kernel rounds nowhere in its lanes, but it may well do so in plain variables.
  if (theirs.largest == 0 && !is_narrower) return record;
  record.precise_error = own.error();
  if (theirs.beyond > 0) {
    record.caveat = fmt::format(
        "the kernel is ill-conditioned: rounding puts {} of the reference's {} values beyond the "
        "tolerance from the precise result, by up to {:.1e} ({})",
        theirs.beyond, theirs.values, theirs.largest, theirs.worst);
  }
  if (!is_rounded_off || own.largest >= theirs.largest || own.values < off.values) return record;
  if (own.beyond == 0 && own.not_compared == 0 && !is_fast_math) {
    record.outcome = results::status::ok;
    record.reason.clear();
    record.caveat = fmt::format(
        "it passes by the precise result: rounding puts the reference up to {:.1e} from that",
        theirs.largest);
  } else {
    record.reason += fmt::format(
        "; but it is nearer to the precise result than the reference is, {:.1e} against {:.1e}",
        own.largest, theirs.largest);
  }
  return record;
}

bool has_precision(std::string_view output, std::string_view precision) {
  const auto data = read_whole(output, custom::side::output);
  const element_type wanted = precision == "float" ? element_type::float32 : element_type::float64;
  return !data || std::ranges::count(data->arrays, wanted, &array_header::type) > 0;
}

std::string lane_output_csv(std::string_view input, std::string_view output,
                            const lane_references& wanted) {
  const std::pair<std::string, std::optional<kernel_data>> parts[] = {
      {"", read_whole(input, custom::side::input)},
      {"", read_whole(output, custom::side::output)},
      {"reference_", read_whole(wanted.reference, custom::side::output)},
      {"precise_", read_whole(wanted.precise, custom::side::output)}};
  strings names = {"row"};
  std::vector<std::pair<const kernel_data*, std::size_t>> columns;
  std::size_t rows = 0;
  for (const auto& [prefix, data] : parts) {
    for (std::size_t i = 0, column = 0; data && i < data->arrays.size(); ++i) {
      const array_header& array = data->arrays[i];
      if (data->numbers[i] == nullptr || array.role == custom::array_role::scratch) continue;
      const std::string kind = !prefix.empty() ? prefix : array.is_input() ? "in_" : "out_";
      names.push_back(data->header.is_table != 0 ? kind + std::to_string(column++)
                                                 : results::csv_text(prefix + array.name));
      columns.emplace_back(&*data, i);
      rows = std::max<std::size_t>(rows, array.size);
    }
  }
  std::string text = results::csv_line(names);
  for (std::size_t row = 0; row < rows; ++row) {
    text += std::to_string(row);
    for (const auto& [data, i] : columns) {
      text += ',' + (row < data->arrays[i].size ? number_text(*data, i, row) : "");
    }
    text += '\n';
  }
  return text;
}

}  // namespace flagrace::matrix
