// Streams, memory, events and graphs. Queued work runs only when it is waited for, so that a
// missing wait shows. Memory starts as NaN and ends at a page that cannot be touched, and the
// device's cannot be touched at all except by queued work.
//
// STAND_IN_MULTIPROCESSORS, STAND_IN_FREE_BYTES and CUDA_LAUNCH_BLOCKING change what it does.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "cuda_runtime.h"

namespace stand_in {

struct graph {
  std::vector<std::function<void()>> work;
};

struct stream {
  graph queued;
  graph* recording = nullptr;
};

struct event {
  /// Negative until the stream has reached it.
  double ns = -1;
};

namespace {

struct allocation {
  char* pages;
  std::size_t page_bytes;
  std::size_t bytes;
  bool is_pinned;
};

/// A module has one stream, and tests open one module at a time.
stream* only_stream = nullptr;
std::map<const char*, allocation> allocations;
std::map<const void*, std::size_t> allowed_shared_bytes;
double clock_ns = 0;
/// A kernel that is queued right after a copy first waits for the other engine.
bool follows_copy = false;
constexpr double handover_ns = 500;
const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));

std::size_t setting(const char* name, std::size_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : otherwise;
}

void protect_device_memory(int access) {
  for (const auto& [start, each] : allocations) {
    if (!each.is_pinned) ::mprotect(each.pages, each.page_bytes, access);
  }
}

cudaError_t drain(stream* target) {
  if (target->recording != nullptr) return cudaErrorStreamCaptureUnsupported;
  if (target->queued.work.empty()) return cudaSuccess;
  follows_copy = false;
  protect_device_memory(PROT_READ | PROT_WRITE);
  for (const auto& work : std::exchange(target->queued.work, {})) work();
  protect_device_memory(PROT_NONE);
  return cudaSuccess;
}

cudaError_t enqueue(stream* target, std::function<void()> work) {
  if (target->recording != nullptr) {
    target->recording->work.push_back(std::move(work));
    return cudaSuccess;
  }
  target->queued.work.push_back(std::move(work));
  // A real queue has an end too, at which the host waits.
  constexpr std::size_t most_queued = 512;
  const bool waits =
      target->queued.work.size() > most_queued || setting("CUDA_LAUNCH_BLOCKING", 0) != 0;
  return waits ? drain(target) : cudaSuccess;
}

bool lies_in(bool is_pinned, const void* first, std::size_t bytes) {
  const auto* start = static_cast<const char*>(first);
  auto home = allocations.upper_bound(start);
  if (home == allocations.begin()) return false;
  --home;
  return home->second.is_pinned == is_pinned && start + bytes <= home->first + home->second.bytes;
}

cudaError_t allocate(void** memory, std::size_t bytes, bool is_pinned) {
  if (only_stream->recording != nullptr) return cudaErrorStreamCaptureUnsupported;
  if (!is_pinned && bytes > setting("STAND_IN_FREE_BYTES", bytes)) return cudaErrorMemoryAllocation;
  const std::size_t page_bytes = (bytes + page - 1) / page * page;
  void* mapped =
      ::mmap(nullptr, page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* pages = static_cast<char*>(mapped) + page;
  ::mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
  std::memset(pages, 0xFF, page_bytes);
  if (!is_pinned) ::mprotect(pages, page_bytes, PROT_NONE);
  char* start = pages + (page_bytes - bytes) / 16 * 16;
  allocations[start] = {pages, page_bytes, bytes, is_pinned};
  *memory = start;
  return cudaSuccess;
}

cudaError_t release(void* memory, bool is_pinned) {
  const auto found = allocations.find(static_cast<char*>(memory));
  if (found == allocations.end() || found->second.is_pinned != is_pinned) {
    return cudaErrorInvalidValue;
  }
  const cudaError_t status = drain(only_stream);
  ::munmap(found->second.pages - page, found->second.page_bytes + 2 * page);
  allocations.erase(found);
  return status;
}

template <class Object>
cudaError_t destroy(Object* object) {
  delete object;
  return cudaSuccess;
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel,
                   std::function<void()> thread_body) {
  const std::size_t shared_bytes = allowed_shared_bytes.try_emplace(kernel, 48 << 10).first->second;
  if (config.gridDim.x == 0 || config.blockDim.x == 0 || config.blockDim.x > 1024 ||
      config.dynamicSmemBytes > shared_bytes) {
    return cudaErrorInvalidValue;
  }
  return enqueue(config.stream, [config, body = std::move(thread_body)] {
    run_grid(config, body);
    clock_ns += launch_ns + (std::exchange(follows_copy, false) ? handover_ns : 0);
  });
}

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  if (static_cast<std::size_t>(bytes) > most_shared_bytes) return cudaErrorInvalidValue;
  allowed_shared_bytes[kernel] = static_cast<std::size_t>(bytes);
  return cudaSuccess;
}

}  // namespace stand_in

using namespace stand_in;

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorStreamCaptureUnsupported ? "not allowed while a graph is recorded"
         : status == cudaErrorNotReady               ? "not ready"
                                                     : "invalid argument";
}

cudaError_t cudaSetDevice(int /*device*/) { return cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  const auto multiprocessors = static_cast<int>(setting("STAND_IN_MULTIPROCESSORS", 2));
  *properties = {"Stand-in", 9, 0, multiprocessors, 1 << 16, most_shared_bytes};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int /*device*/) {
  std::snprintf(text, static_cast<std::size_t>(size), "stand-in");
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) { return allocate(memory, bytes, false); }
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return allocate(memory, bytes, true);
}
cudaError_t cudaFree(void* memory) { return release(memory, false); }
cudaError_t cudaFreeHost(void* memory) { return release(memory, true); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const bool is_upload = kind == cudaMemcpyHostToDevice;
  const bool is_pinned = lies_in(true, is_upload ? from : to, bytes);
  if (!lies_in(false, is_upload ? to : from, bytes)) return cudaErrorInvalidValue;
  const cudaError_t status = enqueue(stream, [=] {
    std::memcpy(to, from, bytes);
    follows_copy = true;
    clock_ns += copy_ns_per_byte * static_cast<double>(bytes);
  });
  // A copy of pageable memory may wait for the stream.
  return is_pinned || status != cudaSuccess ? status : drain(stream);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  if (!lies_in(false, to, bytes)) return cudaErrorInvalidValue;
  return enqueue(stream, [=] {
    std::memset(to, value, bytes);
    clock_ns += fill_ns;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* created, unsigned /*flags*/) {
  *created = only_stream = new stream;
  return cudaSuccess;
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return drain(stream); }

cudaError_t cudaEventCreate(cudaEvent_t* created) {
  *created = new event;
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->ns = -1;
  return enqueue(stream, [event] { event->ns = clock_ns; });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  if (start->ns < 0 || end->ns < 0) return cudaErrorNotReady;
  *ms = static_cast<float>(1e-6 * (end->ns - start->ns));
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  stream->recording = new graph;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = std::exchange(stream->recording, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* ready, cudaGraph_t recorded,
                                          unsigned long long /*flags*/) {
  *ready = new graph(*recorded);
  return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t /*ready*/, cudaStream_t /*stream*/) {
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
  return enqueue(stream, [all = ready->work] {
    for (const auto& work : all) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) { return destroy(ready); }
