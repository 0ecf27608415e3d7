#include "results/stats/confirmation.hpp"

#include <algorithm>
#include <cmath>

namespace flagrace::results {

comparison_alone compare_alone(const std::vector<double>& log_ratios, const ratio& raced,
                               double margin) {
  // The question is asked again after every pair, and a false alarm throws a good race away.
  constexpr double false_alarm_rate = error_rate / 10;
  // A gain of this size in every pair needs no interval.
  const double evident_gain = std::log(1.25);

  const moments alone = moments_of(log_ratios);
  const auto half_width = [&](double alpha) -> std::optional<double> {
    if (!alone.stdev) return std::nullopt;
    return t_multiplier(alone.count - 1, alpha) * *alone.stdev / std::sqrt(alone.count);
  };
  const double gain = std::log(raced.value);
  const double tolerance = std::max(margin, std::min(std::abs(gain) / 4, 0.03));
  comparison_alone found{
      .speedup = ratio_of(alone.mean, half_width(error_rate)),
      .excess = std::abs(alone.mean - gain) - half_width_of(raced).value_or(0) - tolerance};
  if (found.excess > half_width(false_alarm_rate).value_or(INFINITY)) {
    found.outcome = agreement::contradicted;
  } else if (found.speedup.low > 1.0 ||
             *std::min_element(log_ratios.begin(), log_ratios.end()) > evident_gain) {
    found.outcome = agreement::confirmed;
  }
  return found;
}

}  // namespace flagrace::results
