#include "matrix/race/rehearsal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "matrix/subjects/runner/timed_program.hpp"
#include "results/data/measurements.hpp"

namespace flagrace::matrix {
namespace {

/// What the short turns may cost more. They pay for four refills where the long ones pay for one,
/// so this leaves the long ones a little over 2%. Up to the second, twice the length may do.
constexpr double tolerated_extra = 0.07;
constexpr double moderate_extra = 0.2;
/// How many of the short turns make a long one.
constexpr double shortening = 4;
/// A run of fewer turns gains nothing from them.
constexpr double fewest_turns = 3;
/// A short run has so few turns that noise can fail it. It gets tries that add up to this long.
constexpr double least_seconds = 0.25;
constexpr double most_rehearsals = 4;
/// If its turns cannot be doubled, they may cost it 4%: whole runs would be off by more than that.
constexpr double short_run_extra = 0.12;
/// No noise changes a program's CPU time by this factor twice. Working to a wall clock does.
constexpr double gross_change = 1.6;

/// The baseline, the fastest, the slowest and a middling one, as far as there are so many.
std::vector<plain_sample> spanning(std::vector<plain_sample> all, std::size_t most) {
  std::sort(all.begin() + 1, all.end(),
            [](const plain_sample& a, const plain_sample& b) { return a.item_ns < b.item_ns; });
  if (all.size() > 4) all = {all[0], all[1], all.back(), all[all.size() / 2]};
  all.resize(std::min(all.size(), most));
  return all;
}

/// What the short turns cost each sample more than the long ones. Throws variant_fault with the
/// obstacle as its reason.
std::vector<double> extra_costs(const std::vector<plain_sample>& samples, double turn_seconds,
                                const runner_options& options) {
  std::vector<turn_taker> takers;
  for (const plain_sample& each : samples) {
    takers.push_back({each.what, turn_seconds, each.expected});
    takers.push_back({each.what, turn_seconds / shortening, each.expected});
  }
  take_turns(takers, options);
  for (const turn_taker& each : takers) {
    if (const auto& fault = each.fault) {
      throw variant_fault(fmt::format("it fails when it takes turns ({})", fault->what()));
    }
  }
  std::vector<double> extras;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double in_long_turns = cpu_ns_per_item(takers[2 * i].taken);
    const auto differs_from = [&](double alone) {
      return std::max(in_long_turns / alone, alone / in_long_turns) > gross_change;
    };
    if (differs_from(samples[i].item_ns) &&
        differs_from(cpu_ns_per_item(run_alone(samples[i].what, options)))) {
      throw variant_fault(
          fmt::format("in turns it uses {:.2f} times the CPU time that it does alone",
                      in_long_turns / samples[i].item_ns));
    }
    extras.push_back(cpu_ns_per_item(takers[2 * i + 1].taken) / in_long_turns - 1);
  }
  return extras;
}

/// The largest over the samples. Emptied caches show in every try, and noise does not.
double extra_cost(const std::vector<plain_sample>& samples, double turn_seconds, int tries,
                  const runner_options& options) {
  std::vector<double> least = extra_costs(samples, turn_seconds, options);
  while (--tries > 0 && std::ranges::max(least) > tolerated_extra) {
    std::ranges::transform(least, extra_costs(samples, turn_seconds, options), least.begin(),
                           std::ranges::min);
  }
  return std::ranges::max(least);
}

}  // namespace

double cpu_ns_per_item(const readings& taken) { return results::timing_of(taken.at(0)).cpu_ns; }

rehearsal rehearse_turns(std::vector<plain_sample> samples, double turn_seconds,
                         std::size_t most_alive, const runner_options& options) {
  double longest = 0;
  for (const plain_sample& each : samples) longest = std::max(longest, each.expected.timed_seconds);
  if (samples.size() < 2)
    return {.obstacle = "it had no rival to take turns with when the race began"};
  samples = spanning(std::move(samples), most_alive / 2);
  const auto tries = static_cast<int>(std::clamp(least_seconds / longest, 1.0, most_rehearsals));
  std::string obstacle = "a run is too short to gain from turns";
  try {
    // The last cache can take many passes to win back, so the right length cannot be extrapolated.
    while (fewest_turns * turn_seconds <= longest) {
      const double extra = extra_cost(samples, turn_seconds, tries, options);
      if (extra <= tolerated_extra) return {turn_seconds};
      obstacle = fmt::format(
          "rivals empty its caches: turns of {:.0f} ms cost {:.0f}% more than turns of {:.0f} ms",
          1e3 * turn_seconds / shortening, 100 * extra, 1e3 * turn_seconds);
      const double longer = turn_seconds * (extra <= moderate_extra ? 2 : shortening);
      const double longest_turn = longest / fewest_turns;
      if (tries > 1 && longer > longest_turn &&
          extra * turn_seconds / longest_turn <= short_run_extra)
        return {longest_turn};
      turn_seconds = longer;
    }
  } catch (const variant_fault& fault) {
    obstacle = fault.what();
  }
  return {.obstacle = obstacle};
}

}  // namespace flagrace::matrix
