#include "tools/explain/sanitizers.hpp"

#include <algorithm>
#include <regex>

#include "support/words.hpp"

namespace flagrace::tools {
namespace {

/// With the project's names for its files, and without addresses, which say nothing to a reader.
std::string report_in(const std::string& log, const matrix::matrix_spec& spec) {
  constexpr std::size_t most_lines = 24;
  static const std::regex noise(R"(^==\d+== ?|0x[0-9a-f]+ in | on address .*)");
  strings lines;
  for (const std::string& line : split(log, "\n")) {
    const bool is_first =
        contains(line, ": runtime error: ") || contains(line, "ERROR: AddressSan");
    if (lines.empty() && !is_first) continue;
    if (lines.size() == most_lines || line.starts_with("SUMMARY")) break;
    strings words = split(std::regex_replace(line.substr(0, 1000), noise, ""), " ");
    for (std::string& word : words) {
      if (word.starts_with('/')) word = name_in_project(word, spec);
    }
    lines.push_back(join(words, " "));
  }
  return join(lines, "\n");
}

}  // namespace

void run_sanitizers(trials& session, const matrix::variant& which, results::explanation& told) {
  const matrix::matrix_spec& spec = session.context().spec;
  // AddressSanitizer must be loaded first, and a kernel is loaded into our worker.
  const bool is_kernel = spec.kind.is_built_in() || spec.is_lane_kernel();
  const std::string flag = is_kernel ? "-fsanitize=undefined" : "-fsanitize=address,undefined";
  matrix::variant watched = which;
  watched.pgo = false;
  append(watched.flags, {flag, "-fno-sanitize-recover=all", "-g", "-Wno-error"});
  watched.env.insert({{"UBSAN_OPTIONS", "print_stacktrace=1"},
                      {"ASAN_OPTIONS", "detect_leaks=0"},
                      {"LDFLAGS", flag}});
  watched.name = matrix::variant_name(watched);
  const trial_result result = session.check(watched);
  const std::string report = report_in(result.log, spec);
  if (report.empty() && result.outcome != results::status::ok &&
      result.outcome != results::status::wrong) {
    told.notes.push_back("The sanitizers gave no report: " + result.reason);
  } else {
    told.sanitizers = report;
  }
}

std::string innermost_frame(const std::string& report) {
  for (const std::string& line : split(report, "\n")) {
    if (line.starts_with("#0 ")) return line;
  }
  return {};
}

}  // namespace flagrace::tools
