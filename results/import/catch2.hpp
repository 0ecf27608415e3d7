#pragma once

// What Catch2 2 and 3 write with `--reporter xml`.

#include "results/import/importers.hpp"

namespace flagrace::results {

/// The parameter of a workload that names its test case.
inline constexpr const char* catch2_test_case = "test_case";

/// The test case in which the program died.
struct catch2_crash {
  std::string test_case;
  std::string reason;
  /// Whether it is hidden, and had begun no benchmark.
  bool is_of_no_concern = false;
};

struct catch2_outcome {
  /// The first that failed, with its place; empty if none did. A hidden test case counts only if
  /// it has benchmarks, since a project may keep tests that fail on purpose.
  std::string failed_assertion;
  bool has_passed_assertions = false;
  std::optional<catch2_crash> crash;
  /// Why the text is not whole XML, as `line: reason`; empty if it is.
  std::string damage;
};

/// Adds each benchmark as `test case/section/name`. Gives nothing if the text is no such report.
std::optional<catch2_outcome> read_catch2_xml(std::string_view text, imported_file& into);

}  // namespace flagrace::results
