#include "support/quantity.hpp"

#include <fmt/core.h>

#include <charconv>

#include <initializer_list>

#include "support/error.hpp"
#include "support/text.hpp"

namespace flagrace {
namespace {

struct unit {
  std::string_view spellings;
  double factor;
};

/// The value of a number followed by one of `units`, or a negative number if it is not that.
double scaled(std::string_view text, std::initializer_list<unit> units) {
  const std::size_t digits = text.find_last_of("0123456789.") + 1;
  const auto number = parse_number(text.substr(0, digits));
  const std::string suffix = ' ' + lower(trim(text.substr(digits))) + ' ';
  for (const unit& each : units) {
    if (number && contains(each.spellings, suffix)) return *number * each.factor;
  }
  return -1;
}

[[noreturn]] void refuse(std::string_view text, std::string_view place, std::string_view kind,
                         std::string_view examples) {
  throw input_error(fmt::format("{}: \"{}\" is not {}", place, text, kind),
                    fmt::format("write it like {}", examples));
}

}  // namespace

double parse_seconds(std::string_view text, std::string_view place) {
  const double seconds = scaled(text, {{"  s sec second seconds ", 1},
                                       {" ns ", 1e-9},
                                       {" us µs μs ", 1e-6},
                                       {" ms ", 1e-3},
                                       {" m min minute minutes ", 60},
                                       {" h hour hours ", 3600}});
  if (seconds <= 0 || seconds > 1e8) refuse(text, place, "a positive time", "250us, 30s or 5m");
  return seconds;
}

double parse_share(std::string_view text, std::string_view place) {
  const double share = scaled(text, {{" % ", 0.01}});
  if (share < 0 || share > 100) refuse(text, place, "a percentage", "1% or 0.5%");
  return share;
}

std::uint64_t parse_count(std::string_view text, std::string_view place, std::uint64_t least,
                          std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), count);
  if (problem == std::errc() && end == text.end() && count >= least && count <= most) return count;
  throw input_error(fmt::format("{}: \"{}\" will not do", place, text),
                    fmt::format("give a whole number from {} to {}", least, most));
}

std::uint64_t parse_bytes(std::string_view text, std::string_view place) {
  const double bytes = scaled(text, {{"  b ", 1},
                                     {" k kb kib ", 0x1p10},
                                     {" m mb mib ", 0x1p20},
                                     {" g gb gib ", 0x1p30},
                                     {" t tb tib ", 0x1p40}});
  if (bytes < 0 || bytes > 0x1p62) refuse(text, place, "a size", "500M or 2G");
  return static_cast<std::uint64_t>(bytes);
}

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.0f} h", seconds / 3600);
}

}  // namespace flagrace
