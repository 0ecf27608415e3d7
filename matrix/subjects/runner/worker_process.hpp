#pragma once

#include "matrix/subjects/runner/runner.hpp"
#include "support/protocol.hpp"
#include "support/system/process.hpp"

namespace flagrace::matrix {

/// Our end of one worker. Whatever goes wrong with it is thrown as a variant_fault with its log.
class worker_process {
 public:
  /// `what` is flagrace-worker, or a user's program with our harness. `input` is a descriptor to
  /// hand it, or negative.
  worker_process(program what, const runner_options& options, int input = -1);

  /// Sends a request, and returns the replies up to `done`, less the facts.
  std::vector<protocol::message> ask(const protocol::message& request);
  /// The same for a request over a slice whose replies are readings.
  readings ask_for_readings(const std::string& request, const slice& range = {});

  pid_t id() const { return child_->id(); }
  const text_map& facts() const { return facts_; }
  std::uint64_t resident_bytes() const;
  /// Closes the channel, and waits for the worker to end by itself.
  void finish();

 private:
  [[noreturn]] void fail(const std::string& reason,
                         results::status outcome = results::status::failed);
  [[noreturn]] void fail_on_exit();

  double timeout_seconds_;
  output_pipe output_;
  unique_fd channel_;
  protocol::inbox inbox_;
  std::optional<child_process> child_;
  text_map facts_;
};

}  // namespace flagrace::matrix
