// Linked with a user's table kernels, to make them a module for CUDA. A pass uploads the input,
// launches the kernel and downloads the output; the device's own clock times the three apart.

#include "kernels/cuda/stopwatch.cuh"

#include "kernels/custom/bound_kernel.hpp"

namespace flagrace::custom {
namespace {

class session {
 public:
  session(const flagrace_host& host, const void* input, std::size_t size)
      : bound_(host, input, size),
        gpu_(host),
        watch_(gpu_),
        staged_input_(gpu_),
        staged_output_(gpu_, output_bytes_),
        input_(gpu_, input_bytes_),
        output_(gpu_, output_bytes_) {
    staged_input_.assign(bound_.data.numbers[0], input_bytes_);
    // The rows past the last are never computed, and are downloaded with the rest.
    std::memset(staged_output_.data(), 0, output_bytes_);
    gpu_.upload(output_.data(), staged_output_.data(), output_bytes_);
    gpu_.wait();
  }

  void run(std::uint64_t items) {
    for (std::uint64_t pass = bound_.passes(items); pass > 0; --pass) {
      upload();
      launch();
      download();
      gpu_.wait();
    }
  }

  void time_device(std::uint64_t items, bool cold_cache) {
    for (std::uint64_t pass = bound_.passes(items); pass > 0; --pass) {
      watch_.time_pass([&] { upload(); }, [&] { launch(); }, [&] { download(); }, cold_cache);
    }
    watch_.note_throttling();
  }

  void output() {
    gpu_.describe();
    run(rows_);
    write_headers(gpu_.host(), bound_.data);
    gpu_.host().write_output(staged_output_.data(), output_bytes_);
  }

 private:
  void upload() { gpu_.upload(input_.data(), staged_input_.data(), input_bytes_); }
  void launch() {
    gpu_.launch(gpu_.shape_for(rows_), bound_.kernel->compute_rows, input_.data(), output_.data(),
                bound_.data.arrays[0].room, rows_);
  }
  void download() { gpu_.download(staged_output_.data(), output_.data(), output_bytes_); }

  bound_kernel bound_;
  std::size_t rows_ = bound_.data.header.items;
  std::size_t input_bytes_ = bound_.data.bytes_of(side::input);
  std::size_t output_bytes_ = bound_.data.bytes_of(side::output);
  cuda::device gpu_;
  cuda::stopwatch watch_;
  cuda::pinned_buffer<char> staged_input_;
  cuda::pinned_buffer<char> staged_output_;
  cuda::device_buffer<char> input_;
  cuda::device_buffer<char> output_;
};

const flagrace_module module = {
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
    .time_device =
        [](void* self, std::uint64_t /*first_item*/, std::uint64_t items, bool cold_cache) {
          static_cast<session*>(self)->time_device(items, cold_cache);
        },
    .load = nullptr,
};

}  // namespace
}  // namespace flagrace::custom

const flagrace_module* flagrace_get_module() { return &flagrace::custom::module; }
