#pragma once

// The output formats. A new one is a file here, a declaration below and a line in printers.cpp.

#include <string>
#include <string_view>
#include <vector>

#include <functional>

#include "results/decide/compare.hpp"
#include "results/print/html/page.hpp"
#include "support/files.hpp"

namespace flagrace::results {

struct printer {
  std::string_view name;
  /// The text depends on the summary alone. Throws input_error if the format cannot show it.
  std::function<std::string(const decided_summary&)> print;
  /// Whether it is a header line and rows, so that `--append` can add to a file.
  bool can_append = false;
};

const std::vector<printer>& printers();

/// Throws input_error, with the nearest name, if there is none.
const printer& printer_named(std::string_view name);

/// Adds the rows to `file`, with the header if the file is new or empty. Throws input_error,
/// leaving the file as it was, if it has another header or the format cannot be appended to.
void append_to_file(const printer& format, const decided_summary& results, const fs::path& file);

std::string print_console(const summary& results);
std::string print_markdown(const summary& results);
std::string print_csv(const summary& results);
std::string print_json(const summary& results);
std::string print_txt(const summary& results);
std::string print_phases_csv(const summary& results);
/// Shows one variant on one workload and machine: select them, unless only one has frames.
std::string print_frames_csv(const summary& results);
std::string print_bencher(const summary& results);
std::string print_github_action_benchmark(const summary& results);

/// What `flagrace check` prints: status, reason, error and findings, and no times.
std::string print_check(const summary& results);

std::string print_comparison_text(const comparison& changes, const gate_result& result);
std::string print_comparison_markdown(const comparison& changes, const gate_result& result);

std::string emit_text(const recommendation& advice);
/// The C++ flags of the overall choice, on one line. `headers` is the folder that holds
/// `flagrace/`. Throws `error` if there is no such choice.
std::string emit_flags(const recommendation& advice, const fs::path& headers);
/// A CMakeUserPresets.json with the preset `flagrace`, and `flagrace-<machine>` for each machine.
std::string emit_cmake_preset(const recommendation& advice, const fs::path& headers);
/// What flags or a preset leave unsaid, for standard error.
std::string emit_reminders(const recommendation& advice, bool is_preset);
/// `proof` is a sentence about the build that was made through the export.
std::string emit_readme(const choice& made, const summary& results, const std::string& proof);

/// What `explain --json` writes.
std::string print_explanation_json(const explanation& told);

}  // namespace flagrace::results
