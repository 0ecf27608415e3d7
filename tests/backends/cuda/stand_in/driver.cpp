// The calls of the driver and of NVML that flagrace makes. They answer as STAND_IN_INIT_STATUS,
// STAND_IN_CUDA_VERSION, STAND_IN_CAPABILITY, STAND_IN_MEBIBYTES and STAND_IN_CLOCK_REASONS say.

#include <cstdio>
#include <cstdlib>

namespace {

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : otherwise;
}

template <class Value, class Given>
int answer(Value* to, Given value) {
  *to = static_cast<Value>(value);
  return 0;
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return setting("STAND_IN_INIT_STATUS", 0); }
int cuGetErrorString(int /*status*/, const char** text) { return answer(text, "out of order"); }
int cuDriverGetVersion(int* version) {
  return answer(version, setting("STAND_IN_CUDA_VERSION", 13000));
}
int cuDeviceGetCount(int* count) { return answer(count, 1); }
int cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return answer(bytes, static_cast<std::size_t>(setting("STAND_IN_MEBIBYTES", 80 << 10)) << 20);
}

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(size), "Stand-in");
  return 0;
}

int cuDeviceGetPCIBusId(char* address, int size, int /*device*/) {
  std::snprintf(address, static_cast<std::size_t>(size), "FFFF:3B:00.0");
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const int capability = setting("STAND_IN_CAPABILITY", 90);
  return answer(value, attribute == 75 ? capability / 10 : capability % 10);
}

int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* /*bus_id*/, void** card) {
  return answer(card, nullptr);
}
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*card*/, unsigned long long* reasons) {
  return answer(reasons, setting("STAND_IN_CLOCK_REASONS", 0));
}

}  // extern "C"
