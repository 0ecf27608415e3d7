#include "results/print/document/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace flagrace::results {
namespace {

int decimals_for(double value, int digits) {
  if (value == 0 || !std::isfinite(value)) return 0;
  return std::clamp(digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0, 9);
}

std::string with_unit(std::optional<double> value, double step,
                      const std::array<std::string_view, 4>& units) {
  if (!value) return {};
  std::size_t at = 0;
  for (; at + 1 < units.size() && std::abs(*value) >= 999.5; ++at) *value /= step;
  return significant(value) + std::string(units[at]);
}

std::string ratio_digits(double value) { return significant(value, value < 1 ? 3 : 4); }

}  // namespace

time_scale::time_scale(double least_ns, double most_ns) {
  for (const std::string_view larger : {"us", "ms", "s"}) {
    if (!(least_ns >= unit_ns * 1000)) break;
    unit = larger;
    unit_ns *= 1000;
  }
  decimals = std::max(decimals_for(least_ns / unit_ns, 3), decimals_for(most_ns / unit_ns, 4));
}

std::string time_scale::operator()(std::optional<double> time_ns) const {
  return time_ns ? fmt::format("{:.{}f}", *time_ns / unit_ns, decimals) : std::string();
}

std::string significant(std::optional<double> value, int digits) {
  if (!value || std::isnan(*value)) return {};
  return fmt::format("{:.{}f}", *value, decimals_for(*value, digits));
}

std::string time_text(std::optional<double> time_ns) {
  return with_unit(time_ns, 1000, {" ns", " us", " ms", " s"});
}

std::string bytes_text(std::optional<double> bytes) {
  if (bytes && std::abs(*bytes) < 999.5) return fmt::format("{:.0f} B", *bytes);
  return with_unit(bytes, 1024, {" B", " KiB", " MiB", " GiB"});
}

std::string rate_text(std::optional<double> per_second) {
  return with_unit(per_second, 1000, {"", " k", " M", " G"});
}

std::string share_text(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", *share * 100) : std::string();
}

std::string error_text(std::optional<double> error) {
  if (!error) return {};
  return *error == 0 ? "0" : fmt::format("{:.1e}", *error);
}

std::string ratio_text(const ratio& speedup) { return ratio_digits(speedup.value) + 'x'; }

std::string interval_text(const ratio& speedup) {
  if (!speedup.low || !speedup.high) return {};
  return ratio_digits(*speedup.low) + '-' + ratio_digits(*speedup.high);
}

std::string gain_text(const ratio& speedup) {
  const std::string interval = interval_text(speedup);
  return fmt::format("{} ({})", ratio_text(speedup), interval.empty() ? "no interval" : interval);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace flagrace::results
