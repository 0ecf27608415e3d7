#pragma once

// Numbers as people read them. Each gives an empty text for an empty value.

#include <optional>
#include <string>
#include <string_view>

#include "results/stats/statistics.hpp"
#include "support/quantity.hpp"

namespace flagrace::results {

/// One unit and number of decimals for a whole table.
struct time_scale {
  /// Suits times from `least_ns` to `most_ns`.
  time_scale(double least_ns, double most_ns);
  std::string operator()(std::optional<double> time_ns) const;

  std::string_view unit = "ns";
  double unit_ns = 1;
  int decimals = 0;
};

/// At least `digits` significant digits, and never an exponent.
std::string significant(std::optional<double> value, int digits = 3);
/// `1.23 ms`
std::string time_text(std::optional<double> time_ns);
/// `1.5 MiB`
std::string bytes_text(std::optional<double> bytes);
/// `12.3 M`
std::string rate_text(std::optional<double> per_second);
/// `12.3%`
std::string share_text(std::optional<double> share);
/// `2.0e-06`
std::string error_text(std::optional<double> error);
/// `1.204x`
std::string ratio_text(const ratio& speedup);
/// `1.191-1.217`
std::string interval_text(const ratio& speedup);
/// `1.204x (1.191-1.217)`
std::string gain_text(const ratio& speedup);
/// `1 block`, `2 blocks`
std::string counted(std::size_t count, std::string_view noun);

}  // namespace flagrace::results
