#include "matrix/subjects/runner/worker_process.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "support/error.hpp"
#include "support/system/machine.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {

worker_process::worker_process(program what, const runner_options& options, int input)
    : timeout_seconds_(options.timeout_seconds) {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw error(fmt::format("cannot open a socket: {}", std::strerror(errno)), "raise `ulimit -n`");
  }
  channel_ = unique_fd(ends[0]);
  const unique_fd far_end(ends[1]);
  what.arguments.insert(what.arguments.begin(), options.launcher.begin(), options.launcher.end());
  what.cpu = options.cpu;
  std::vector<int> descriptors = {output_.child_end(), output_.child_end(), far_end.get()};
  if (input >= 0) descriptors.push_back(input);
  child_.emplace(what, descriptors);
  output_.close_child_end();
}

std::vector<protocol::message> worker_process::ask(const protocol::message& request) {
  // If the worker is gone, its last words are still to be read below.
  protocol::send(channel_.get(), request);
  std::vector<protocol::message> replies;
  deadline limit(timeout_seconds_);
  for (;;) {
    while (auto reply = inbox_.take()) {
      reply->resize(std::max<std::size_t>(reply->size(), 3));
      const std::string& kind = reply->front();
      if (kind == "done") return replies;
      if (kind == "failed") fail((*reply)[1]);
      if (kind == "skipped") fail((*reply)[1], results::status::skipped);
      if (kind == "fact") {
        facts_[(*reply)[1]] = (*reply)[2];
      } else {
        replies.push_back(std::move(*reply));
      }
    }
    pollfd files[] = {{channel_.get(), POLLIN, 0}, {output_.our_end(), POLLIN, 0}};
    if (!limit.wait(files)) fail(describe_timeout(timeout_seconds_));
    if (files[1].revents != 0) output_.drain();
    if (output_.is_flooded()) fail(describe_flood());
    if (files[0].revents != 0 && !inbox_.receive(channel_.get())) fail_on_exit();
  }
}

readings worker_process::ask_for_readings(const std::string& request, const slice& range) {
  readings all;
  for (const protocol::message& reply :
       ask({request, std::to_string(range.first_item), std::to_string(range.items),
            std::to_string(range.lead_in)})) {
    for (const protocol::numbers& each : protocol::unpack<protocol::numbers>(reply[2])) {
      all.push_back({.timer = reply[1],
                     .items = each.items,
                     .real_ns = each.real_ns,
                     .cpu_ns = each.cpu_ns,
                     .gpu_ns = each.gpu_ns,
                     .preempted_ns = preempted_ns(each.waited_ns, each.real_ns, each.cpu_ns),
                     .is_throttled = each.is_throttled,
                     .memory = {each.working_set_bytes, each.dedicated_bytes, each.shared_bytes}});
    }
  }
  return all;
}

std::uint64_t worker_process::resident_bytes() const {
  // Its own pages: the resident ones less those that it shares, such as the input.
  const strings pages = split(system_value(fmt::format("/proc/{}/statm", child_->id())), " ");
  if (pages.size() < 3) return 0;
  return (std::stoull(pages[1]) - std::stoull(pages[2])) *
         static_cast<std::uint64_t>(::getpagesize());
}

void worker_process::finish() {
  channel_ = unique_fd();
  const double end = now_seconds() + timeout_seconds_;
  while (!child_->ends_within(0.05)) {
    throw_if_interrupted();
    output_.drain();
    if (now_seconds() > end) fail(describe_timeout(timeout_seconds_));
  }
  if (!child_->stop().is_success()) fail_on_exit();
}

void worker_process::fail(const std::string& reason, results::status outcome) {
  child_->stop();
  // A batch system signals the whole job: the worker's end is then no fault of the variant's.
  throw_if_interrupted();
  output_.drain();
  const std::string log = last_words(output_.text());
  throw variant_fault(reason, outcome == results::status::failed ? log + reason + '\n' : "",
                      outcome);
}

void worker_process::fail_on_exit() {
  child_->ends_within(2);
  const exit_status status = child_->stop();
  if (status.signal == SIGTERM) deadline(0.3).wait({});
  output_.drain();
  const strings lines = split(output_.text().substr(0, 1 << 16), "\n");
  fail("the worker " + status.describe() +
       (status.signal == 0 && !lines.empty() ? ": " + lines.back().substr(0, 200) : ""));
}

}  // namespace flagrace::matrix
