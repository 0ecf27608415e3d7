#include <fmt/core.h>

#include "matrix/build/emulation.hpp"
#include "matrix/spec/backends.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "support/system/machine.hpp"
#include "support/system/process.hpp"
#include "tools/doctor/doctor.hpp"

namespace flagrace::tools {
namespace {

diagnosis examine_program(const std::string& name, const std::string& remedy) {
  if (!find_program(name)) return {name, "not installed", remedy};
  const program_result result =
      run_program({.arguments = {name, "--version"}, .timeout_seconds = 20});
  if (!result.is_success()) return {name, "does not run: it " + result.problem, remedy};
  return {name, result.out.substr(0, result.out.find('\n'))};
}

diagnosis examine_backend(const matrix::backend& which) {
  if (which.needs_x86 && this_architecture != architecture::x86_64)
    return {which.name, "its variants are skipped, since it needs an x86 CPU"};
  const matrix::backend_setup setup = which.find();
  if (!setup.missing.empty()) return {which.name, "its variants are skipped", setup.missing};
  return {which.name, setup.version.empty() ? "available" : setup.version};
}

diagnosis examine_emulation() {
  strings missing;
  if (!find_program("aarch64-linux-gnu-g++")) missing.emplace_back("g++-aarch64-linux-gnu");
  if (matrix::find_emulator().empty()) missing.emplace_back("qemu-user");
  if (missing.empty()) return {"Arm", "--compiler aarch64-linux-gnu-g++ is checked under qemu"};
  return {"Arm", "cannot be checked here", "to check Arm code, install " + join(missing, " and ")};
}

diagnosis examine_perf() {
  diagnosis found = examine_program(
      "perf", "for `flagrace profile`, install linux-perf (Ubuntu: linux-tools-generic)");
  if (!found.remedy.empty()) return found;
  found.state += ", perf_event_paranoid " + system_value("/proc/sys/kernel/perf_event_paranoid");
  const program_result trial = run_program(
      {.arguments = {"perf", "stat", "-x,", "-e", "cycles:u", "true"}, .timeout_seconds = 20});
  if (!trial.is_success()) {
    found.state += ", may not record";
    found.remedy = "sudo sysctl kernel.perf_event_paranoid=2";
  } else {
    found.state +=
        contains(trial.err, "<not supported>") ? ", no hardware counters" : ", hardware counters";
  }
  return found;
}

diagnosis examine_environment() {
  strings parts;
  for (const auto& [name, value] : ignored_variables()) parts.push_back(name + " is ignored");
  for (const auto& [name, value] : recorded_variables()) parts.push_back(name + " is passed on");
  return {"environment",
          parts.empty() ? "nothing in it changes a build or a timing" : join(parts, ", ")};
}

}  // namespace

std::vector<diagnosis> examine_tools() {
  std::vector<diagnosis> all = {examine_program("g++", "install g++"),
                                examine_program("clang++", "to compare compilers, install clang"),
                                examine_program("ninja", "install ninja-build"),
                                examine_program("cmake", "to race CMake projects, install cmake"),
                                {"benchmark", FLAGRACE_BENCHMARK_VERSION}};
  for (const matrix::backend& each : matrix::backends()) {
    diagnosis found = examine_backend(each);
    if (found.state != "available" || !each.peer_of.empty()) all.push_back(std::move(found));
  }
  all.push_back({"GPU", matrix::describe_gpu()});
  if (this_architecture != architecture::aarch64) all.push_back(examine_emulation());
  all.push_back(examine_perf());
  all.push_back(examine_environment());
  return all;
}

}  // namespace flagrace::tools
