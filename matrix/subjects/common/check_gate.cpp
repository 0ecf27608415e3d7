#include "matrix/subjects/common/check_gate.hpp"

namespace flagrace::matrix {

bool check_gate::passes(const variant& which, program check, double timeout_seconds) {
  if (!runs_.contains(which.name)) {
    check.timeout_seconds = timeout_seconds;
    check.environment["CTEST_OUTPUT_ON_FAILURE"] = "1";
    runs_[which.name] = run_program(check);
  }
  const program_result& result = runs_.at(which.name);
  const std::string output = result.out + result.err;
  if (!result.is_success()) {
    // From 126 on, the shell says that the check could not start, or was killed.
    const bool has_judged = result.status.code > 0 && result.status.code < 126;
    throw variant_fault("check_command " + result.problem, check.arguments.back() + '\n' + output,
                        has_judged ? results::status::wrong : results::status::failed);
  }
  // CTest succeeds when it has nothing to run.
  return !contains(output, "No tests were found") &&
         !contains(output, "No test configuration file found");
}

}  // namespace flagrace::matrix
