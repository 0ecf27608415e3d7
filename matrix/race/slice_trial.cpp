#include "matrix/race/slice_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "matrix/race/slice_plan.hpp"
#include "results/print/document/numbers.hpp"
#include "results/stats/deciding.hpp"

namespace flagrace::matrix {
namespace {

/// How far the two costs may differ: by the first on a quiet machine, and up to the second as the
/// slices scatter more. Up to the third it may be chance, and is averaged with further tries.
constexpr double least_tolerance = 0.03;
constexpr double most_tolerance = 0.08;
constexpr double doubtful_difference = 0.2;
constexpr int most_tries = 3;
/// A longer slice meets less of its rivals' machine than a turn does.
constexpr double longest_useful_seconds = 50e-3;

/// Slices of one variant, from a fresh process for every few, as in the blocks of a race.
class slice_series {
 public:
  slice_series(const slice_trial& trial, const variant& which, results::metric clock)
      : trial_(trial), which_(which), clock_(clock) {}

  /// `position` is how far the plain run has got, in seconds.
  void take(std::optional<int> cpu, double position) {
    if (!started_ || blocks_.back().size() >= static_cast<std::size_t>(rounds_for(slice_seconds))) {
      const double start = now_seconds();
      started_.reset();
      runner_options options = trial_.options;
      options.cpu = cpu;
      started_ = trial_.raced.start(trial_.work, which_, options);
      start_seconds = now_seconds() - start;
      starting_seconds_ += start_seconds;
      blocks_.emplace_back();
    }
    if (cpu) started_->move_to(*cpu);
    const double start = now_seconds();
    const results::sample_record sample = started_->time({}).at(0);
    slice_seconds = std::min(slice_seconds, now_seconds() - start);
    slicing_seconds_ += now_seconds() - start;
    ++slices_;
    blocks_.back().emplace_back(position, results::ranked_time(results::timing_of(sample), clock_));
  }

  void take_block(std::optional<int> cpu) {
    started_.reset();
    do take(cpu, INFINITY);
    while (blocks_.back().size() < static_cast<std::size_t>(rounds_for(slice_seconds)));
  }

  /// The cost that a race would find, from those taken at that position or later if there are any.
  double item_ns(double from_position) const {
    double sum = 0;
    double count = 0;
    for (const auto& block : blocks_) {
      std::vector<double> times;
      for (const auto& [position, ns] : block) {
        if (position >= from_position) times.push_back(ns);
      }
      if (times.empty()) continue;
      sum += results::median_of(times) * static_cast<double>(times.size());
      count += static_cast<double>(times.size());
    }
    return count > 0 || from_position < 0 ? sum / count : item_ns(-1);
  }

  /// The typical change from one slice to the next, as a logarithm.
  double scatter() const {
    std::vector<double> steps;
    for (const auto& block : blocks_) {
      for (std::size_t i = 1; i < block.size(); ++i) {
        steps.push_back(std::abs(std::log(block[i].second / block[i - 1].second)));
      }
    }
    std::erase_if(steps, [](double step) { return !std::isfinite(step); });
    return steps.empty() ? 0 : results::median_of(steps);
  }

  double block_seconds() const {
    return starting_seconds_ / static_cast<double>(blocks_.size()) +
           rounds_for(slice_seconds) * slicing_seconds_ / slices_;
  }

  double slice_seconds = INFINITY;
  double start_seconds = 0;

 private:
  const slice_trial& trial_;
  const variant& which_;
  results::metric clock_;
  std::unique_ptr<runner> started_;
  std::vector<std::vector<std::pair<double, double>>> blocks_;
  double starting_seconds_ = 0;
  double slicing_seconds_ = 0;
  double slices_ = 0;
};

struct costs {
  double short_ns = 0;
  double plain_ns = 0;
  double scatter = 0;
};

/// Gives nothing if slices are too slow.
std::optional<costs> compare_once(const slice_trial& trial, const variant& which,
                                  slice_finding& found) {
  const results::metric clock = trial.turn_seconds ? results::metric::cpu : results::metric::real;
  slice_series slices(trial, which, clock);
  slices.take(trial.options.cpu, 0);
  // One slice may have been interrupted.
  if (slices.slice_seconds > longest_useful_seconds) slices.take(trial.options.cpu, 0);
  found.slice_seconds = slices.slice_seconds;
  if (slices.slice_seconds > longest_useful_seconds) return std::nullopt;
  if (!trial.turn_seconds) slices.take_block(trial.options.cpu);

  const plain_run what = trial.raced.plain_run_of(trial.work, which, 0, std::nullopt);
  trial.watch.begin();
  timed_program running(what, trial.options);
  // A slow start or a slow slice is paid for less often.
  const double turn_seconds =
      std::max({trial.turn_seconds.value_or(INFINITY), std::min(slices.start_seconds / 2, 0.1),
                2 * slices.slice_seconds});
  while (trial.watch.follow(running, turn_seconds)) {
    running.pause();
    // It is not pinned, or it could hide its threads. So the slices follow it from CPU to CPU.
    const auto& tasks = running.tasks();
    if (!tasks.empty()) slices.take(tasks[0].cpu, running.given_seconds());
  }
  const finished_run run = running.finish();
  found.seen = trial.watch.end(run);
  const readings taken = what.read(run);
  found.plain = {what, pace_of(run, taken), cpu_ns_per_item(taken)};
  if (!trial.turn_seconds) slices.take_block(trial.options.cpu);
  found.slice_seconds = slices.slice_seconds;
  found.block_seconds = slices.block_seconds();
  return costs{slices.item_ns(found.plain.expected.lead_seconds),
               results::ranked_time(results::timing_of(taken.at(0)), clock), slices.scatter()};
}

}  // namespace

slice_finding try_slices(const slice_trial& trial, const variant& which) {
  slice_finding found;
  try {
    double short_ns = 0;
    double plain_ns = 0;
    for (int tries = 1;; ++tries) {
      const auto latest = compare_once(trial, which, found);
      if (!latest) {
        found.objection =
            "even a short call takes " + results::time_text(1e9 * found.slice_seconds);
        break;
      }
      short_ns += (latest->short_ns - short_ns) / tries;
      plain_ns += (latest->plain_ns - plain_ns) / tries;
      const double difference = std::abs(std::log(short_ns / plain_ns));
      const double tolerance = std::min(least_tolerance + latest->scatter / 2, most_tolerance);
      if (difference <= tolerance || short_ns == plain_ns) break;
      if (difference <= doubtful_difference && tries < most_tries) continue;
      found.objection = fmt::format("an iteration costs {} in short calls and {} in a plain one",
                                    results::time_text(short_ns), results::time_text(plain_ns));
      break;
    }
  } catch (const variant_fault& fault) {
    found.objection =
        fmt::format("beside short calls, \"{}\" failed ({})", which.name, fault.what());
    found.seen.reset();
  }
  return found;
}

}  // namespace flagrace::matrix
