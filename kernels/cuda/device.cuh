#pragma once

// A module's GPU: one stream of work, and an account of the memory that is held.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <flagrace/cuda/calls.cuh>
#include <flagrace/cuda/driver.hpp>
#include "kernels/module.hpp"

namespace flagrace::cuda {

inline constexpr unsigned warp_threads = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

/// The `shared_bytes` that a launch asked for.
extern __shared__ float4 dynamic_shared[];

template <class Number>
__host__ __device__ constexpr Number lesser(Number a, std::type_identity_t<Number> b) {
  return b < a ? b : a;
}
template <class Number>
__host__ __device__ constexpr Number greater(Number a, std::type_identity_t<Number> b) {
  return a < b ? b : a;
}
template <class Number>
__host__ __device__ constexpr Number divide_up(Number count, std::type_identity_t<Number> unit) {
  return (count + unit - 1) / unit;
}
template <class Number>
__host__ __device__ constexpr Number round_up(Number count, std::type_identity_t<Number> unit) {
  return divide_up(count, unit) * unit;
}

/// A thread's first index in a loop that the whole grid shares, and the step to its next.
__device__ inline unsigned grid_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned grid_threads() { return gridDim.x * blockDim.x; }
__device__ inline unsigned warp_lane() { return threadIdx.x % warp_threads; }

struct launch_shape {
  unsigned blocks = 1;
  unsigned threads = 1;
  std::size_t shared_bytes = 0;
};

enum class memory_kind { device, pinned };

/// Launched first of all, to learn whether the module's code runs on this card.
template <class = void>
__global__ void do_nothing() {}

class device {
 public:
  /// Makes the variant `skipped`, with the cause, if its code cannot run here.
  explicit device(const flagrace_host& host) : host_(host) {
    const driver_report driver = ask_driver();
    skip_for(driver.missing);
    skip_for(driver_mismatch(driver.cuda_version, CUDART_VERSION));
    driver_version_ = driver.cuda_version;

    const cudaError_t opened = cudaSetDevice(0);
    if (opened == cudaErrorDevicesUnavailable) {
      skip_for(
          "the GPU is taken by another process (if its compute mode is exclusive, "
          "race one cuda variant at a time)");
    }
    check(opened, "opening the GPU");
    FLAGRACE_CUDA(cudaGetDeviceProperties(&properties_, 0));
    cudaStream_t stream = nullptr;
    FLAGRACE_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);

    const cudaError_t status = try_launch({}, do_nothing<>);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
      skip_for("built for another GPU: build it with --set cuda_arch=" + architecture());
    }
    check(status, "the first launch");
  }
  device(const device&) = delete;
  device& operator=(const device&) = delete;

  const flagrace_host& host() const { return host_; }
  cudaStream_t stream() const { return stream_.get(); }
  const cudaDeviceProp& properties() const { return properties_; }
  unsigned multiprocessors() const {
    return static_cast<unsigned>(properties_.multiProcessorCount);
  }

  /// For a kernel whose threads loop over `count` things: a thread for each, up to as many as keep
  /// the card full.
  launch_shape shape_for(std::uint64_t count, unsigned threads = 256) const {
    const std::uint64_t most = multiprocessors() * 4096 / threads;
    return {static_cast<unsigned>(count == 0 ? 1 : lesser(divide_up(count, threads), most)),
            threads};
  }

  template <class... Parameters, class... Arguments>
  void launch(launch_shape shape, void (*kernel)(Parameters...), const Arguments&... arguments) {
    check(try_launch(shape, kernel, arguments...), "launching a kernel");
  }

  /// These only queue the copy. The host's side must be pinned, and be left alone until `wait`.
  template <class T>
  void upload(T* to, const T* from, std::size_t count) {
    copy(to, from, count * sizeof(T), cudaMemcpyHostToDevice);
  }
  template <class T>
  void download(T* to, const T* from, std::size_t count) {
    copy(to, from, count * sizeof(T), cudaMemcpyDeviceToHost);
  }

  /// Returns when all that was queued is done.
  void wait() { FLAGRACE_CUDA(cudaStreamSynchronize(stream())); }

  /// Adds to what is reported as held, or with a negative number takes away.
  void account(memory_kind kind, std::int64_t bytes) {
    (kind == memory_kind::device ? device_bytes_ : pinned_bytes_) += bytes;
    host_.set_device_memory(static_cast<std::uint64_t>(device_bytes_),
                            static_cast<std::uint64_t>(pinned_bytes_));
  }

  /// NVML is slow to start, so only those who ask pay for it.
  const throttle_sensor& sensor() {
    if (!sensor_) {
      char bus_id[32] = {};
      FLAGRACE_CUDA(cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, 0));
      sensor_.emplace(bus_id);
    }
    return *sensor_;
  }

  /// Names the card, driver and toolkit for the report. Call it from a module's `output`.
  void describe() {
    host_.describe("gpu", (properties_.name + (" (" + architecture() + ')')).c_str());
    host_.describe("driver", driver_text(driver_version_).c_str());
    host_.describe("toolkit", ("CUDA " + version_text(CUDART_VERSION)).c_str());
    if (!sensor().is_available()) host_.describe("gpu_throttling", "not watched: no NVML");
  }

 private:
  void skip_for(const std::string& reason) const {
    if (!reason.empty()) host_.skip(reason.c_str());
  }

  std::string architecture() const {
    return "sm_" + std::to_string(10 * properties_.major + properties_.minor);
  }

  template <class... Parameters, class... Arguments>
  cudaError_t try_launch(launch_shape shape, void (*kernel)(Parameters...),
                         const Arguments&... arguments) {
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(shape.blocks);
    config.blockDim = dim3(shape.threads);
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = stream();
    return cudaLaunchKernelEx(&config, kernel, arguments...);
  }

  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) {
    if (bytes > 0) FLAGRACE_CUDA(cudaMemcpyAsync(to, from, bytes, direction, stream()));
  }

  const flagrace_host& host_;
  int driver_version_ = 0;
  cudaDeviceProp properties_ = {};
  owned<cudaStream_t, cudaStreamDestroy> stream_;
  std::optional<throttle_sensor> sensor_;
  std::int64_t device_bytes_ = 0;
  std::int64_t pinned_bytes_ = 0;
};

}  // namespace flagrace::cuda
