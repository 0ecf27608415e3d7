#include "tools/explain/sanitizers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "support/words.hpp"

namespace flagrace::tools {
namespace {

/// With the project's names for its files, and without addresses, which say nothing to a reader.
void add_reports(const std::string& log, const matrix::matrix_spec& spec,
                 std::vector<results::sanitizer_report>& reports) {
  constexpr std::size_t most_lines = 10;
  static const std::regex noise(R"(^==\d+== ?|0x[0-9a-f]+ in | on address .*)");
  for (const std::string& line : split(log, "\n")) {
    if (contains(line, ": runtime error: ") || contains(line, "ERROR: AddressSanitizer"))
      reports.emplace_back();
    if (reports.empty() || reports.back().lines.size() == most_lines) continue;
    strings words = split(std::regex_replace(line.substr(0, 1000), noise, ""), " ");
    for (std::string& word : words) {
      if (word.starts_with('/')) word = name_in_project(word, spec);
    }
    reports.back().lines.push_back(join(words, " "));
  }
}

std::string innermost_frame(const results::sanitizer_report& report) {
  const auto found = std::ranges::find_if(report.lines, [](const std::string& line) {
    return line.starts_with('#') && !contains(line, "sanitizer") && !contains(line, "interceptor");
  });
  return found != report.lines.end() ? *found : "";
}

/// A large program often has harmless reports of other kinds.
bool fits_flags(const results::sanitizer_report& report, const strings& flags) {
  if (contains(flags, "-fstrict-overflow")) return contains(report.lines.at(0), "overflow");
  return !contains(flags, "-fstrict-aliasing");
}

}  // namespace

void run_sanitizers(trials& session, const matrix::variant& which, results::explanation& told) {
  const matrix::matrix_spec& spec = session.context().spec;
  // AddressSanitizer must be loaded first, and a kernel is loaded into our worker.
  const bool is_kernel = spec.is_kernel();
  strings flags = {is_kernel ? "-fsanitize=undefined" : "-fsanitize=address,undefined"};
  // As two shared libraries, GCC's would not both write to the log.
  if (!is_kernel && !session.context().probe(which).is_clang)
    flags.emplace_back("-static-libubsan");
  const fs::path logs = session.new_folder();
  const std::string to_log = fmt::format(":log_path=\"{}/log\"", logs.string());
  matrix::variant watched = which;
  watched.pgo = false;
  append(watched.flags, flags);
  append(watched.flags, {"-g", "-w"});
  watched.env.insert({{"UBSAN_OPTIONS", "print_stacktrace=1" + to_log},
                      {"ASAN_OPTIONS", "detect_leaks=0" + to_log},
                      {"LDFLAGS", join(flags, " ")}});
  watched.name = matrix::variant_name(watched);
  const trial_result result = session.check(watched);
  std::vector<results::sanitizer_report> reports;
  for (const fs::directory_entry& log : fs::directory_iterator(logs))
    add_reports(read_start(log, std::size_t{1} << 22), spec, reports);
  const bool has_run = session.effect_of(result) != effect::unknown &&
                       (result.outcome != results::status::failed || result.reason == told.symptom);
  if (has_run || !reports.empty()) {
    told.sanitizers = reports;
  } else {
    told.notes.push_back("The sanitizers gave no report: " + result.reason);
  }
}

std::string sanitizer_hints(const results::explanation& told) {
  std::string hints;
  if (!told.sanitizers) return hints;
  for (const results::sanitizer_report& report : *told.sanitizers) {
    if (fits_flags(report, told.flags))
      hints += report.lines.at(0) + '\n' + innermost_frame(report) + '\n';
  }
  return hints;
}

void sort_reports(results::explanation& told) {
  constexpr std::size_t most_reports = 10;
  if (!told.sanitizers) return;
  std::vector<results::sanitizer_report>& reports = *told.sanitizers;
  for (results::sanitizer_report& report : reports) {
    const std::string frame = innermost_frame(report);
    const auto is_in_function = [&](const results::blamed_function& function) {
      return contains(frame, ' ' + function.name + ' ') || contains(frame, function.name + '(') ||
             contains(frame, function.name + '<');
    };
    const auto is_in_file = [&](const fs::path& file) {
      return contains(report.lines.at(0) + frame, file.filename().string() + ':');
    };
    report.is_in_blamed_code = told.functions.empty()
                                   ? std::ranges::any_of(told.files, is_in_file)
                                   : std::ranges::any_of(told.functions, is_in_function);
  }
  told.is_undefined = told.is_undefined ||
                      std::ranges::any_of(reports, &results::sanitizer_report::is_in_blamed_code);
  std::ranges::stable_sort(reports, std::greater(), [&](const results::sanitizer_report& it) {
    return std::pair(it.is_in_blamed_code, fits_flags(it, told.flags));
  });
  reports.resize(std::min(reports.size(), most_reports));
}

}  // namespace flagrace::tools
