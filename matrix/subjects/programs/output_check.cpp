#include "matrix/subjects/programs/output_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "matrix/subjects/programs/timing_lines.hpp"
#include "matrix/subjects/programs/whole_program.hpp"

namespace flagrace::matrix {
namespace {

bool has_match(const std::string& line, const std::regex& pattern) {
  return std::regex_search(lower(line.substr(0, 500)), pattern);
}

/// What a coarse clock prints is the same in two runs, but seldom has this many digits.
bool has_precise_figure(const std::string& line) {
  static const std::regex pattern(R"([1-9][\d.]{3,}[1-9])");
  return has_match(line, pattern);
}

bool has_digit(const std::string& text) {
  return text.find_first_of("0123456789") != std::string::npos;
}

std::string without_excused(const std::string& text, const expected_output& expected) {
  strings lines = split(text, "\n");
  for (const auto& [at, part] : expected.excused) {
    if (at < lines.size()) lines[at] = part == excuse::line ? "#" : without_times(lines[at]);
  }
  return join(lines, "\n");
}

bool looks_like_error(const std::string& line) {
  static const std::regex pattern(
      R"(^(\S+: |\W+)?(usage\b|error\b[ :]+[a-z"'/]|error$|fatal\b|cannot |can't |could not |couldn't |unable to |failed to ))"
      R"(|no such file or directory|not found$|permission denied)");
  return has_match(line, pattern);
}

/// What md5sum, sha1sum, sha256sum, sha512sum and cksum make of no input.
bool is_digest_of_nothing(const strings& lines) {
  return lines.size() == 1 &&
         (starts_with_any(lines[0],
                          "d41d8cd98f00b204 da39a3ee5e6b4b0d e3b0c44298fc1c14 cf83e1357eefb8bd") ||
          lines[0] == "4294967295 0");
}

std::string quoted_line(const std::string& line) {
  return fmt::format("\"{:.100}\"", printable(line));
}

std::string doubt_about(const std::string& text, const finished_run& run) {
  if (!trim(run.report).empty())
    return "a command in its pipe exits with status " + split(run.report, "\n")[0];
  if (is_binary_output(text)) return {};
  const strings lines = split(text, "\n");
  const strings complaints = split(run.err, "\n");
  if (lines.empty() || is_digest_of_nothing(lines)) {
    const bool has_complained = !complaints.empty() && looks_like_error(complaints[0]);
    return "it prints nothing to compare" +
           (has_complained ? ", and says " + quoted_line(complaints[0]) : "");
  }
  static const std::regex not_a_number(R"(\bnan\b)");
  if (!has_digit(text) && has_match(text, not_a_number)) return "its only figures are NaN";
  for (const strings& printed : {lines, complaints}) {
    if (printed.empty()) continue;
    for (const std::string& line : {printed.front(), printed.back()}) {
      if (looks_like_error(line)) return "it prints what looks like an error: " + quoted_line(line);
    }
  }
  return {};
}

std::optional<double> tolerance_in(const node& table, const char* key) {
  const node* given = table.find(key);
  if (given == nullptr) return std::nullopt;
  if (!(given->number() >= 0)) given->refuse(given->key + " must not be negative", "try 1e-5");
  return given->number();
}

}  // namespace

output_check::output_check(const node& table, const printed_timers& timers, bool is_default)
    : table_(table),
      timers_(timers),
      checks_stdout_(table.find("check_stdout") != nullptr ? table.flag("check_stdout")
                                                           : is_default),
      ignores_varying_(table.find("ignore_varying") != nullptr ? table.flag("ignore_varying")
                                                               : is_default),
      tolerance_{tolerance_in(table, "tolerance"),
                 tolerance_in(table, "absolute_tolerance").value_or(0)} {}

std::string output_check::compared_part(const std::string& output) const {
  return is_binary_output(output) ? output : timers_.without_timers(output);
}

expected_output output_check::expect(const std::string& variant,
                                     const std::function<finished_run()>& run) const {
  const finished_run first = run();
  expected_output expected{variant, compared_part(first.out)};
  expected.doubt = doubt_about(expected.text, first);
  if (ignores_varying_ && expected.doubt.empty() && !is_binary_output(expected.text))
    excuse_varying(expected, compared_part(run().out));
  return expected;
}

void output_check::excuse_varying(expected_output& expected, const std::string& again) const {
  const strings lines = split(expected.text, "\n");
  const strings others = split(again, "\n");
  const auto differ = [&](const std::string& a, const std::string& b) {
    return a != b && !compare_output(a, b, tolerance_).reason.empty();
  };
  bool has_figures = false;
  bool has_times = false;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    const std::string other = at < others.size() ? others[at] : "";
    const std::string rest = without_times(line);
    has_times = has_times || rest != line;
    // A coarse clock may print the same twice, and yet something else for a faster variant.
    if (!differ(other, line) && !names_a_clock(line)) {
      has_figures = has_figures || has_digit(rest) || has_precise_figure(line);
    } else if (!differ(without_times(other), rest)) {
      if (rest != line) expected.excused[at] = excuse::times;
    } else {
      expected.excused[at] = excuse::line;
      const bool is_timing = rest != line || names_a_clock(line) || contains(lower(line), "time");
      has_times = has_times || is_timing;
      if (is_timing || !expected.doubt.empty()) continue;
      expected.doubt = fmt::format(
          "the line {} changes from run to run; if it is no result, name it in ignore_lines",
          quoted_line(line));
    }
  }
  if (expected.doubt.empty() && has_times && !has_figures)
    expected.doubt = "beside timings, it prints no figure to compare";
  if (expected.excused.empty()) return;
  expected.note = fmt::format(
      "{} of its {} lines of output vary or name a clock, and their times are not compared; the "
      "first is {} (ignore_varying = false compares them)",
      expected.excused.size(), lines.size(), quoted_line(lines[expected.excused.begin()->first]));
}

void output_check::judge(const expected_output& expected, const std::string& variant,
                         const std::string& output, results::check_record& record) const {
  const std::string text = compared_part(output);
  output_difference difference;
  if (!is_binary_output(text) && !is_binary_output(expected.text)) {
    difference = compare_output(without_excused(text, expected),
                                without_excused(expected.text, expected), tolerance_);
  } else if (text != expected.text) {
    difference.reason = fmt::format("prints other bytes, from byte {} on",
                                    std::ranges::mismatch(text, expected.text).in1 - text.begin());
  }
  if (difference.reason.empty() && !expected.doubt.empty()) {
    if (!record.checked) record.reason = expected.doubt;
    return;
  }
  record = {.checked = true, .max_error = difference.max_error};
  if (difference.reason.empty()) return;
  if (variant == expected.variant) {
    table_.refuse(fmt::format("run twice, {} {}", variant, difference.reason),
                  "name the lines that vary in ignore_lines, or set check_stdout to false");
  }
  record.outcome = results::status::wrong;
  record.reason = difference.reason;
}

}  // namespace flagrace::matrix
