// The worker: loads one module per process, so that no linker can mix two variants' code. It
// also stands as the parent of each run of a user's program.

#include <sys/resource.h>

#include <cstdio>

#include "backends/cuda/driver.hpp"
#include "tools/worker/channel.hpp"
#include "tools/worker/serve_module.hpp"
#include "tools/worker/time_command.hpp"

namespace {

/// One line that says why there is no GPU, or five that describe it.
int print_gpu() {
  const flagrace::cuda::driver_report gpu = flagrace::cuda::ask_driver();
  if (!gpu.missing.empty()) return std::puts(gpu.missing.c_str()) < 0 ? 1 : 0;
  std::printf("%s\n%d\n%zu\n%d\n%s\n", gpu.name.c_str(), gpu.capability, gpu.memory_bytes,
              gpu.cuda_version, gpu.pci_address.c_str());
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace flagrace::worker;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == "gpu") return print_gpu();
  const bool is_command = arguments.size() > 2 && arguments[0] == "command";
  if (!is_command && (arguments.size() != 2 || arguments[0] != "module")) {
    std::fputs("flagrace-worker is started by flagrace, and is of no use alone\n", stderr);
    return 2;
  }
  // A crash is reported with its signal. Core files of a whole matrix would only fill the disk.
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  if (is_command) return time_command(argv[2], argv + 3);
  return guarded([&] { serve_module(arguments[1]); });
}
