// The model kernel for CUDA.

#include "kernels/cuda/stopwatch.cuh"

#include "kernels/model/cuda/engine.cuh"

namespace flagrace::kernels::model::gpu {
namespace {

class session {
 public:
  session(const flagrace_host& host, const prepared_input& input)
      : input_(input), gpu_(host), timed_(gpu_, input.evaluations[0], input.times_layers) {}

  void bind() { timed_.bind(); }

  void run(std::uint64_t items) {
    for (; items > 0; --items) timed_.evaluate();
  }

  void write_output() {
    gpu_.describe();
    timed_.evaluate();
    timed_.write_outputs();
    for (std::size_t i = 1; i < input_.evaluations.size(); ++i) {
      engine other(gpu_, input_.evaluations[i], false);
      other.bind();
      other.evaluate();
      other.write_outputs();
    }
  }

  void time_device(std::uint64_t items, bool cold_cache) {
    timed_.record_steps();
    for (; items > 0; --items) {
      watch_.time_pass([&] { timed_.upload(); }, [&] { timed_.compute(); },
                       [&] { timed_.download(); }, cold_cache);
    }
    watch_.note_throttling();
  }

  /// Each layer runs for all the items under the host's clocks, and again under the device's.
  void run_layers(std::uint64_t items) {
    constexpr std::uint64_t most_queued = 128;
    const relative_span<step_label>& labels = input_.evaluations[0].plan().labels;
    timed_.upload();
    gpu_.wait();
    for (std::size_t layer = 0; layer < labels.size(); ++layer) {
      const char* timer = labels[layer].timer.data();
      const auto repeat = [&](std::uint64_t times) {
        for (; times > 0; --times) timed_.launch_layer(layer);
      };
      // A kernel that only the unfused steps use has yet to be loaded.
      repeat(1);
      gpu_.wait();
      timed(gpu_.host(), timer, [&] {
        repeat(items);
        gpu_.wait();
      });
      for (std::uint64_t done = 0; done < items; done += most_queued) {
        watch_.measure(
            [&] { watch_.span(timer, [&] { repeat(cuda::lesser(items - done, most_queued)); }); });
        watch_.report();
      }
    }
    watch_.note_throttling();
  }

 private:
  const prepared_input& input_;
  cuda::device gpu_;
  cuda::stopwatch watch_{gpu_};
  engine timed_;
};

session& session_at(void* address) { return *static_cast<session*>(address); }

void* open(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  return new session(*host, *static_cast<const prepared_input*>(input));
}

void close(void* address) { delete &session_at(address); }

void bind(void* address) { session_at(address).bind(); }

void run(void* address, std::uint64_t /*first_item*/, std::uint64_t items) {
  session_at(address).run(items);
}

void run_layers(void* address, std::uint64_t /*first_item*/, std::uint64_t items) {
  session_at(address).run_layers(items);
}

void output(void* address) { session_at(address).write_output(); }

void time_device(void* address, std::uint64_t /*first_item*/, std::uint64_t items,
                 bool cold_cache) {
  session_at(address).time_device(items, cold_cache);
}

const flagrace_module entry_points = {flagrace_abi_version, open,        close,  run, output, bind,
                                      run_layers,           time_device, nullptr};

}  // namespace
}  // namespace flagrace::kernels::model::gpu

const flagrace_module* flagrace_get_module() {
  return &flagrace::kernels::model::gpu::entry_points;
}
