#pragma once

// The input or the output of a user's lane kernel, as it passes between flagrace and a module: a
// header, a header for each of the kernel's arrays, and then the numbers of either its inputs or
// all its other arrays. The columns of a table are arrays too.
//
// A strict build that is opened without an input writes, as its output, the inputs of all its
// kernels, end to end. Opened with one of them, any build writes that kernel's output.

#include <cstring>
#include <flagrace/kernel/parameter.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace flagrace::custom {

using detail::array_role;
using detail::element_type;

/// Calls `action` with a zero of that type.
template <class Action>
auto with_element(element_type type, Action action) {
  if (type == element_type::float32) return action(float{});
  return type == element_type::float64 ? action(double{}) : action(std::int32_t{});
}

/// Names end with a zero. Both headers are whole cache lines, and so is every array.
struct kernel_header {
  char name[200];
  char item_unit[32];
  /// How many kernels of the same name come before it.
  std::uint64_t namesakes;
  std::uint64_t items;
  std::uint32_t arrays;
  std::uint32_t is_table;
};

struct array_header {
  char name[32];
  element_type type;
  array_role role;
  std::uint64_t size;
  /// How many numbers it has room for.
  std::uint64_t room;
  double slack;

  bool is_input() const { return role == array_role::input; }
  std::size_t element_bytes() const { return type == element_type::float64 ? 8 : 4; }
  std::size_t bytes() const { return room * element_bytes(); }

  double number_at(const char* numbers, std::size_t index) const {
    return with_element(type, [&](auto number) -> double {
      std::memcpy(&number, numbers + index * sizeof number, sizeof number);
      return number;
    });
  }
  void set_number(char* numbers, std::size_t index, double value) const {
    with_element(type, [&](auto number) {
      number = static_cast<decltype(number)>(value);
      std::memcpy(numbers + index * sizeof number, &number, sizeof number);
    });
  }
};
static_assert(sizeof(kernel_header) % 64 == 0 && sizeof(array_header) % 64 == 0);

/// An odd number of cache lines of floats, so that arrays do not compete for one set of the cache.
inline std::uint64_t room_for(std::uint64_t size) { return ((size + 15) / 16 | 1U) * 16; }

enum class side { input, output };

struct kernel_data {
  kernel_header header{};
  std::vector<array_header> arrays;
  /// Where each array's numbers are. Null for those of the other side.
  std::vector<const char*> numbers;

  std::size_t bytes_of(side which) const {
    std::size_t bytes = 0;
    for (const array_header& each : arrays) {
      if (each.is_input() == (which == side::input)) bytes += each.bytes();
    }
    return bytes;
  }

  /// Takes one from the start of `bytes`, into which it points. Empty if that is damaged.
  static std::optional<kernel_data> take(std::string_view& bytes, side which) {
    const auto take_header = [&](auto& header) {
      if (bytes.size() < sizeof header) return false;
      std::memcpy(&header, bytes.data(), sizeof header);
      bytes.remove_prefix(sizeof header);
      header.name[sizeof header.name - 1] = 0;
      return true;
    };
    kernel_data data;
    if (!take_header(data.header) || data.header.items == 0) return std::nullopt;
    data.header.item_unit[sizeof data.header.item_unit - 1] = 0;
    while (data.arrays.size() < data.header.arrays) {
      if (!take_header(data.arrays.emplace_back())) return std::nullopt;
    }
    for (const array_header& each : data.arrays) {
      const bool is_here = each.is_input() == (which == side::input);
      data.numbers.push_back(is_here ? bytes.data() : nullptr);
      if (!is_here) continue;
      if (each.size > each.room || each.room > bytes.size() / each.element_bytes())
        return std::nullopt;
      bytes.remove_prefix(each.bytes());
    }
    return data;
  }
};

}  // namespace flagrace::custom
