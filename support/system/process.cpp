#include "support/system/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/error.hpp"
#include "support/system/orphans.hpp"
#include "support/system/process_tree.hpp"
#include "support/system/signals.hpp"

namespace flagrace {
namespace {

std::vector<char*> pointers_to(strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// What the child needs between vfork and exec, where it may only make system calls.
struct launch {
  const program& what;
  const char* path;
  char** arguments;
  char** environment;
  const std::vector<unique_fd>& descriptors;
  int signaller;
  volatile int failure = 0;
};

[[noreturn]] void become(launch& plan) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (plan.signaller >= 0) ::fcntl(plan.signaller, F_SETOWN, -::getpid());
  bool is_ready = plan.what.directory.empty() || ::chdir(plan.what.directory.c_str()) == 0;
  for (std::size_t i = 0; i < plan.descriptors.size(); ++i) {
    is_ready = is_ready && ::dup2(plan.descriptors[i].get(), static_cast<int>(i)) >= 0;
  }
  if (plan.what.cpu) is_ready = is_ready && pin_task(0, *plan.what.cpu);
  if (is_ready) ::execve(plan.path, plan.arguments, plan.environment);
  plan.failure = errno;
  ::_exit(127);
}

/// vfork, because fork copies the page tables of all our inputs for each of thousands of workers.
[[gnu::noinline]] pid_t spawn(launch& plan) {
  const pid_t id = ::vfork();
  if (id == 0) become(plan);
  if (id < 0) plan.failure = errno;
  return id;
}

/// Becomes readable when the process ends. Not valid before Linux 5.3.
unique_fd watch_process(pid_t id) {
  return unique_fd(static_cast<int>(::syscall(SYS_pidfd_open, id, 0)));
}

}  // namespace

std::string exit_status::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = ::sigabbrev_np(signal);
  const char* hint = signal == SIGILL    ? " (an instruction that this CPU lacks?)"
                     : signal == SIGKILL ? " (most likely for lack of memory)"
                                         : "";
  return fmt::format("was killed by SIG{}{}", name != nullptr ? name : std::to_string(signal),
                     hint);
}

std::string last_words(const std::string& output) {
  return output.substr(output.size() - std::min(output.size(), std::size_t{64} << 10));
}

std::string describe_timeout(double seconds) {
  return fmt::format("timed out after {:g} s (--timeout raises the limit)", seconds);
}

std::string describe_flood() {
  return fmt::format("flooded its output with more than {} MiB", output_pipe::limit_bytes >> 20);
}

child_process::child_process(const program& what, const std::vector<int>& descriptors,
                             int signaller) {
  const std::string& name = what.arguments.at(0);
  const auto path = contains(name, "/") ? fs::path(name) : find_program(name);
  if (!path) throw error(fmt::format("cannot find {} on PATH", name), "install it");

  // Copies above the numbers that they are about to take, so that no dup2 undoes another.
  std::vector<unique_fd> copies;
  const unique_fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const int first_free = static_cast<int>(descriptors.size()) + 1;
  copies.emplace_back(::fcntl(nothing.get(), F_DUPFD_CLOEXEC, first_free));
  for (const int each : descriptors)
    copies.emplace_back(::fcntl(each, F_DUPFD_CLOEXEC, first_free));

  strings arguments = what.arguments;
  strings environment = child_environment(what.environment);
  environment.push_back(mark_->entry());
  if (!what.withheld.empty())
    std::erase_if(environment,
                  [&](const std::string& each) { return starts_with_any(each, what.withheld); });
  auto argument_pointers = pointers_to(arguments);
  auto environment_pointers = pointers_to(environment);
  launch plan{what,   path->c_str(), argument_pointers.data(), environment_pointers.data(),
              copies, signaller};
  id_ = spawn(plan);
  if (plan.failure != 0) {
    if (id_ > 0) ::waitpid(id_, nullptr, 0);
    if (std::error_code absent; !what.directory.empty() && !fs::exists(what.directory, absent))
      throw error(fmt::format("the folder {} was deleted during the run", what.directory.string()));
    throw error(fmt::format("cannot start {}: {}", path->string(), std::strerror(plan.failure)));
  }
  guard_process_group(id_);
  mark_->set_child(id_);
}

