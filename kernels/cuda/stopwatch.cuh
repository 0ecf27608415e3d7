#pragma once

// Device time, between events. The work is queued while a kernel holds the stream, and only then
// let go, so the device never waits for the host and the cost of launching is left out.
//
//   watch.measure([&] { watch.span("upload", [&] { gpu.upload(...); }); });
//   watch.measure([&] { watch.span(main_timer, [&] { gpu.launch(...); }); }, cold_cache);
//   watch.report();
//
// A kernel gets a `measure` of its own, so that its start event follows the holding kernel, as in
// nvbench. After a copy it would also count the switch from one engine to the other.

#include <utility>
#include <vector>

#include "kernels/cuda/buffer.cuh"

namespace flagrace::cuda {

inline constexpr const char* main_timer = "";

/// Lies in pinned memory, where both sides see it.
struct gate {
  int is_open;
  int has_timed_out;
};

template <class = void>
__global__ void hold_stream(volatile gate* shared, long long most_cycles) {
  const long long start = clock64();
  while (shared->is_open == 0) {
    if (clock64() - start > most_cycles) {
      shared->has_timed_out = 1;
      return;
    }
  }
}

class stopwatch {
 public:
  explicit stopwatch(device& gpu) : gpu_(gpu), gate_(gpu) {}

  /// Runs what `enqueue()` queues, to its end. It may be called twice, and may neither wait,
  /// allocate, nor queue more than a few hundred launches. Throws if no honest time can be had.
  /// With `cold_cache`, all that the L2 holds is pushed out of it first.
  template <class Enqueue>
  void measure(Enqueue enqueue, bool cold_cache = false) {
    gate_.reserve(1);
    // The first use of a kernel loads it, which can wait for the stream. The second cannot.
    for (int tries = 0; tries < 2; ++tries) {
      if (cold_cache) flush_cache();
      if (try_measure(enqueue)) return read_spans();
    }
    throw std::runtime_error(
        "device time cannot be measured: launches wait for the device, as they do under "
        "CUDA_LAUNCH_BLOCKING or a debugger");
  }

  /// Measures and reports the three parts of one pass.
  template <class Upload, class Compute, class Download>
  void time_pass(Upload upload, Compute compute, Download download, bool cold_cache) {
    measure([&] { span("upload", upload); });
    measure(
        [&] {
          span(main_timer, compute);
          span("download", download);
        },
        cold_cache);
    report();
  }

  /// Within `measure`: times what `enqueue()` queues. Spans may nest. `timer` must last until
  /// `report`.
  template <class Enqueue>
  void span(const char* timer, Enqueue enqueue) {
    cudaEvent_t start = record();
    enqueue();
    spans_.push_back({timer, start, record()});
  }

  /// Adds what was measured since the last call to its timers.
  void report() {
    for (const auto& [timer, ns] : measured_) gpu_.host().add_gpu_time(timer, ns);
    discard();
  }
  void discard() { measured_.clear(); }

  /// Call right after the last `measure` of a sample.
  void note_throttling() {
    if (gpu_.sensor().is_throttled()) gpu_.host().mark_throttled();
  }

 private:
  /// Half a second to a second, which is less than a display's watchdog allows.
  static constexpr long long most_cycles = 1'000'000'000;

  struct timed_span {
    const char* timer;
    cudaEvent_t start;
    cudaEvent_t end;
  };

  void flush_cache() {
    const std::size_t bytes = 2 * static_cast<std::size_t>(gpu_.properties().l2CacheSize);
    if (filler_.get() == nullptr) {
      // Not a `buffer`: this memory is the measurement's, and not the kernel's.
      void* memory = nullptr;
      FLAGRACE_CUDA(cudaMalloc(&memory, bytes));
      filler_.reset(memory);
    }
    FLAGRACE_CUDA(cudaMemsetAsync(filler_.get(), 0, bytes, gpu_.stream()));
    gpu_.wait();
  }

  void read_spans() {
    for (const timed_span& each : spans_) {
      float ms = 0;
      FLAGRACE_CUDA(cudaEventElapsedTime(&ms, each.start, each.end));
      measured_.emplace_back(each.timer, 1e6 * static_cast<double>(ms));
    }
  }

  template <class Enqueue>
  bool try_measure(Enqueue& enqueue) {
    volatile gate* shared = gate_.data();
    shared->is_open = 0;
    shared->has_timed_out = 0;
    spans_.clear();
    events_used_ = 0;
    gpu_.launch({}, hold_stream<>, shared, most_cycles);
    enqueue();
    shared->is_open = 1;
    gpu_.wait();
    return shared->has_timed_out == 0;
  }

  cudaEvent_t record() {
    if (events_used_ == events_.size()) {
      cudaEvent_t created = nullptr;
      FLAGRACE_CUDA(cudaEventCreate(&created));
      events_.emplace_back(created);
    }
    cudaEvent_t event = events_[events_used_++].get();
    FLAGRACE_CUDA(cudaEventRecord(event, gpu_.stream()));
    return event;
  }

  device& gpu_;
  pinned_buffer<gate> gate_;
  owned<void*, cudaFree> filler_;
  std::vector<owned<cudaEvent_t, cudaEventDestroy>> events_;
  std::size_t events_used_ = 0;
  std::vector<timed_span> spans_;
  std::vector<std::pair<const char*, double>> measured_;
};

}  // namespace flagrace::cuda
