#pragma once

// Device time, between events. The work is queued while a kernel holds the stream, and only then
// let go, so the device never waits for the host and the cost of launching is left out.
//
//   if (cold_cache) watch.prepare_flush();
//   watch.measure([&] {
//     watch.span("upload", [&] { gpu.upload(...); });
//     if (cold_cache) watch.flush_cache();
//     watch.span(main_timer, [&] { gpu.launch(...); });
//   });
//   watch.report();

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
  template <class Enqueue>
  void measure(Enqueue enqueue) {
    gate_.reserve(1);
    // The first use of a kernel loads it, which can wait for the stream. The second cannot.
    if (try_measure(enqueue) || try_measure(enqueue)) return;
    throw std::runtime_error(
        "device time cannot be measured: launches wait for the device, as they do under "
        "CUDA_LAUNCH_BLOCKING or a debugger");
  }

  /// Within `measure`: times what `enqueue()` queues. Spans may nest. `timer` must last until
  /// `report`.
  template <class Enqueue>
  void span(const char* timer, Enqueue enqueue) {
    cudaEvent_t start = record();
    enqueue();
    spans_.push_back({timer, start, record()});
  }

  /// Before `measure`: allocating, and the first fill, may wait for a stream that is held.
  void prepare_flush() {
    if (filler_.get() != nullptr) return;
    // Not a `buffer`: this memory is the measurement's, and not the kernel's.
    void* memory = nullptr;
    FLAGRACE_CUDA(cudaMalloc(&memory, filler_bytes()));
    filler_.reset(memory);
    flush_cache();
    gpu_.wait();
  }

  /// Within `measure`, outside any span: pushes all that the L2 holds out of it.
  void flush_cache() {
    FLAGRACE_CUDA(cudaMemsetAsync(filler_.get(), 0, filler_bytes(), gpu_.stream()));
  }

  /// Adds the spans of the last `measure` to their timers.
  void report() {
    for (const timed_span& each : spans_) {
      float ms = 0;
      FLAGRACE_CUDA(cudaEventElapsedTime(&ms, each.start, each.end));
      gpu_.host().add_gpu_time(each.timer, 1e6 * static_cast<double>(ms));
    }
  }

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

  std::size_t filler_bytes() const {
    return 2 * static_cast<std::size_t>(gpu_.properties().l2CacheSize);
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
};

}  // namespace flagrace::cuda
