#include "matrix/subjects/runner/module_runner.hpp"

#include <sys/mman.h>

#include "matrix/build/emulation.hpp"

namespace flagrace::matrix {
namespace {

program worker_for(const module_launch& launch) {
  program worker{emulator_for(launch.module), launch.directory, launch.environment};
  if (worker.arguments.empty()) worker.arguments = {worker_path(), "module"};
  worker.arguments.push_back(launch.module);
  std::error_code absent;
  const fs::path library =
      fs::read_symlink(launch.module.parent_path() / newer_library_link, absent);
  if (!absent) {
    const auto preload =
        worker.environment.try_emplace("LD_PRELOAD", environment_value("LD_PRELOAD")).first;
    preload->second += ' ' + library.string();
  }
  return worker;
}

}  // namespace

shared_input::shared_input(std::string_view bytes)
    : file_(::memfd_create("flagrace-input", MFD_CLOEXEC)) {
  write_all(file_.get(), bytes, "the input to shared memory");
}

module_runner::module_runner(const module_launch& launch)
    : worker_(worker_for(launch), launch.options,
              launch.input != nullptr ? launch.input->descriptor() : -1),
      cold_cache_(launch.cold_cache) {}

void module_runner::open() { worker_.ask({"open", cold_cache_ ? "cold" : "warm"}); }

std::string module_runner::output() {
  std::string bytes;
  for (const protocol::message& reply : worker_.ask({"output"})) bytes += reply[1];
  return bytes;
}

results::frames_record module_runner::time_frames(std::uint64_t count) {
  const protocol::message reply = worker_.ask({"frames", std::to_string(count)}).at(0);
  return {.real_ns = protocol::unpack<double>(reply[1]),
          .gpu_ns = protocol::unpack<double>(reply[2])};
}

}  // namespace flagrace::matrix
