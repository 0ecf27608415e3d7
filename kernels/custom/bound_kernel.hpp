#pragma once

// What the CPU and CUDA modules of a user's lane kernel share.

#include <cstring>
#include <flagrace/kernel.hpp>

#include "kernels/custom/layout.hpp"
#include "kernels/module.hpp"

namespace flagrace::custom {

using detail::registered_kernel;
using detail::registered_kernels;

struct alignas(64) cache_line {
  char bytes[64];
};

/// What the header of a registered kernel's input says before `input` is called.
inline kernel_header header_of(const registered_kernel& kernel) {
  kernel_header header{};
  std::strncpy(header.name, kernel.name, sizeof header.name - 1);
  header.arrays = static_cast<std::uint32_t>(kernel.parameters.size());
  header.is_table = kernel.compute_rows != nullptr ? 1 : 0;
  for (const registered_kernel* other = registered_kernels().data(); other != &kernel; ++other) {
    if (std::strncmp(other->name, header.name, sizeof header.name - 1) == 0) ++header.namesakes;
  }
  return header;
}

inline void write_headers(const flagrace_host& host, const kernel_data& data) {
  host.write_output(&data.header, sizeof data.header);
  host.write_output(data.arrays.data(), data.arrays.size() * sizeof(array_header));
}

/// An input, in this module's precision, and its kernel for it. Ends the process if there is none.
class bound_kernel {
 public:
  bound_kernel(const flagrace_host& host, const void* input, std::size_t size) {
    std::string_view bytes(static_cast<const char*>(input), size);
    const std::optional<kernel_data> given = kernel_data::take(bytes, side::input);
    if (!given) host.fail("its input is damaged");
    data = *given;
    for (const registered_kernel& each : registered_kernels()) {
      const kernel_header its = header_of(each);
      if (std::strcmp(its.name, data.header.name) != 0 || its.namesakes != data.header.namesakes)
        continue;
      kernel = &each;
    }
    if (kernel == nullptr) host.skip("this variant does not register the kernel");
    if (kernel->skip_reason != nullptr) host.skip(kernel->skip_reason);
    if (!has_the_same_arrays()) host.fail("its inputs or outputs differ from the first variant's");
    convert_inputs(*given);
  }

  /// Slices hold whole passes over the input.
  std::uint64_t passes(std::uint64_t items) const { return items / data.header.items; }

  /// Its inputs lie end to end.
  kernel_data data;
  const registered_kernel* kernel = nullptr;

 private:
  bool has_the_same_arrays() const {
    if (kernel->parameters.size() != data.arrays.size()) return false;
    for (std::size_t i = 0; i < data.arrays.size(); ++i) {
      if (kernel->parameters[i].is_written == data.arrays[i].is_input()) return false;
    }
    return header_of(*kernel).is_table == data.header.is_table;
  }

  void convert_inputs(const kernel_data& given) {
    bool is_needed = false;
    for (std::size_t i = 0; i < data.arrays.size(); ++i) {
      data.arrays[i].type = kernel->parameters[i].type;
      is_needed |= data.arrays[i].is_input() && data.arrays[i].type != given.arrays[i].type;
    }
    if (!is_needed) return;
    converted_.resize(data.bytes_of(side::input) / sizeof(cache_line));
    char* next = reinterpret_cast<char*>(converted_.data());
    for (std::size_t i = 0; i < data.arrays.size(); ++i) {
      const array_header& array = data.arrays[i];
      if (!array.is_input()) continue;
      for (std::size_t at = 0; at < array.room; ++at) {
        array.set_number(next, at, given.arrays[i].number_at(given.numbers[i], at));
      }
      data.numbers[i] = next;
      next += array.bytes();
    }
  }

  std::vector<cache_line> converted_;
};

}  // namespace flagrace::custom
