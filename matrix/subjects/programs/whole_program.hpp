#pragma once

#include "matrix/subjects/common/raced_program.hpp"
#include "matrix/subjects/programs/printed_timers.hpp"

namespace flagrace::matrix {

/// A program or shell line without a harness. It is one workload, timed from its start to its end.
class whole_program : public raced_program {
 public:
  /// `main_timer` may be empty. With `shares_timers`, other workloads may print some of `timers`.
  whole_program(std::string name, program call, std::string description, std::string main_timer,
                const printed_timers& timers, bool shares_timers);

  std::vector<workload> list(bool ignores_filter) override;
  /// It is checked by its output.
  bool check(const workload& /*work*/, const runner_options& /*options*/) const override {
    return false;
  }
  plain_run run_of(const workload& work, std::optional<double> seconds,
                   const fs::path& file) const override;

 private:
  readings times_of(const finished_run& run, const strings& required) const;

  std::string name_;
  program call_;
  std::string description_;
  std::string main_timer_;
  const printed_timers& timers_;
  bool shares_timers_;
  /// Known after one run. Searching a long output for timers makes a fast program wait for us.
  mutable std::optional<bool> has_timers_in_stdout_;
};

/// Whether output is not text.
inline bool is_binary_output(std::string_view output) {
  return output.find('\0') != std::string_view::npos;
}

}  // namespace flagrace::matrix
