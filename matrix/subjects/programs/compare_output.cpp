#include "matrix/subjects/programs/compare_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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

/// What is left of two lines, from the first tokens that disagree. Both are empty if none do.
std::array<std::string_view, 2> disagreeing_ends(std::string_view a, std::string_view b,
                                                 const output_tolerance& tolerance,
                                                 double& max_error) {
  while (!a.empty() && !b.empty()) {
    const std::array ends = {a, b};
    if (!agree(take_token(a), take_token(b), tolerance, max_error)) return ends;
  }
  return {a, b};
}

/// A line in quotes, or of a long one the part around the start of its `end`.
std::string quoted_around(std::string_view line, std::string_view end) {
  constexpr std::size_t shown = 100;
  const std::size_t place = line.size() - end.size();
  const std::size_t blank = place > shown * 3 / 4 ? line.rfind(' ', place - 10) : line.npos;
  const bool is_cut = blank != line.npos && place - blank < shown / 2;
  return fmt::format("\"{}{:.{}}\"", is_cut ? "..." : "",
                     printable(line.substr(is_cut ? blank : 0)), shown);
}

/// Empty if the lines agree.
std::string difference_of(const std::string& got, const std::string& wanted,
                          const output_tolerance& tolerance, double& max_error) {
  const auto [got_end, wanted_end] = disagreeing_ends(got, wanted, tolerance, max_error);
  if (got_end.empty() && wanted_end.empty()) return {};
  std::string reason = fmt::format("prints {} in place of {}", quoted_around(got, got_end),
                                   quoted_around(wanted, wanted_end));
  double ignored = 0;
  const auto beyond_rounding = disagreeing_ends(got, wanted, {1e-2, 1e-9}, ignored);
  if (contains(got, ".") && beyond_rounding[0].empty() && beyond_rounding[1].empty())
    reason += "; if that is only rounding, set tolerance or absolute_tolerance";
  if (without_times(got) == without_times(wanted))
    reason += "; if that is a timing, name it in ignore_lines";
  return reason;
}

}  // namespace

output_difference compare_output(std::string_view output, std::string_view expected,
                                 const output_tolerance& tolerance) {
  const strings got = split(output, "\n");
  const strings wanted = split(expected, "\n");
  output_difference difference;
  const std::size_t shared = std::min(got.size(), wanted.size());
  for (std::size_t i = 0; i < shared; ++i) {
    if (got[i] == wanted[i]) continue;
    if (difference.reason.empty()) {
      difference.reason = difference_of(got[i], wanted[i], tolerance, difference.max_error);
    } else {
      disagreeing_ends(got[i], wanted[i], tolerance, difference.max_error);
    }
  }
  if (difference.reason.empty() && got.size() != wanted.size()) {
    const auto shown = [&](const strings& lines) {
      return shared < lines.size() ? quoted_around(lines[shared], lines[shared]) : "nothing";
    };
    difference.reason = fmt::format("prints {} in place of {}", shown(got), shown(wanted));
  }
  return difference;
}

}  // namespace flagrace::matrix
