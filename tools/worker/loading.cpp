#include "tools/worker/loading.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tools/worker/host.hpp"

namespace flagrace::worker {
namespace {

void* load_module(const std::string& path) {
  void* handle = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) return handle;
  const std::string reason = ::dlerror();
  constexpr std::string_view sign = "undefined symbol: ";
  if (const std::size_t at = reason.find(sign); at != std::string::npos) {
    const std::string symbol = reason.substr(at + sign.size());
    const char* plain = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
    give_up("failed", "undefined reference to " + (plain != nullptr ? plain : symbol) +
                          " (is a source file or a library missing?)");
  }
  give_up("failed", "cannot load the module: " + reason);
}

}  // namespace

std::string_view map_input() {
  struct stat file {};
  if (::fstat(protocol::input_descriptor, &file) != 0 || file.st_size == 0) return {};
  const auto size = static_cast<std::size_t>(file.st_size);
  // All of it is mapped now, since a page fault inside a slice would be timed.
  void* bytes =
      ::mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, protocol::input_descriptor, 0);
  if (bytes == MAP_FAILED) give_up("failed", "the worker has no memory left to map its input");
  return {static_cast<const char*>(bytes), size};
}

const flagrace_module& module_at(const std::string& path) {
  void* symbol = ::dlsym(load_module(path), "flagrace_get_module");
  if (symbol == nullptr) give_up("failed", "the module does not export flagrace_get_module");
  const flagrace_module* module = reinterpret_cast<decltype(&flagrace_get_module)>(symbol)();
  if (module->abi_version != flagrace_abi_version) {
    give_up("failed", "the module was built for another version of flagrace: build it again");
  }
  return *module;
}

void* open_session(const flagrace_module& module, std::string_view input) {
  if (module.load != nullptr) module.load(&host, input.data(), input.size());
  void* session = module.open(&host, input.data(), input.size());
  if (module.bind != nullptr) module.bind(session);
  return session;
}

}  // namespace flagrace::worker
