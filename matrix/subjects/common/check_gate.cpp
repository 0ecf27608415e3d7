#include "matrix/subjects/common/check_gate.hpp"

#include <algorithm>
#include <array>

#include "matrix/build/failures.hpp"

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
    const std::string cause = explain_run_failure(result.out, result.err);
    throw variant_fault("check_command " + result.problem + (cause.empty() ? "" : ": " + cause),
                        check.arguments.back() + '\n' + output,
                        has_judged ? results::status::wrong : results::status::failed);
  }
  // CTest, Meson, Catch2 and Google Test all succeed when they have nothing to run.
  constexpr std::array signs = {"No tests were found", "No test configuration file found",
                                "No tests defined", "No tests ran", "Running 0 tests from"};
  return std::ranges::none_of(signs, [&](const char* sign) { return contains(output, sign); });
}

}  // namespace flagrace::matrix
