#pragma once

// What the modules of ready-made inference libraries share.

#include <memory>
#include <vector>

#include "kernels/module.hpp"

namespace flagrace::kernels::model {

/// An object of a C API, with the function that releases it.
template <class T>
using owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
void write_as_floats(const flagrace_host& host, const void* data, std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = static_cast<float>(static_cast<const T*>(data)[i]);
  host.write_output(values.data(), count * sizeof(float));
}

}  // namespace flagrace::kernels::model
