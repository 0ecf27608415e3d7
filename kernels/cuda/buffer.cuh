#pragma once

#include <cstring>

#include "kernels/cuda/device.cuh"

namespace flagrace::cuda {

/// An array in the device's memory or in pinned host memory, counted in what the module reports.
/// Its elements start unset. It must not outlive its device.
template <class T, memory_kind Kind>
class buffer {
 public:
  explicit buffer(device& gpu, std::size_t count = 0) : gpu_(gpu) { reserve(count); }
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() { release(); }

  /// Makes room for `count` elements. If it has to grow, it waits for the device, and loses both
  /// its contents and its address.
  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    gpu_.wait();
    release();
    const std::size_t bytes = count * sizeof(T);
    void* memory = nullptr;
    const cudaError_t status =
        is_pinned ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      throw std::runtime_error("no room for another " + std::to_string(divide_up(bytes, 1 << 20)) +
                               " MiB of " + (is_pinned ? "pinned" : "GPU") +
                               " memory (try a smaller batch, or fewer variants)");
    }
    check(status, "allocating memory");
    memory_.reset(memory);
    capacity_ = count;
    gpu_.account(Kind, static_cast<std::int64_t>(bytes));
  }

  /// Copies from any host memory, and waits. For set-up: timed copies go through pinned buffers.
  void assign(const T* values, std::size_t count) {
    reserve(count);
    if constexpr (is_pinned) {
      if (count > 0) std::memcpy(data(), values, count * sizeof(T));
    } else {
      gpu_.upload(data(), values, count);
      gpu_.wait();
    }
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t capacity() const { return capacity_; }

 private:
  static constexpr bool is_pinned = Kind == memory_kind::pinned;

  static cudaError_t give_back(void* memory) {
    return is_pinned ? cudaFreeHost(memory) : cudaFree(memory);
  }

  void release() {
    memory_.reset();
    gpu_.account(Kind, -static_cast<std::int64_t>(capacity_ * sizeof(T)));
    capacity_ = 0;
  }

  device& gpu_;
  owned<void*, give_back> memory_;
  std::size_t capacity_ = 0;
};

template <class T>
using device_buffer = buffer<T, memory_kind::device>;
template <class T>
using pinned_buffer = buffer<T, memory_kind::pinned>;

}  // namespace flagrace::cuda
