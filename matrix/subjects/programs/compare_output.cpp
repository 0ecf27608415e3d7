#include "matrix/subjects/programs/compare_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "matrix/subjects/programs/timing_lines.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {
namespace {

struct token {
  std::string_view text;
  std::optional<double> number;

  bool is_whole() const { return text.find_first_of(".eE") == std::string_view::npos; }
};

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Takes a number, a word or a sign off the front. Digits within a word, as in a hash, are text.
token take_token(std::string_view& rest) {
  const auto take = [&](std::size_t size, std::optional<double> number) {
    const token taken{rest.substr(0, size), number};
    rest = trim(rest.substr(size));
    return taken;
  };
  const char* const begin = rest.data();
  const char* const end = begin + rest.size();
  double number = 0;
  const auto parsed = std::from_chars(begin + (rest.starts_with('+') ? 1 : 0), end, number);
  if (parsed.ec == std::errc()) {
    const auto size = static_cast<std::size_t>(parsed.ptr - begin);
    const bool has_point = contains(rest.substr(0, size), ".");
    if (has_point || parsed.ptr == end || !is_in_word(*parsed.ptr)) return take(size, number);
  }
  const auto word = static_cast<std::size_t>(std::find_if_not(begin, end, is_in_word) - begin);
  return take(std::max<std::size_t>(word, 1), std::nullopt);
}

bool agree(const token& a, const token& b, const output_tolerance& tolerance, double& max_error) {
  if (a.text == b.text) return true;
  if (!a.number || !b.number) return false;
  const double x = *a.number;
  const double y = *b.number;
  // The sign of a NaN depends on the order of the operands.
  if (!std::isfinite(x) || !std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
  if (x == 0 && y == 0) return true;
  if (tolerance.absolute > 0 && std::abs(x - y) <= tolerance.absolute) return true;
  const double error = std::abs(x - y) / std::max(std::abs(x), std::abs(y));
  max_error = std::max(max_error, error);
  if (!tolerance.relative && a.is_whole() && b.is_whole()) return false;
  return error <= tolerance.relative.value_or(default_output_tolerance);
}

bool lines_agree(std::string_view a, std::string_view b, const output_tolerance& tolerance,
                 double& max_error) {
  while (!a.empty() && !b.empty()) {
    if (!agree(take_token(a), take_token(b), tolerance, max_error)) return false;
  }
  return a.empty() && b.empty();
}

}  // namespace

output_difference compare_output(std::string_view output, std::string_view expected,
                                 const output_tolerance& tolerance) {
  const strings got = split(output, "\n");
  const strings wanted = split(expected, "\n");
  const auto shown = [](const strings& lines, std::size_t i) {
    return i < lines.size() ? fmt::format("\"{:.100}\"", printable(lines[i])) : "nothing";
  };
  output_difference difference;
  for (std::size_t i = 0; i < std::max(got.size(), wanted.size()); ++i) {
    const bool agrees = i < got.size() && i < wanted.size() &&
                        lines_agree(got[i], wanted[i], tolerance, difference.max_error);
    if (agrees || !difference.reason.empty()) continue;
    difference.reason = fmt::format("prints {} in place of {}", shown(got, i), shown(wanted, i));
    if (i >= got.size() || i >= wanted.size()) continue;
    constexpr output_tolerance rounding{1e-2, 1e-9};
    if (double ignored = 0;
        contains(got[i], ".") && lines_agree(got[i], wanted[i], rounding, ignored))
      difference.reason += "; if that is only rounding, set tolerance or absolute_tolerance";
    if (without_times(got[i]) == without_times(wanted[i]))
      difference.reason += "; if that is a timing, name it in ignore_lines";
  }
  return difference;
}

}  // namespace flagrace::matrix
