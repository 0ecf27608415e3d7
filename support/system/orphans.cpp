#include "support/system/orphans.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <random>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace {
namespace {

/// What the guard is told when we end in good order.
constexpr pid_t farewell = 0;

/// Each flagrace has its own, so that one which runs within another passes both on.
const std::string& mark_name() {
  static const std::string name = fmt::format("{}{:08x}=", mark_prefix, std::random_device()());
  return name;
}

std::string environment_of(pid_t process) {
  return read_start(fmt::format("/proc/{}/environ", process), std::size_t{1} << 22);
}

/// Returns whether there was any.
bool kill_all_marked() {
  bool has_killed = false;
  std::error_code gone;
  for (fs::directory_iterator at("/proc", gone), end; !gone && at != end; at.increment(gone)) {
    const auto process =
        static_cast<pid_t>(parse_number(at->path().filename().string()).value_or(0));
    if (process > 0 && contains(environment_of(process), mark_name()))
      has_killed = ::kill(process, SIGKILL) == 0 || has_killed;
  }
  return has_killed;
}

/// Follows the groups that come (positive) and go (negative) until the socket closes.
[[noreturn]] void watch(int socket) {
  ::setsid();
  // `killall -9 flagrace` must not take the guard too.
  ::prctl(PR_SET_NAME, "race-guard");
  ::dup2(socket, 0);
  if (::close_range(1, ~0U, 0) != 0) {
    for (int descriptor = 1; descriptor < 1024; ++descriptor) ::close(descriptor);
  }
  std::array<pid_t, 4096> groups{};
  bool is_orderly = false;
  for (pid_t group = 0; ::recv(0, &group, sizeof group, MSG_WAITALL) == sizeof group;) {
    is_orderly = group == farewell;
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
  for (int tries = 0; !is_orderly && tries < 50 && kill_all_marked(); ++tries) ::usleep(10'000);
  ::_exit(0);
}

class guard {
 public:
  guard() {
    mark_name();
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
    tell(farewell);
    ::close(socket_);
    if (process_ > 0) ::waitpid(process_, nullptr, 0);
  }

  pid_t process() const { return process_; }
  void tell(pid_t change) const { ::send(socket_, &change, sizeof change, MSG_NOSIGNAL); }

 private:
  pid_t process_ = -1;
  int socket_ = -1;
};

const guard& the_guard() {
  static const guard instance;
  return instance;
}

bool is_adopting = false;
/// Whether some of our children are none of our doing: those of a shell that became us, such as the
/// `tee` of `> >(tee log)`, or the orphans of a whole container.
bool has_strangers = false;
/// The children that are alive, by their marks.
std::map<std::string, pid_t> marked_children;

strings our_children() { return split(read_start("/proc/thread-self/children", 1 << 20), " "); }

/// Whether an adopted process may still be serving a child of ours, or somebody else.
bool may_be_needed(pid_t orphan) {
  const std::string environment = environment_of(orphan);
  if (!contains(environment, mark_name())) return has_strangers || !marked_children.empty();
  return std::ranges::any_of(marked_children,
                             [&](const auto& each) { return contains(environment, each.first); });
}

/// Each that ends may leave us its own children.
void end_orphans() {
  for (bool has_ended_any = true; has_ended_any;) {
    has_ended_any = false;
    for (const std::string& word : our_children()) {
      const pid_t process = std::stoi(word);
      const bool is_known = process == the_guard().process() ||
                            std::ranges::any_of(marked_children, [&](const auto& each) {
                              return each.second == process;
                            });
      if (is_known) continue;
      const bool is_killed = !may_be_needed(process) && ::kill(process, SIGKILL) == 0;
      has_ended_any = ::waitpid(process, nullptr, is_killed ? 0 : WNOHANG) > 0 || has_ended_any;
    }
  }
}

}  // namespace

child_mark::child_mark() {
  static std::uint32_t count = 0;
  entry_ = fmt::format("{}{:08x}", mark_name(), ++count);
  // Before there is a child to miss.
  the_guard();
}

child_mark::~child_mark() {
  marked_children.erase(entry_);
  if (is_adopting) end_orphans();
}

void child_mark::set_child(pid_t child) const { marked_children[entry_] = child; }

void adopt_orphans() {
  has_strangers = ::getpid() == 1 || !our_children().empty();
  is_adopting = ::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

void guard_process_group(pid_t group) { the_guard().tell(group); }
void release_process_group(pid_t group) { the_guard().tell(-group); }

}  // namespace flagrace
