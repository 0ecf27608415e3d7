#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flagrace::kernels::model {

using dims = std::vector<std::size_t>;

/// ONNX's element types, by their codes. Others keep their code and have no name here.
enum class element_type : std::int32_t {
  unknown = 0,
  float32 = 1,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float64 = 11,
};

std::string name_of(element_type type);
/// Bytes to an element, or 0 for a type that cannot be read.
std::size_t size_of(element_type type);

inline bool is_integer(element_type type) {
  return type == element_type::int32 || type == element_type::int64;
}

/// Steps hold integers as floats, which are exact up to this.
inline constexpr std::size_t max_integer = std::size_t{1} << 24;
inline constexpr std::size_t max_elements = std::size_t{1} << 28;

/// The elements in a shape. Throws input_error past `max_elements` or `max_rank`.
std::size_t count_of(const dims& shape);
/// The product of the extents from `first` up to `last`.
std::size_t product_of(const dims& shape, std::size_t first, std::size_t last);
/// The row-major strides of a shape.
dims dense_strides(const dims& shape);
/// `[1, 3, 224]`.
std::string describe(const dims& shape);

/// Immutable values, cheap to copy.
struct tensor {
  element_type type = element_type::unknown;
  dims shape;
  /// Row-major and little-endian. Empty if the type cannot be read.
  std::string_view bytes;
  /// Keeps `bytes` alive, unless they belong to someone else.
  std::shared_ptr<const std::string> owner;
  /// Whether flagrace made the values up.
  bool is_seeded = false;

  static tensor of_bytes(element_type type, dims shape, std::string bytes);
  static tensor of_floats(dims shape, std::span<const float> values);
  static tensor of_integers(dims shape, std::span<const std::int64_t> values);
  /// Converts as Cast does, and saturates where the integer type is too small.
  static tensor of_reals(element_type type, dims shape, std::span<const double> values);

  /// The values of a float32 tensor.
  std::span<const float> floats() const;
  std::vector<double> reals() const;
  std::vector<std::int64_t> integers() const;
};

}  // namespace flagrace::kernels::model
