#include "matrix/system/timing_cpu.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "matrix/system/machine.hpp"
#include "matrix/system/process_tree.hpp"
#include "matrix/system/signals.hpp"

namespace flagrace::matrix {
namespace {

/// The members of a list such as `0-3,8`.
std::vector<int> parse_cpu_list(const std::string& text) {
  std::vector<int> cpus;
  for (const std::string& range : split(text, ",")) {
    const strings ends = split(range, "-");
    for (int cpu = std::stoi(ends.front()); cpu <= std::stoi(ends.back()); ++cpu)
      cpus.push_back(cpu);
  }
  return cpus;
}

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

/// Claims a CPU's core, which its hyperthreads share. The claim is a name in the abstract socket
/// namespace: it holds across users and caches, needs no file, and ends with the process.
unique_fd claim_core(int cpu) {
  const std::vector<int> siblings = parse_cpu_list(system_value(
      fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)));
  const std::string name = fmt::format("flagrace-core-{}", siblings.empty() ? cpu : siblings[0]);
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

std::vector<int> fastest_kind(const std::vector<int>& cpus, const fs::path& devices) {
  // Intel lists its efficiency cores; Arm and AMD give each core a capacity.
  const std::vector<int> small = parse_cpu_list(system_value(devices / "cpu_atom/cpus"));
  const auto capacity = [&](int cpu) {
    if (std::count(small.begin(), small.end(), cpu) != 0) return 1.0;
    const fs::path file = devices / fmt::format("system/cpu/cpu{}/cpu_capacity", cpu);
    return parse_number(system_value(file)).value_or(1024);
  };
  double best = 0;
  for (const int cpu : cpus) best = std::max(best, capacity(cpu));
  std::vector<int> kept = cpus;
  std::erase_if(kept, [&](int cpu) { return capacity(cpu) < 0.9 * best; });
  return kept;
}

timing_cpu::timing_cpu() {
  std::vector<int> cpus = fastest_kind(allowed_cpus());
  auto before = idle_ticks();
  ::usleep(50'000);
  auto after = idle_ticks();
  // Among equally idle CPUs the last is best: CPU 0 serves most interrupts.
  const auto merit = [&](int cpu) {
    const std::string name = fmt::format("cpu{}", cpu);
    return std::pair(std::min(after[name] - before[name], 4.0), cpu);
  };
  std::sort(cpus.begin(), cpus.end(), [&](int a, int b) { return merit(a) > merit(b); });
  number_ = cpus.at(0);
  for (const int cpu : cpus) {
    claim_ = claim_core(cpu);
    if (claim_) {
      number_ = cpu;
      break;
    }
  }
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

}  // namespace flagrace::matrix
