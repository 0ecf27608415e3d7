#include "tools/worker/channel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace flagrace::worker {

namespace protocol = protocol;

namespace {

/// The time that this thread has spent ready to run, but not running; 0 if Linux does not count it.
double run_queue_ns() {
  static const int file = ::open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
  char text[96] = {};
  const bool is_read = ::pread(file, text, sizeof text - 1, 0) > 0;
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

int guarded(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::bad_alloc&) {
    give_up("failed", "the worker ran out of memory");
  } catch (const std::exception& problem) {
    give_up("failed", std::string("uncaught exception: ") + problem.what());
  }
  return 0;
}

}  // namespace flagrace::worker
