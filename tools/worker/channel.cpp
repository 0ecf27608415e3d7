#include "tools/worker/channel.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace flagrace::worker {

namespace protocol = protocol;

namespace {

/// The time that this thread has spent ready to run, but not running; 0 if Linux does not count it.
double run_queue_ns() {
  static const unique_fd file(::open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC));
  char text[96] = {};
  const bool is_read = ::pread(file.get(), text, sizeof text - 1, 0) > 0;
  const char* second = is_read ? std::strchr(text, ' ') : nullptr;
  return second != nullptr ? static_cast<double>(std::strtoull(second, nullptr, 10)) : 0;
}

double run_queue_ns_at_request = 0;

}  // namespace

void serve(const std::function<void(const message&)>& handle) {
  protocol::inbox inbox;
  while (inbox.receive(protocol::channel_descriptor)) {
    while (const auto request = inbox.take()) {
      run_queue_ns_at_request = run_queue_ns();
      handle(*request);
      reply({"done"});
    }
  }
}

void reply(const message& fields) {
  if (!protocol::send(protocol::channel_descriptor, fields)) ::_exit(1);
}

void reply_reading(const std::string& timer, numbers reading) {
  reading.waited_ns = run_queue_ns() - run_queue_ns_at_request;
  reply({"reading", timer, protocol::pack(std::span<const numbers>(&reading, 1))});
}

void give_up(const char* status, const std::string& reason) {
  std::fflush(nullptr);
  reply({status, reason});
  ::_exit(1);
}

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

matrix::slice slice_of(const message& request) {
  return {std::stoull(request.at(1)), std::stoull(request.at(2)), std::stoull(request.at(3))};
}

}  // namespace flagrace::worker
