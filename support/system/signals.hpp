#pragma once

#include <poll.h>

#include <cmath>
#include <cstdint>
#include <exception>
#include <span>

namespace flagrace {

/// Thrown from any wait after Ctrl-C. Unwinding ends every child process.
struct interrupted : std::exception {
  static constexpr int exit_status = 130;
  const char* what() const noexcept override { return "interrupted"; }
};

/// Turns SIGINT, SIGTERM and SIGHUP into `interrupted`. A second one ends the program at once,
/// and so does the first if no wait comes within 0.3 s of computing.
void handle_signals();
void throw_if_interrupted();

/// Lets waits work again after `interrupted` was caught, for cleaning up.
void clear_interrupt();

/// A number that changes whenever this process or the machine has been suspended.
std::uint64_t suspensions();

/// Seconds on the monotonic clock.
double now_seconds();

/// A time limit that runs only while we wait awake, so that a suspend cannot look like a hang.
class deadline {
 public:
  /// Zero means no limit.
  explicit deadline(double seconds) : is_limited_(seconds > 0), left_seconds_(seconds) {}

  /// Waits until one of the files is ready, or for `at_most_seconds`. Returns false if the time is
  /// up.
  bool wait(std::span<pollfd> files, double at_most_seconds = INFINITY);

 private:
  bool is_limited_;
  double left_seconds_;
};

}  // namespace flagrace
