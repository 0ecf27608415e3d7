// The model kernel as a module, for the CPU backends.

#include "kernels/module.hpp"

#include "kernels/model/arithmetic/engine.hpp"

namespace flagrace::kernels::model {
namespace {

struct session {
  session(const flagrace_host& worker, const prepared_input& prepared)
      : host(worker), input(prepared), timed(input.evaluations[0], input.times_layers) {}

  const flagrace_host& host;
  const prepared_input& input;
  engine timed;
};

session& session_at(void* address) { return *static_cast<session*>(address); }

void* open(const flagrace_host* host, const void* input, std::size_t /*size*/) {
  return new session(*host, *static_cast<const prepared_input*>(input));
}

void close(void* address) { delete &session_at(address); }

void bind(void* address) { session_at(address).timed.bind(); }

void run(void* address, std::uint64_t /*first_item*/, std::uint64_t items) {
  engine& timed = session_at(address).timed;
  for (; items > 0; --items) timed.evaluate();
}

/// Each layer runs for all the items under one timer, since many take less time than a timer does.
void run_layers(void* address, std::uint64_t /*first_item*/, std::uint64_t items) {
  session& current = session_at(address);
  current.timed.for_each_step([&](const step_label& label, auto run_step) {
    timed(current.host, label.timer.data(), [&] {
      for (std::uint64_t item = 0; item < items; ++item) run_step();
    });
  });
}

void output(void* address) {
  session& current = session_at(address);
  current.timed.evaluate();
  current.timed.write_outputs(current.host.write_output);
  for (std::size_t i = 1; i < current.input.evaluations.size(); ++i) {
    engine other(current.input.evaluations[i], false);
    other.bind();
    other.evaluate();
    other.write_outputs(current.host.write_output);
  }
}

constexpr flagrace_module entries = {flagrace_abi_version, open,    close,  run, output, bind,
                                     run_layers,           nullptr, nullptr};

}  // namespace
}  // namespace flagrace::kernels::model

const flagrace_module* flagrace_get_module() { return &flagrace::kernels::model::entries; }
