#include "matrix/race/confirmation.hpp"

#include "support/system/signals.hpp"

namespace flagrace::matrix {

results::confirmation_record confirm_alone(const std::function<double(int)>& take_pair,
                                           const results::ratio& raced, double margin,
                                           double seconds) {
  using results::agreement;
  constexpr int pairs_to_agree = 3;
  constexpr int pairs_to_contradict = 4;
  constexpr int most_pairs = 24;
  // Too much to leave unexplained, whatever the budget says.
  constexpr double suspicious_excess = 0.15;

  const double start = now_seconds();
  std::vector<double> log_ratios;
  for (int pairs = 1;; ++pairs) {
    log_ratios.push_back(take_pair(pairs - 1));
    const results::comparison_alone alone = results::compare_alone(log_ratios, raced, margin);
    const bool is_contradicted = alone.outcome == agreement::contradicted;
    const bool is_borne_out = alone.outcome == agreement::confirmed && alone.excess <= 0;
    const bool is_time_up = (now_seconds() - start) * (pairs + 0.5) / pairs > seconds;
    const bool is_done = is_contradicted ? pairs >= pairs_to_contradict
                         : alone.excess > suspicious_excess
                             ? is_time_up && pairs >= 2 * pairs_to_contradict
                             : is_time_up || (is_borne_out && pairs >= pairs_to_agree);
    if (!is_done && pairs < most_pairs) continue;
    return {.outcome = alone.outcome,
            .raced_speedup = raced.value,
            .speedup = alone.speedup.value,
            .low = alone.speedup.low,
            .high = alone.speedup.high,
            .runs = pairs};
  }
}

}  // namespace flagrace::matrix
