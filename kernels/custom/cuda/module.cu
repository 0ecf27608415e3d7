// Linked with a user's lane kernels, to make them a module for CUDA. A pass uploads the input,
// launches the kernel and downloads the output; the device's own clock times the three apart.

#include "kernels/cuda/stopwatch.cuh"

#include "kernels/custom/table.hpp"

namespace flagrace::custom {
namespace {

class session {
 public:
  session(const flagrace_host& host, const void* input)
      : table_(host, input),
        gpu_(host),
        watch_(gpu_),
        staged_input_(gpu_),
        staged_output_(gpu_, table_.header.output_floats()),
        input_(gpu_, table_.header.input_floats()),
        output_(gpu_, table_.header.output_floats()) {
    staged_input_.assign(table_.columns, table_.header.input_floats());
  }

  void run(std::uint64_t items) {
    for (std::uint64_t pass = table_.passes(items); pass > 0; --pass) {
      upload();
      launch();
      download();
      gpu_.wait();
    }
  }

  void time_device(std::uint64_t items, bool cold_cache) {
    if (cold_cache) watch_.prepare_flush();
    for (std::uint64_t pass = table_.passes(items); pass > 0; --pass) {
      watch_.measure([&] {
        watch_.span("upload", [&] { upload(); });
        if (cold_cache) watch_.flush_cache();
        watch_.span(cuda::main_timer, [&] { launch(); });
        watch_.span("download", [&] { download(); });
      });
      watch_.report();
    }
    watch_.note_throttling();
  }

  void output() {
    gpu_.describe();
    run(table_.header.rows);
    gpu_.host().write_output(staged_output_.data(), table_.header.output_floats() * sizeof(float));
  }

 private:
  void upload() { gpu_.upload(input_.data(), staged_input_.data(), table_.header.input_floats()); }
  void launch() {
    gpu_.launch(gpu_.shape_for(table_.header.rows), table_.compute, input_.data(), output_.data(),
                table_.header.stride(), table_.header.rows);
  }
  void download() {
    gpu_.download(staged_output_.data(), output_.data(), table_.header.output_floats());
  }

  table table_;
  cuda::device gpu_;
  cuda::stopwatch watch_;
  cuda::pinned_buffer<float> staged_input_;
  cuda::pinned_buffer<float> staged_output_;
  cuda::device_buffer<float> input_;
  cuda::device_buffer<float> output_;
};

const flagrace_module module = {
    .abi_version = flagrace_abi_version,
    .open = [](const flagrace_host* host, const void* input, std::size_t /*size*/) -> void* {
      return new session(*host, input);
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
