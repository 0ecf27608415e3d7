#include "support/system/machine.hpp"
#include "support/system/control_group.hpp"

#include <fmt/core.h>

#include "support/system/timing_cpu.hpp"
#include "tools/doctor/doctor.hpp"

namespace flagrace::tools {
namespace {

constexpr const char* not_shown = "not shown by this system, as is usual in a virtual machine";

diagnosis examine_instructions() {
  strings present;
  for (const std::string& name :
       split("sse2 sse4_2 avx avx2 fma avx512f asimd asimdhp asimddp sve sve2", " ")) {
    if (contains(cpu_features(), name)) present.push_back(name);
  }
  if (cpu_sve_bits() > 0) present.push_back(fmt::format("({} bits)", cpu_sve_bits()));
  const std::string level = isa_level(cpu_features());
  return {"instructions", (level.empty() ? "" : "up to " + level + ": ") + join(present, " ")};
}

diagnosis examine_governor(const fs::path& cpus) {
  const std::string governor = system_value(cpus / "cpu0/cpufreq/scaling_governor");
  if (governor.empty()) return {"governor", not_shown};
  return {"governor", governor,
          governor == "performance"
              ? ""
              : "for a steadier clock: sudo cpupower frequency-set -g performance"};
}

diagnosis examine_turbo(const fs::path& cpus) {
  for (const auto& [file, off] :
       {std::pair("intel_pstate/no_turbo", "1"), std::pair("cpufreq/boost", "0")}) {
    const std::string value = system_value(cpus / file);
    if (value == off) return {"turbo", "off"};
    if (value.empty()) continue;
    return {"turbo", "on, so times follow the temperature; speedups are paired, and hold",
            fmt::format("for steadier times: echo {} | sudo tee {}", off, (cpus / file).string())};
  }
  return {"turbo", not_shown};
}

diagnosis examine_smt(const fs::path& cpus) {
  const std::string active = system_value(cpus / "smt/active");
  if (active != "1") return {"SMT", active.empty() ? not_shown : "off"};
  return {"SMT", "on, so work on a core's other thread slows the one being timed",
          "keep the machine idle, or: echo off | sudo tee " + (cpus / "smt/control").string()};
}

diagnosis examine_load(const fs::path& root) {
  const strings fields = split(system_value(root / "proc/loadavg"), " ");
  const double load = fields.empty() ? 0 : parse_number(fields[0]).value_or(0);
  const std::size_t cpus = allowed_cpus().size();
  return {
      "load", fmt::format("{:.2f} over the last minute, on {} CPUs", load, cpus),
      load > 0.5 * static_cast<double>(cpus) ? "stop other work, or allow a longer --budget" : ""};
}

diagnosis examine_quota(const fs::path& root) {
  const double quota = control_group_limits(root).cpus;
  if (quota >= static_cast<double>(allowed_cpus().size())) return {"quota", "no limit on CPU time"};
  return {"quota", fmt::format("the control group allows the time of {:g} CPUs", quota),
          "a program that uses more is paused, which counts as real time; lift the quota, unless "
          "it will run under one"};
}

}  // namespace

std::vector<diagnosis> examine_machine(const fs::path& root) {
  const fs::path cpus = root / "sys/devices/system/cpu";
  const std::vector<int> allowed = allowed_cpus();
  const std::size_t fastest = fastest_kind(allowed).size();
  return {{"cpu",
           fmt::format(
               "{}, {} usable{}, {:.1f} GiB free", cpu_name(), allowed.size(),
               fastest == allowed.size() ? "" : fmt::format(" ({} of the fastest kind)", fastest),
               static_cast<double>(available_bytes()) / 0x1p30)},
          examine_instructions(),
          examine_governor(cpus),
          examine_turbo(cpus),
          examine_smt(cpus),
          examine_quota(root),
          examine_load(root)};
}

}  // namespace flagrace::tools
