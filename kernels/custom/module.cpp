// Linked with a user's lane kernels, to make them a module for the CPU backends.

#include <cfenv>

#include "kernels/custom/bound_kernel.hpp"
#include "kernels/custom/guarded_inputs.hpp"
#include "kernels/custom/make_input.hpp"

namespace flagrace::custom {
namespace {

#ifdef FLAGRACE_STRICT
constexpr bool is_strict = true;
#else
constexpr bool is_strict = false;
#endif

/// What lies past the end of an array kernel's outputs.
constexpr char untouched = 0x5A;

/// A kernel with the memory for its outputs.
class kernel_run {
 public:
  kernel_run(const flagrace_host& host, const void* input, std::size_t size)
      : host_(host),
        bound_(host, input, size),
        lines_(data_.bytes_of(side::output) / sizeof(cache_line)) {
    if (data_.header.is_table != 0) return;
    std::memset(lines_.data(), untouched, written().size());
    char* next = reinterpret_cast<char*>(lines_.data());
    for (std::size_t i = 0; i < data_.arrays.size(); ++i) {
      const array_header& array = data_.arrays[i];
      memory_.push_back(
          {array.is_input() ? const_cast<char*>(data_.numbers[i]) : next, array.size});
      if (!array.is_input()) next += array.bytes();
    }
    // Zeroing is timed only where the user's own program would need it too, as for a histogram.
    zero_outputs();
    pass();
    const std::string first(written());
    pass();
    needs_zeros_ = first != written();
  }

  void run(std::uint64_t items) {
    for (std::uint64_t left = bound_.passes(items); left > 0; --left) pass();
  }

  void output() {
    const guarded_inputs guard(host_, data_, memory_);
    pass();
    kernel_data result = data_;
    for (std::size_t i = 0; i < memory_.size(); ++i) {
      array_header& array = result.arrays[i];
      if (array.is_input()) continue;
      const std::string_view all(static_cast<const char*>(memory_[i].start), array.bytes());
      if (memory_[i].size > array.size ||
          all.find_first_not_of(untouched, array.size * array.element_bytes()) != all.npos) {
        host_.fail(("it wrote past the end of `" + std::string(array.name) +
                    "`; store and compress_store write `width` numbers")
                       .c_str());
      }
      array.size = memory_[i].size;
    }
    write_headers(host_, result);
    host_.write_output(written().data(), written().size());
  }

 private:
  std::string_view written() const {
    return {reinterpret_cast<const char*>(lines_.data()), lines_.size() * sizeof(cache_line)};
  }

  void zero_outputs() {
    for (std::size_t i = 0; i < memory_.size(); ++i) {
      const array_header& array = data_.arrays[i];
      if (!array.is_input()) std::memset(memory_[i].start, 0, array.size * array.element_bytes());
    }
  }

  void pass() {
    if (data_.header.is_table != 0) {
      return bound_.kernel->compute_rows(data_.numbers[0], lines_.data(), data_.arrays[0].room,
                                         data_.header.items);
    }
    if (needs_zeros_) zero_outputs();
    for (std::size_t i = 0; i < memory_.size(); ++i) memory_[i].size = data_.arrays[i].size;
    bound_.kernel->compute_arrays(memory_.data());
  }

  const flagrace_host& host_;
  bound_kernel bound_;
  const kernel_data& data_ = bound_.data;
  std::vector<cache_line> lines_;
  /// Empty for a table.
  std::vector<detail::array_memory> memory_;
  bool needs_zeros_ = false;
};

class session {
 public:
  session(const flagrace_host& host, const void* input, std::size_t size) : host_(host) {
    // Linking with -Ofast among the common flags switches on flush-to-zero, whatever follows it.
    if (is_strict) std::fesetenv(FE_DFL_ENV);
    if (size > 0) kernel_.emplace(host, input, size);
  }

  void run(std::uint64_t items) {
    if (kernel_) kernel_->run(items);
  }

  void output() {
    if (kernel_) return kernel_->output();
    if constexpr (is_strict) {
      for (const registered_kernel& kernel : registered_kernels()) {
        try {
          write_input(host_, kernel);
        } catch (const std::exception& problem) {
          host_.fail((kernel.name + ("::input: " + std::string(problem.what()))).c_str());
        }
      }
    }
  }

 private:
  const flagrace_host& host_;
  std::optional<kernel_run> kernel_;
};

constexpr flagrace_module module = {
    .abi_version = flagrace_abi_version,
    .open = [](const flagrace_host* host, const void* input, std::size_t size) -> void* {
      return new session(*host, input, size);
    },
    .close = [](void* self) { delete static_cast<session*>(self); },
    .run = [](void* self, std::uint64_t /*first_item*/,
              std::uint64_t items) { static_cast<session*>(self)->run(items); },
    .output = [](void* self) { static_cast<session*>(self)->output(); },
    .bind = nullptr,
    .run_layers = nullptr,
    .time_device = nullptr,
    .load = nullptr,
};

}  // namespace
}  // namespace flagrace::custom

const flagrace_module* flagrace_get_module() { return &flagrace::custom::module; }
