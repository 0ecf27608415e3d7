#pragma once

// The CUDA toolkit and the GPU of this machine.

#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

struct cuda_toolkit {
  /// Why nothing can be built, with the remedy. If not empty, the rest is unknown.
  std::string missing;
  fs::path nvcc;
  /// As `13.0.88`.
  std::string version;
  /// Changes when nvcc does.
  std::string identity;
  /// What it can build for, in rising order: 90 for sm_90.
  std::vector<int> capabilities;
  /// For the host compiler. The runtime is static, so a module needs only the driver.
  strings link_arguments;
};

/// The nvcc that CUDACXX names, or else that of CUDA_HOME, CUDA_PATH, PATH or /usr/local/cuda.
const cuda_toolkit& find_cuda_toolkit();

struct gpu_report {
  /// Why no GPU can be used: no driver, or no device. If not empty, the rest is unknown.
  std::string missing;
  std::string name;
  /// 90 for sm_90.
  int capability = 0;
  double memory_bytes = 0;
  /// The newest CUDA that the driver can run, as 12040.
  int cuda_version = 0;
  std::string pci_address;
};

/// The first GPU that CUDA_VISIBLE_DEVICES leaves. Asked once, in a process of its own.
const gpu_report& find_gpu();

/// One line for people: the card and its driver, or why `cuda` variants cannot run here.
std::string describe_gpu();

/// `sm_90` for `sm_90`, `SM90`, `90` or `9.0`. Throws input_error for what is no architecture.
std::string parse_cuda_arch(std::string_view text);

}  // namespace flagrace::matrix
