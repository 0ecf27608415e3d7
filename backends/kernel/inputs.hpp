#pragma once

// Part of kernel.hpp: what a kernel's `input` fills. It is called once, by the strict scalar build,
// for all variants. Numbers are kept as doubles, and rounded to each variant's own type.

#include <cmath>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "parameter.hpp"

namespace flagrace {

namespace detail {

/// The most bytes in a kernel's input and output together.
inline constexpr std::size_t most_kernel_bytes = std::size_t{1} << 30;

inline void require_room_for(std::size_t numbers) {
  if (numbers > most_kernel_bytes / 4)
    throw std::length_error("that is more than the limit of 1 GiB");
}

/// The same in every run. SplitMix64, since <random> would double the time to compile.
class random_numbers {
 public:
  double uniform(double low, double high) { return low + (high - low) * draw(); }
  double normal(double mean, double sigma) {
    const double radius = std::sqrt(-2 * std::log(draw()));
    return mean + sigma * radius * std::cos(6.283185307179586 * draw());
  }

 private:
  /// Between 0 and 1, and neither.
  double draw() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return (static_cast<double>((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
  }

  std::uint64_t state_ = 0;
};

struct declared_array {
  std::string name;
  array_role role;
  std::size_t size;
  double slack = 0;
  /// Where an input's numbers are.
  std::size_t first = 0;
  std::size_t step = 1;
};

struct declared_input {
  std::vector<declared_array> arrays;
  std::vector<double> numbers;
  std::size_t items = 0;
  std::string item_unit = "element";
};

}  // namespace detail

/// Collects the rows of a table kernel.
class input_rows {
 public:
  /// Any number.
  struct value {
    template <class Number>
    value(Number number) : number(static_cast<double>(number)) {}
    double number;
  };

  explicit input_rows(std::size_t columns) : columns_(columns) {}

  /// Adds a row, with a value for each of the kernel's `inputs`.
  void add(std::initializer_list<value> row) { add(row.begin(), row.size()); }
  template <class Number>
  void add(const Number* row, std::size_t size) {
    if (size != columns_) {
      throw std::length_error("a row has " + std::to_string(size) + " values, and `inputs` is " +
                              std::to_string(columns_));
    }
    detail::require_room_for(values_.size() + size);
    for (std::size_t i = 0; i < size; ++i) values_.push_back(value(row[i]).number);
  }

  /// Random numbers that are the same in every run.
  float uniform(double low, double high) { return static_cast<float>(random_.uniform(low, high)); }
  float normal(double mean, double sigma) {
    return static_cast<float>(random_.normal(mean, sigma));
  }

  /// Row after row.
  std::vector<float> values() const { return {values_.begin(), values_.end()}; }

  /// For flagrace: hands the rows over, as an array for each column.
  detail::declared_input as_columns(std::size_t outputs) && {
    const std::size_t rows = values_.size() / columns_;
    if (rows == 0) throw std::length_error("it adds no rows");
    detail::declared_input all{{}, std::move(values_), rows, "row"};
    for (std::size_t i = 0; i < columns_; ++i) {
      all.arrays.push_back(
          {"in[" + std::to_string(i) + ']', detail::array_role::input, rows, 0, i, columns_});
    }
    for (std::size_t i = 0; i < outputs; ++i) {
      all.arrays.push_back({"out[" + std::to_string(i) + ']', detail::array_role::output, rows});
    }
    return all;
  }

 private:
  std::size_t columns_;
  std::vector<double> values_;
  detail::random_numbers random_;
};

/// Collects the arrays of an array kernel: one for each parameter of `compute`, in their order.
/// It also has the random numbers `uniform(low, high)` and `normal(mean, sigma)`.
class arrays : public detail::random_numbers {
 public:
  /// `size` numbers, each from `make()` or `make(index)`.
  template <class Make>
  void input(std::string name, std::size_t size, Make make) {
    add({std::move(name), detail::array_role::input, size, 0, all_.numbers.size()});
    for (std::size_t i = 0; i < size; ++i) {
      if constexpr (std::is_invocable_v<Make>) {
        all_.numbers.push_back(static_cast<double>(make()));
      } else {
        all_.numbers.push_back(static_cast<double>(make(static_cast<int>(i))));
      }
    }
  }

  /// One number, or all those of a container.
  template <class Given>
  void input(std::string name, const Given& given) {
    if constexpr (std::is_arithmetic_v<Given>) {
      input(std::move(name), 1, [&] { return given; });
    } else {
      input(std::move(name), std::size(given),
            [next = std::begin(given)]() mutable { return *next++; });
    }
  }

  /// It starts as zeros. A value may differ from the reference by `slack` without counting as off.
  void output(std::string name, std::size_t size = 1, double slack = 0) {
    add({std::move(name), detail::array_role::output, size, slack});
  }

  /// Working memory, which starts as zeros and is not compared.
  void scratch(std::string name, std::size_t size) {
    add({std::move(name), detail::array_role::scratch, size});
  }

  /// What times are given for. Otherwise that is an element of the longest input.
  void items(std::size_t count, std::string unit) {
    all_.items = count;
    all_.item_unit = std::move(unit);
  }

  /// For flagrace: hands the arrays over.
  detail::declared_input declared() && {
    if (all_.items == 0) all_.items = longest_input_;
    return std::move(all_);
  }

 private:
  void add(detail::declared_array array) {
    detail::require_room_for(array.size);
    detail::require_room_for(total_ += array.size);
    if (array.role == detail::array_role::input && array.size > longest_input_) {
      longest_input_ = array.size;
    }
    all_.arrays.push_back(std::move(array));
  }

  detail::declared_input all_;
  std::size_t total_ = 0;
  std::size_t longest_input_ = 1;
};

}  // namespace flagrace
