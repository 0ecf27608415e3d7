#pragma once

// For the strict build: calls a kernel's `input`, holds what it declares against the parameters of
// `compute`, and lays it out.

#include "kernels/custom/bound_kernel.hpp"

namespace flagrace::custom {

/// Past the end of an array kernel's arrays there is room for this many numbers, to catch a vector
/// that overshoots.
inline constexpr std::size_t overshoot = 32;

/// Throws if the two do not fit.
inline array_header header_of(const detail::declared_array& array, const detail::parameter& taken,
                              std::size_t position, bool is_table) {
  const std::string name = '`' + array.name + '`';
  if (taken.is_written == (array.role == array_role::input)) {
    throw std::invalid_argument(name + (taken.is_written ? " is an input" : " is no input") +
                                ", and parameter " + std::to_string(position + 1) +
                                " of `compute` is " + (taken.is_written ? "not const" : "const") +
                                ": check that, and their order");
  }
  if (taken.is_one_number && array.size != 1) {
    throw std::invalid_argument(name + " has " + std::to_string(array.size) +
                                " numbers, and `compute` takes one: take a std::span");
  }
  array_header header{{},
                      taken.type,
                      array.role,
                      array.size,
                      room_for(array.size + (is_table ? 0 : overshoot)),
                      array.slack};
  array.name.copy(header.name, sizeof header.name - 1);
  return header;
}

inline void write_input(const flagrace_host& host, const registered_kernel& kernel) {
  const detail::declared_input declared = kernel.input();
  kernel_data data{header_of(kernel)};
  data.header.items = declared.items;
  declared.item_unit.copy(data.header.item_unit, sizeof data.header.item_unit - 1);
  if (declared.arrays.size() != kernel.parameters.size()) {
    throw std::invalid_argument("it names " + std::to_string(declared.arrays.size()) +
                                " arrays, and `compute` has " +
                                std::to_string(kernel.parameters.size()) + " parameters");
  }
  bool has_output = false;
  for (std::size_t i = 0; i < declared.arrays.size(); ++i) {
    data.arrays.push_back(
        header_of(declared.arrays[i], kernel.parameters[i], i, data.header.is_table != 0));
    has_output |= data.arrays[i].role == array_role::output;
  }
  if (!has_output) throw std::invalid_argument("it names no output, so nothing could be checked");
  if (data.bytes_of(side::input) + data.bytes_of(side::output) > detail::most_kernel_bytes) {
    throw std::length_error("with its output, that is more than the limit of 1 GiB");
  }

  write_headers(host, data);
  for (std::size_t i = 0; i < data.arrays.size(); ++i) {
    const array_header& array = data.arrays[i];
    if (!array.is_input()) continue;
    const bool is_integer = array.type == element_type::int32;
    std::vector<char> numbers(array.bytes());
    double number = 0;
    for (std::size_t at = 0; at < array.room; ++at) {
      // An array is filled up with its last number.
      if (at < array.size)
        number = declared.numbers[declared.arrays[i].first + at * declared.arrays[i].step];
      if (is_integer &&
          !(number == std::floor(number) && number >= INT32_MIN && number <= INT32_MAX)) {
        throw std::invalid_argument('`' + declared.arrays[i].name + "` is of ints, and number " +
                                    std::to_string(at) + " is " + std::to_string(number));
      }
      array.set_number(numbers.data(), at, number);
    }
    host.write_output(numbers.data(), numbers.size());
  }
}

}  // namespace flagrace::custom
