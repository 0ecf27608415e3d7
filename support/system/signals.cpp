#include "support/system/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>
#include <string_view>

namespace flagrace {
namespace {

std::atomic<bool> was_interrupted = false;
std::atomic<std::uint64_t> suspension_count = 0;

double read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void set_handler(int number, void (*handler)(int), unsigned flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  sigaction(number, &action, nullptr);
}

/// SIGPROF comes after so much more CPU time. Zero means never.
void limit_cpu_time(long microseconds) {
  const itimerval once{.it_interval = {}, .it_value = {0, microseconds}};
  ::setitimer(ITIMER_PROF, &once, nullptr);
}

/// For work that never waits, such as a library's parser. What is stored survives any sudden end,
/// and the guard ends our children.
[[noreturn]] void end_unwarned(int /*number*/) {
  constexpr std::string_view message = "\ninterrupted\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  ::_exit(interrupted::exit_status);
}

void note_interrupt(int /*number*/) {
  was_interrupted = true;
  set_handler(SIGPROF, end_unwarned, 0);
  limit_cpu_time(300'000);
}

}  // namespace

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    if (number == SIGHUP && before.sa_handler == SIG_IGN) continue;  // Under nohup.
    set_handler(number, note_interrupt, SA_RESETHAND | SA_RESTART);
  }
  set_handler(
      SIGCONT, [](int) { ++suspension_count; }, SA_RESTART);
  // A write past a file size limit then fails with a message, like one to a full disk.
  set_handler(
      SIGXFSZ, [](int) {}, SA_RESTART);
}

void throw_if_interrupted() {
  if (!was_interrupted) return;
  limit_cpu_time(0);
  throw interrupted();
}

void clear_interrupt() { was_interrupted = false; }

double now_seconds() { return read_clock(CLOCK_MONOTONIC); }

std::uint64_t suspensions() {
  // The boot clock runs on while the machine sleeps, and the monotonic one does not.
  static double slept_seconds = 0;
  const double slept_now = read_clock(CLOCK_BOOTTIME) - now_seconds();
  if (slept_now > slept_seconds + 0.2) {
    slept_seconds = slept_now;
    ++suspension_count;
  }
  return suspension_count;
}

bool deadline::wait(std::span<pollfd> files, double at_most_seconds) {
  constexpr double tick_seconds = 0.1;
  constexpr double overslept_seconds = 2;
  while (!is_limited_ || left_seconds_ > 0) {
    throw_if_interrupted();
    const double asked = std::min({tick_seconds, at_most_seconds, is_limited_ ? left_seconds_ : 1});
    const timespec span{0, static_cast<long>(std::ceil(asked * 1e9))};
    const double start = now_seconds();
    const int ready = ::ppoll(files.data(), files.size(), &span, nullptr);
    const double waited = now_seconds() - start;
    // A frozen container or a paused virtual machine sends no signal: we only wake up late.
    if (waited > overslept_seconds) ++suspension_count;
    left_seconds_ -= std::min(waited, 2 * tick_seconds);
    at_most_seconds -= waited;
    if (ready > 0 || at_most_seconds <= 0) return true;
  }
  return false;
}

}  // namespace flagrace
