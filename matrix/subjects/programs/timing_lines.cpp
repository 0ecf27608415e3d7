#include "matrix/subjects/programs/timing_lines.hpp"

#include <fmt/core.h>

#include <regex>

namespace flagrace::matrix {
namespace {

/// std::regex recurses once for each character of a match.
constexpr std::size_t longest_line = 500;

constexpr const char* number = R"(\d+(?:\.\d*)?(?:e[-+]?\d+)?)";
constexpr const char* time_unit = "(?:[nmu]?s|µs|m?secs?|(?:nano|micro|milli)?seconds)";
constexpr const char* time_of_day = R"(\d+:\d\d:\d\d(?:\.\d+)?)";
constexpr const char* clock_name =
    R"(\b(?:elapsed|took|(?:run|wall|cpu|user|real|total|execution|grind|clock)[ _-]?time|time taken))";

/// A dump of arrays has many lines, and std::regex is slow.
bool is_only_numbers(const std::string& line) {
  return line.find_first_not_of("0123456789+-.,eE \t") == std::string::npos;
}

}  // namespace

bool names_a_clock(const std::string& line) {
  static const std::regex pattern(
      fmt::format(R"({0}|{1}|\bin {2} ?{3}\b|^\W*time\b|(?:\b|\d)(?:[kmgt]i?b/s|[kmgt]?flops?)\b)",
                  clock_name, time_of_day, number, time_unit),
      std::regex::icase);
  return !is_only_numbers(line) && std::regex_search(line.substr(0, longest_line), pattern);
}

std::string without_times(const std::string& line) {
  static const std::regex with_unit(
      fmt::format(R"({0}|{1}(?= ?[(\[]?(?:{2}|[a-z]*/s(?:ec)?|[kmgt]?flops?)\b))", time_of_day,
                  number, time_unit),
      std::regex::icase);
  static const std::regex after_name(
      fmt::format(R"(((?:{0}|\btime\b)[^\d#,;]*){1})", clock_name, number), std::regex::icase);
  if (line.size() > longest_line || is_only_numbers(line)) return line;
  return std::regex_replace(std::regex_replace(line, with_unit, "#"), after_name, "$1#");
}

}  // namespace flagrace::matrix
