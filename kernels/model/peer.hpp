#pragma once

// What the modules of ready-made inference libraries share.

#include <memory>
#include <vector>

#include "kernels/module.hpp"

namespace flagrace::kernels::model {

/// An object of a C API, with the function that releases it.
template <class T>
using owned = std::unique_ptr<T, void (*)(T*)>;

/// Calls a function that hands back a new object through its last argument, and `Check` with its
/// status.
template <auto Check, class T, class Create, class... Arguments>
owned<T> make(void (*release)(T*), Create create, Arguments... arguments) {
  T* made = nullptr;
  Check(create(arguments..., &made));
  return {made, release};
}

template <class T>
void write_as_floats(const flagrace_host& host, const void* data, std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = static_cast<float>(static_cast<const T*>(data)[i]);
  host.write_output(values.data(), count * sizeof(float));
}

}  // namespace flagrace::kernels::model
