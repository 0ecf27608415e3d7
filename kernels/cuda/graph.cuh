#pragma once

#include "kernels/cuda/device.cuh"

namespace flagrace::cuda {

/// Copies and launches that are recorded once, and then cost one launch in all.
class graph {
 public:
  /// Records, and does not run, what `enqueue()` queues. It may neither wait nor allocate.
  template <class Enqueue>
  graph(device& gpu, Enqueue enqueue) : gpu_(gpu) {
    FLAGRACE_CUDA(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeThreadLocal));
    enqueue();
    cudaGraph_t recording = nullptr;
    FLAGRACE_CUDA(cudaStreamEndCapture(gpu.stream(), &recording));
    const owned<cudaGraph_t, cudaGraphDestroy> owner(recording);
    cudaGraphExec_t ready = nullptr;
    FLAGRACE_CUDA(cudaGraphInstantiateWithFlags(&ready, recording, 0));
    ready_.reset(ready);
    FLAGRACE_CUDA(cudaGraphUpload(ready, gpu.stream()));
  }

  void launch() const { FLAGRACE_CUDA(cudaGraphLaunch(ready_.get(), gpu_.stream())); }

 private:
  device& gpu_;
  owned<cudaGraphExec_t, cudaGraphExecDestroy> ready_;
};

}  // namespace flagrace::cuda
