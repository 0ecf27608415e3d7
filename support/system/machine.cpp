#include "support/system/machine.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>

#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/system/control_group.hpp"

namespace flagrace {
namespace {

/// What follows `name` and a separator on the first line of the file that starts with them.
std::string field_of(const char* path, std::string_view name, char separator = ':') {
  for (const std::string& line : split(read_start(path, 1 << 14), "\n")) {
    const std::size_t at = line.find(separator);
    if (at != std::string::npos && trim(std::string_view(line).substr(0, at)) == name) {
      return std::string(trim(std::string_view(line).substr(at + 1)));
    }
  }
  return {};
}

utsname system_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

}  // namespace

std::string system_value(const std::string& path) {
  const std::string text = read_start(path);
  return std::string(trim(std::string_view(text).substr(0, text.find('\n'))));
}

std::string cpu_name() {
  std::string name = field_of("/proc/cpuinfo", "model name");
  if (!name.empty()) return name;
  return fmt::format("{} part {}", system_names().machine, cpu_model_number());
}

std::string cpu_model_number() {
  constexpr bool is_arm = this_architecture == architecture::aarch64;
  return field_of("/proc/cpuinfo", is_arm ? "CPU implementer" : "cpu family") + '-' +
         field_of("/proc/cpuinfo", is_arm ? "CPU part" : "model");
}

const strings& cpu_features() {
  static const strings features =
      split(field_of("/proc/cpuinfo", "flags") + ' ' + field_of("/proc/cpuinfo", "Features"), " ");
  return features;
}

int cpu_sve_bits() {
  const std::string bytes = system_value("/proc/sys/abi/sve_default_vector_length");
  return 8 * static_cast<int>(parse_number(bytes).value_or(0));
}

std::string cpu_identity() {
  return fmt::format("{} ({})", cpu_name(),
                     hash_of(field_of("/proc/cpuinfo", "cpu family") + ' ' +
                             field_of("/proc/cpuinfo", "model") + join(cpu_features(), " "))
                         .substr(0, 8));
}

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  CPU_ZERO(&set);
  ::sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::uint64_t available_bytes() {
  const strings available = split(field_of("/proc/meminfo", "MemAvailable"), " ");
  const double bytes = 1024 * parse_number(available.empty() ? "" : available[0]).value_or(1 << 20);
  return static_cast<std::uint64_t>(std::min(bytes, control_group_limits().bytes));
}

std::size_t usable_cpu_count() {
  return static_cast<std::size_t>(
      std::min(static_cast<double>(allowed_cpus().size()), std::ceil(control_group_limits().cpus)));
}

std::uint64_t raise_open_file_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 4096));
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

std::string host_name() { return system_names().nodename; }

std::string system_name() {
  const utsname names = system_names();
  const strings system = split(field_of("/etc/os-release", "PRETTY_NAME", '='), "\"");
  return fmt::format("{}{} {}", system.empty() ? "" : system[0] + ", ", names.sysname,
                     names.release);
}

}  // namespace flagrace
