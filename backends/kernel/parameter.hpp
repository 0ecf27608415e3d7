#pragma once

// Part of kernel.hpp: how the arrays of a kernel are described to flagrace.

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace flagrace::detail {

enum class element_type : std::uint32_t { float32, float64, int32 };

/// Scratch is written like an output, and never compared.
enum class array_role : std::uint32_t { input, output, scratch };

template <class T>
constexpr element_type element_type_of() {
  static_assert(
      std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, std::int32_t>,
      "a parameter of `compute` must be a std::span of float, double or int, or one such number");
  if (std::is_integral_v<T>) return element_type::int32;
  return sizeof(T) == 4 ? element_type::float32 : element_type::float64;
}

/// A column of a table, or a parameter of an array kernel's `compute`.
struct parameter {
  element_type type;
  bool is_written = false;
  bool is_one_number = false;
};

}  // namespace flagrace::detail
