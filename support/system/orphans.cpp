#include "support/system/orphans.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>

namespace flagrace {
namespace {

/// Follows the groups that come (positive) and go (negative) until the socket closes.
/// It runs in a forked copy of a process that may have threads, so it allocates nothing.
[[noreturn]] void watch(int socket) {
  ::setsid();
  // `killall -9 flagrace` must not take the guard too.
  ::prctl(PR_SET_NAME, "race-guard");
  ::dup2(socket, 0);
  if (::close_range(1, ~0U, 0) != 0) {
    for (int descriptor = 1; descriptor < 1024; ++descriptor) ::close(descriptor);
  }
  std::array<pid_t, 4096> groups{};
  for (pid_t group = 0; ::recv(0, &group, sizeof group, MSG_WAITALL) == sizeof group;) {
    auto* const slot = std::find(groups.begin(), groups.end(), group > 0 ? 0 : -group);
    if (slot != groups.end()) *slot = std::max(group, 0);
  }
  const auto signal_all = [&](int number) {
    bool is_any_left = false;
    for (pid_t& group : groups) {
      if (group != 0 && ::kill(-group, number) != 0) group = 0;
      is_any_left = is_any_left || group != 0;
    }
    return is_any_left;
  };
  // Ninja needs a signal that it can catch, to end its compilers. A paused group must wake for it.
  signal_all(SIGTERM);
  signal_all(SIGCONT);
  for (int tries = 0; tries < 50 && signal_all(0); ++tries) ::usleep(10'000);
  signal_all(SIGKILL);
  ::_exit(0);
}

class guard {
 public:
  guard() {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    process_ = ::fork();
    if (process_ == 0) watch(ends[1]);
    ::close(ends[1]);
    socket_ = ends[0];
  }
  guard(const guard&) = delete;
  guard& operator=(const guard&) = delete;
  ~guard() {
    ::close(socket_);
    if (process_ > 0) ::waitpid(process_, nullptr, 0);
  }

  void tell(pid_t change) const { ::send(socket_, &change, sizeof change, MSG_NOSIGNAL); }

 private:
  pid_t process_ = -1;
  int socket_ = -1;
};

const guard& the_guard() {
  static const guard instance;
  return instance;
}

}  // namespace

void guard_process_group(pid_t group) { the_guard().tell(group); }
void release_process_group(pid_t group) { the_guard().tell(-group); }

}  // namespace flagrace
