#include "support/system/timing_cpu.hpp"

#include <fmt/core.h>
#include <hwloc.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "support/system/machine.hpp"
#include "support/system/process_tree.hpp"
#include "support/system/signals.hpp"

namespace flagrace {
namespace {

/// Idle time so far, in ticks, by the CPU's name in /proc/stat.
std::map<std::string, double> idle_ticks() {
  std::map<std::string, double> idle;
  for (const std::string& line : split(read_start("/proc/stat", 1 << 17), "\n")) {
    if (!line.starts_with("cpu")) break;
    const strings fields = split(line, " ");
    if (fields.size() > 4) idle[fields[0]] = parse_number(fields[4]).value_or(0);
  }
  return idle;
}

/// Claims a core, which its hyperthreads share. The claim is a name in the abstract socket
/// namespace: it holds across users and caches, needs no file, and ends with the process.
unique_fd claim_core(int core) {
  const std::string name = fmt::format("flagrace-core-{}", core);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(address.sun_path + 1, name.size());
  unique_fd claim(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const bool is_taken =
      ::bind(claim.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 &&
      errno == EADDRINUSE;
  return is_taken ? unique_fd() : std::move(claim);
}

#ifdef __x86_64__
// Twelve independent chains hide the latency of two FMA units. In assembly, so that the figure
// does not depend on how flagrace itself was compiled.
#define FLAGRACE_FMA_LOOP(reg, turns)                                                         \
  asm volatile(                                                                               \
      "vzeroall\n1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\n"                                      \
      "vfmadd231ps %%" reg "12, %%" reg "13, %%" reg "\\n\n.endr\ndec %0\njnz 1b\nvzeroupper" \
      : "+r"(turns)                                                                           \
      :                                                                                       \
      : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

double fma_gflops(bool has_avx512) {
  long turns = 100'000;
  const double flop = static_cast<double>(turns) * 12 * 2 * (has_avx512 ? 16 : 8);
  const double start = now_seconds();
  if (has_avx512) {  // NOLINT(bugprone-branch-clone): the registers differ.
    FLAGRACE_FMA_LOOP("zmm", turns);
  } else {
    FLAGRACE_FMA_LOOP("ymm", turns);
  }
  return 1e-9 * flop / (now_seconds() - start);
}
#endif

}  // namespace

std::vector<cpu_place> fastest_kind(const std::vector<int>& cpus) {
  hwloc_topology_t topology = nullptr;
  ::hwloc_topology_init(&topology);
  // Its x86 part would visit every CPU, and Linux has said all that is needed.
  ::hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  const bool is_known = ::hwloc_topology_load(topology) == 0;
  // Kinds are numbered from the weakest.
  std::map<int, std::vector<cpu_place>> by_kind;
  for (const int cpu : cpus) {
    hwloc_obj* thread =
        is_known ? ::hwloc_get_pu_obj_by_os_index(topology, static_cast<unsigned>(cpu)) : nullptr;
    if (thread == nullptr) {
      by_kind[-1].push_back({cpu, cpu});
      continue;
    }
    const hwloc_obj* core = thread->parent->type == HWLOC_OBJ_CORE ? thread->parent : thread;
    by_kind[::hwloc_cpukinds_get_by_cpuset(topology, thread->cpuset, 0)].push_back(
        {cpu, ::hwloc_bitmap_first(core->cpuset)});
  }
  ::hwloc_topology_destroy(topology);
  return by_kind.rbegin()->second;
}

std::vector<int> nearest_to(const std::string& pci_address, std::vector<int> cpus,
                            const fs::path& root) {
  hwloc_bitmap_t local = ::hwloc_bitmap_alloc();
  ::hwloc_bitmap_list_sscanf(
      local,
      system_value(root / "sys/bus/pci/devices" / lower(pci_address) / "local_cpulist").c_str());
  const auto is_far = [&](int cpu) {
    return ::hwloc_bitmap_isset(local, static_cast<unsigned>(cpu)) == 0;
  };
  if (!std::ranges::all_of(cpus, is_far)) std::erase_if(cpus, is_far);
  ::hwloc_bitmap_free(local);
  return cpus;
}

timing_cpu::timing_cpu(const std::string& pci_address) {
  std::vector<cpu_place> cpus = fastest_kind(nearest_to(pci_address, allowed_cpus()));
  auto before = idle_ticks();
  ::usleep(50'000);
  auto after = idle_ticks();
  // Among equally idle CPUs the last is best: CPU 0 serves most interrupts.
  const auto merit = [&](const cpu_place& it) {
    const std::string name = fmt::format("cpu{}", it.cpu);
    return std::pair(std::min(after[name] - before[name], 4.0), it.cpu);
  };
  std::ranges::sort(cpus, std::greater(), merit);
  const auto free = std::ranges::find_if(
      cpus, [&](const cpu_place& it) { return static_cast<bool>(claim_ = claim_core(it.core)); });
  number_ = (free != cpus.end() ? *free : cpus.at(0)).cpu;
}

std::optional<double> timing_cpu::measure_peak_gflops() const {
#ifdef __x86_64__
  if (!contains(cpu_features(), "fma")) return std::nullopt;
  cpu_set_t before;
  ::sched_getaffinity(0, sizeof before, &before);
  pin_task(0, number_);
  double peak = 0;
  const bool has_avx512 = contains(cpu_features(), "avx512f");
  for (int i = 0; i < 150; ++i) peak = std::max(peak, fma_gflops(has_avx512 && i % 2 == 0));
  ::sched_setaffinity(0, sizeof before, &before);
  return peak;
#else
  return std::nullopt;
#endif
}

}  // namespace flagrace
