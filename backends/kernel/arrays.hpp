#pragma once

// Part of kernel.hpp: the call of an array kernel's `compute`.

#include <span>
#include <utility>
#include <vector>

#include "parameter.hpp"

namespace flagrace::detail {

struct array_memory {
  void* start;
  std::size_t size;
};

/// One number: `T` is read, and `T&` is written.
template <class Parameter>
struct argument {
  using number = std::remove_cvref_t<Parameter>;
  static constexpr parameter described = {element_type_of<number>(),
                                          std::is_same_v<Parameter, number&>, true};

  explicit argument(array_memory& array) : value(*static_cast<number*>(array.start)) {}
  Parameter value;
};

template <class T>
struct argument<std::span<T>> {
  static constexpr parameter described = {element_type_of<std::remove_const_t<T>>(),
                                          !std::is_const_v<T>};

  explicit argument(array_memory& array) : value(static_cast<T*>(array.start), array.size) {}
  std::span<T> value;
};

template <class T>
struct argument<const std::span<T>&> : argument<std::span<T>> {
  using argument<std::span<T>>::argument;
};

/// An output that `compute` cuts to its length.
template <class T>
struct argument<std::span<T>&> : argument<std::span<T>> {
  explicit argument(array_memory& array) : argument<std::span<T>>(array), size(array.size) {}
  argument(const argument&) = delete;
  ~argument() { size = this->value.size(); }
  std::size_t& size;
};

template <class Parameter>
Parameter value_of(argument<Parameter>&& given) {
  return given.value;
}

template <class... Parameter>
std::vector<parameter> parameters_of(void (*)(Parameter...)) {
  return {argument<Parameter>::described...};
}

template <class Kernel>
void compute_arrays(array_memory* arrays) {
  [&]<class... Parameter>(void (*)(Parameter...)) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      Kernel::compute(value_of(argument<Parameter>(arrays[Index]))...);
    }
    (std::index_sequence_for<Parameter...>());
  }(Kernel::compute);
}

}  // namespace flagrace::detail
