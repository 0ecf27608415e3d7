#pragma once

// Asks the NVIDIA driver what is there. Plain C++: it needs no toolkit, and changes nothing.
// CUDA's runtime cannot be asked, since it calls a missing driver one that is too old.

#include <dlfcn.h>

#include <cstddef>
#include <cstdio>
#include <string>

namespace flagrace::cuda {

/// `12.4` for CUDA's 12040.
inline std::string version_text(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

/// As `580.65.06 (CUDA 13.0)`, given the newest CUDA that the driver can run.
inline std::string driver_text(int cuda_version) {
  char release[32] = {};
  if (std::FILE* file = std::fopen("/sys/module/nvidia/version", "re")) {
    if (std::fscanf(file, "%31s", release) != 1) release[0] = 0;
    std::fclose(file);
  }
  const std::string level = "CUDA " + version_text(cuda_version);
  return release[0] == 0 ? "for " + level : release + (" (" + level + ')');
}

/// A library that stays loaded, and whose functions return 0 or an error code.
class system_library {
 public:
  static constexpr int no_such_function = -1;

  explicit system_library(const char* name) : handle_(::dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}
  bool is_loaded() const { return handle_ != nullptr; }

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    void* function = is_loaded() ? ::dlsym(handle_, name) : nullptr;
    if (function == nullptr) return no_such_function;
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

/// The first device that CUDA_VISIBLE_DEVICES leaves.
struct driver_report {
  /// Why no GPU can be used. If not empty, the rest is unknown.
  std::string missing;
  int cuda_version = 0;
  std::string name;
  /// 90 for sm_90.
  int capability = 0;
  std::size_t memory_bytes = 0;
  /// As 0000:3B:00.0.
  std::string pci_address;
};

inline driver_report ask_driver() {
  // From CUresult and CUdevice_attribute in cuda.h.
  constexpr int stub_library = 34;
  constexpr int no_device = 100;
  constexpr int capability_major = 75;
  constexpr int capability_minor = 76;

  const system_library driver("libcuda.so.1");
  driver_report report;
  const auto missing = [&](const std::string& reason) {
    report.missing = reason;
    return report;
  };
  if (!driver.is_loaded()) return missing("no NVIDIA driver: libcuda.so.1 cannot be loaded");
  int status = driver.call("cuInit", 0U);
  if (status == stub_library) {
    return missing("no NVIDIA driver: the libcuda.so.1 that is found is the toolkit's stub");
  }
  int count = 0;
  if (status == 0) status = driver.call("cuDeviceGetCount", &count);
  if (status == no_device || (status == 0 && count == 0)) {
    return missing("no CUDA device: the driver finds none, or CUDA_VISIBLE_DEVICES hides them");
  }

  int device = 0;
  int major = 0;
  int minor = 0;
  char name[256] = {};
  const auto ask = [&](const char* function, auto... arguments) {
    if (status == 0) status = driver.call(function, arguments...);
  };
  ask("cuDriverGetVersion", &report.cuda_version);
  ask("cuDeviceGet", &device, 0);
  ask("cuDeviceGetName", name, static_cast<int>(sizeof name) - 1, device);
  ask("cuDeviceGetAttribute", &major, capability_major, device);
  ask("cuDeviceGetAttribute", &minor, capability_minor, device);
  ask("cuDeviceTotalMem_v2", &report.memory_bytes, device);
  char address[32] = {};
  ask("cuDeviceGetPCIBusId", address, static_cast<int>(sizeof address) - 1, device);
  if (status != 0) {
    const char* text = nullptr;
    driver.call("cuGetErrorString", status, &text);
    return missing("the NVIDIA driver does not start: " +
                   (text != nullptr ? text : "error " + std::to_string(status)));
  }
  report.name = name;
  report.pci_address = address;
  report.capability = 10 * major + minor;
  return report;
}

/// Why a driver cannot run what a toolkit builds; empty if it can. Versions are as 12040.
inline std::string driver_mismatch(int driver_version, int toolkit_version) {
  if (driver_version / 1000 >= toolkit_version / 1000) return {};
  return "the NVIDIA driver is for CUDA " + version_text(driver_version) +
         ", too old for the toolkit " + version_text(toolkit_version);
}

/// Reads through NVML whether a card holds its clocks down for heat or power.
class throttle_sensor {
 public:
  explicit throttle_sensor(const char* pci_bus_id) : nvml_("libnvidia-ml.so.1") {
    unsigned long long reasons = 0;
    is_available_ = nvml_.call("nvmlInit_v2") == 0 &&
                    nvml_.call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id, &card_) == 0 &&
                    read(reasons);
  }

  bool is_available() const { return is_available_; }

  bool is_throttled() const {
    // The power cap, the hardware's slowdown, the two thermal ones, and the power brake. An idle
    // card, and clocks that somebody has set, are not throttling.
    constexpr unsigned long long slowdowns = 0x04 | 0x08 | 0x20 | 0x40 | 0x80;
    unsigned long long reasons = 0;
    return is_available_ && read(reasons) && (reasons & slowdowns) != 0;
  }

 private:
  bool read(unsigned long long& reasons) const {
    return nvml_.call("nvmlDeviceGetCurrentClocksEventReasons", card_, &reasons) == 0 ||
           nvml_.call("nvmlDeviceGetCurrentClocksThrottleReasons", card_, &reasons) == 0;
  }

  system_library nvml_;
  void* card_ = nullptr;
  bool is_available_ = false;
};

}  // namespace flagrace::cuda