bool child_process::ends_within(double seconds) const {
  const double end = now_seconds() + seconds;
  for (unsigned pause_us = 50; !status_; pause_us = std::min(pause_us * 3 / 2, 5000U)) {
    siginfo_t info{};
    if (::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) break;
    if (info.si_pid != 0) break;
    if (now_seconds() >= end) return false;
    ::usleep(pause_us);
  }
  return true;
}

exit_status child_process::stop() {
  if (status_) return *status_;
  if (!ends_within(0)) {
    ::kill(-id_, SIGTERM);
    ::kill(-id_, SIGCONT);
    ends_within(2);
  }
  // The leader is not yet reaped, so its number cannot have passed to another group.
  ::kill(-id_, SIGKILL);
  release_process_group(id_);
  int raw = 0;
  while (::waitpid(id_, &raw, 0) < 0 && errno == EINTR) {
  }
  mark_.reset();
  status_ = {.code = WIFEXITED(raw) ? WEXITSTATUS(raw) : 0,
             .signal = WIFSIGNALED(raw) ? WTERMSIG(raw) : 0};
  return *status_;
}

output_pipe::output_pipe() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) {
    throw error(fmt::format("cannot open a pipe: {}", std::strerror(errno)), "raise `ulimit -n`");
  }
  read_end_ = unique_fd(ends[0]);
  write_end_ = unique_fd(ends[1]);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

void output_pipe::sieve() {
  constexpr std::size_t end_bytes = std::size_t{1} << 16;
  if (text_.size() < sieved_ + 4 * end_bytes) return;
  std::string_view lines(&text_[sieved_], text_.size() - sieved_ - end_bytes);
  if (const std::size_t last = lines.rfind('\n'); last != std::string_view::npos)
    lines = lines.substr(0, last + 1);
  if (matters_(lines)) {
    sieved_ += lines.size();
  } else {
    text_.erase(sieved_, lines.size());
  }
}

std::string_view output_pipe::drain() {
  if (matters_) sieve();
  const std::size_t before = text_.size();
  // No pipe holds more, and a program that never pauses must not keep us here.
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  char buffer[1 << 16];
  while (read_end_ && !is_flooded() && text_.size() <= before + most_bytes) {
    const ssize_t count = ::read(read_end_.get(), buffer, sizeof buffer);
    if (count == 0) read_end_ = unique_fd();
    if (count <= 0) break;
    text_.append(buffer, static_cast<std::size_t>(count));
  }
  return std::string_view(text_).substr(before);
}

program_result run_program(const program& what,
                           const std::function<void(std::string_view)>& on_output) {
  output_pipe out;
  output_pipe err;
  const double start = now_seconds();
  child_process child(what, {out.child_end(), err.child_end()});
  out.close_child_end();
  err.close_child_end();

  program_result result;
  const unique_fd end = watch_process(child.id());
  deadline limit(what.timeout_seconds);
  for (bool has_ended = false; !has_ended && result.problem.empty();) {
    pollfd files[] = {
        {out.our_end(), POLLIN, 0}, {err.our_end(), POLLIN, 0}, {end.get(), POLLIN, 0}};
    if (!end && files[0].fd < 0 && files[1].fd < 0) {
      throw_if_interrupted();
      has_ended = child.ends_within(0.1);
      if (!has_ended && what.timeout_seconds > 0 && now_seconds() - start > what.timeout_seconds) {
        result.problem = describe_timeout(what.timeout_seconds);
      }
    } else {
      if (!limit.wait(files)) result.problem = describe_timeout(what.timeout_seconds);
      has_ended = files[2].revents != 0;
    }
    result.real_seconds = now_seconds() - start;
    const std::string_view news = out.drain();
    err.drain();
    if (on_output && !news.empty()) on_output(news);
    if (out.is_flooded() || err.is_flooded()) result.problem = describe_flood();
  }
  result.status = child.stop();
  throw_if_interrupted();
  if (result.problem.empty() && !result.status.is_success()) {
    result.problem = result.status.describe();
  }
  result.out = out.text();
  result.err = err.text();
  return result;
}

}  // namespace flagrace
