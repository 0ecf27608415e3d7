// The worker for a module of another architecture. flagrace compiles it with that module's
// compiler and starts it under qemu. It gives the module's output, and cannot time anything.

#include <sys/resource.h>

#include "tools/worker/channel.hpp"
#include "tools/worker/loading.hpp"

int main(int argc, char** argv) {
  using namespace flagrace::worker;
  if (argc != 2) return 2;
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  return guarded([&] {
    const std::string_view input = map_input();
    const flagrace_module& module = module_at(argv[1]);
    void* session = nullptr;
    serve([&](const message& request) {
      if (request.at(0) == "open") {
        session = open_session(module, input);
      } else if (request.at(0) == "output") {
        module.output(session);
      } else {
        give_up("skipped", "an emulated variant is never timed");
      }
    });
  });
}
