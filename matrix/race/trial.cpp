#include "matrix/race/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "matrix/race/slice_plan.hpp"
#include "matrix/race/slice_trial.hpp"
#include "results/stats/statistics.hpp"
#include "support/system/machine.hpp"

namespace flagrace::matrix {
namespace {

using results::race_method;

/// How long a benchmark is called for a first sight of what it does.
constexpr double glance_seconds = 0.02;

/// The data that a program may have to fetch again after a rival has run. The rest is libraries.
double own_mebibytes(const behaviour& seen) {
  return std::max(seen.peak_bytes / (1 << 20) - 5, 0.0);
}

/// Long enough to read all its data, even by chasing pointers, so that a rehearsal can see what
/// refilling the caches costs. No cache holds much more than 25 MiB for one core.
double turn_seconds_for(const behaviour& seen) {
  return std::clamp(4e-3 * own_mebibytes(seen), 8e-3, 100e-3);
}

class trial {
 public:
  trial(race_context& context, const workload& work)
      : context_(context),
        work_(work),
        traits_(work.program.value()),
        tried_(context.trial_variants(work)),
        watch_(shared_folders(context, work)) {
    if (!traits_.pin.value_or(false)) alone_.cpu.reset();
  }

  trial_result run() {
    for (const variant* which : still_ok()) watch_alone(*which, glance_seconds);
    if (traits_.can_shorten && !seen_.is_parallel) {
      const std::string objection = obstacle_to_company().empty() ? objection_to_slices() : "";
      if (obstacle_to_company().empty() && objection.empty()) {
        return result(race_method::slices, "short calls cost what a plain one does");
      }
      if (!objection.empty()) reasons_.push_back(objection);
      for (const variant* which : still_ok()) {
        if (!plain_.contains(which->name)) watch_alone(*which, std::nullopt);
      }
    }
    std::string obstacle = obstacle_to_company();
    if (obstacle.empty()) obstacle = obstacle_to_pausing();
    if (obstacle.empty()) obstacle = rehearse();
    if (!obstacle.empty()) return result(race_method::whole_runs, obstacle);
    return result(race_method::turns, "each run is whole, and is paused while its rivals run");
  }

 private:
  std::vector<const variant*> still_ok() const {
    std::vector<const variant*> all = tried_;
    std::erase_if(all, [&](const variant* each) { return !context_.store.is_ok(work_, *each); });
    return all;
  }

  void watch_alone(const variant& which, std::optional<double> seconds) {
    try {
      const plain_run what = context_.raced.plain_run_of(work_, which, 0, seconds);
      watch_.begin();
      timed_program running(what, alone_);
      watch_.follow(running, INFINITY);
      const finished_run run = running.finish();
      const readings taken = what.read(run);
      seen_.add(watch_.end(run));
      for (const results::sample_record& each : taken) note_timer(each, run);
      if (seconds && traits_.can_shorten) return;
      plain_[which.name] = {what, pace_of(run, taken), cpu_ns_per_item(taken)};
    } catch (const variant_fault& fault) {
      context_.store.add_fault(work_, which, fault);
    }
  }

  void note_timer(const results::sample_record& printed, const finished_run& run) {
    if (printed.timer.empty()) return;
    if (!contains(result_.timers, printed.timer)) result_.timers.push_back(printed.timer);
    if (work_.info.rate_units.contains(printed.timer)) return;
    if (printed.real_ns.value_or(0) <= std::max(run.lived_ns, run.cpu_ns) + 1e6) return;
    context_.store.add_note(
        work_.info.name,
        fmt::format("the timer {} is longer than the run that prints it, so it is no time that was "
                    "measured there: is its unit right?",
                    printed.timer));
  }

  /// Why two variants must not be alive at once; empty if they may.
  std::string obstacle_to_company() const {
    if (std::string obstacle = seen_.obstacle_to_company(); !obstacle.empty()) return obstacle;
    if (traits_.is_benchmark && (seen_.is_parallel || seen_.has_helpers)) {
      return "it has threads or child processes, and only its own clock times them";
    }
    return {};
  }

  std::string obstacle_to_pausing() const {
    if (traits_.has_own_clock) return "its own clock decides, and would run on in a pause";
    if (!result_.timers.empty()) return "it prints its own times, which would include the pauses";
    if (seen_.waits) return "it sleeps or waits for input or output, which would go on in a pause";
    return {};
  }

  std::string objection_to_slices() {
    slice_trial how{context_.raced, work_, watch_, alone_};
    const bool waited = seen_.waits;
    if (obstacle_to_pausing().empty()) how.turn_seconds = std::max(turn_seconds_for(seen_), 10e-3);
    std::set<std::string> tried_code;
    for (const variant* which : still_ok()) {
      const results::build_record* built = context_.store.build_of(work_.info.kernel, which->name);
      const bool has_hash = built != nullptr && !built->code_hash.empty();
      if (has_hash && !tried_code.insert(built->code_hash).second) continue;
      const slice_finding found = try_slices(how, *which);
      slice_seconds_ = std::max(slice_seconds_, found.slice_seconds);
      block_seconds_.push_back(found.block_seconds);
      if (found.seen) {
        seen_.add(*found.seen);
        plain_[which->name] = found.plain;
      }
      if (!found.objection.empty()) return found.objection;
      if (!obstacle_to_company().empty()) break;
      if (seen_.waits != waited) return "a plain call waits, and short ones do not";
    }
    return {};
  }

  /// Sets the length of a turn. Returns why there can be none, or nothing.
  std::string rehearse() {
    std::vector<plain_sample> samples;
    for (const variant* which : still_ok()) {
      const bool is_baseline = which->name == context_.rules.baseline;
      samples.insert(is_baseline ? samples.begin() : samples.end(), plain_.at(which->name));
    }
    const rehearsal found = rehearse_turns(samples, turn_seconds_for(seen_), most_alive(),
                                           is_pinned() ? context_.workers : alone_);
    turn_seconds_ = found.turn_seconds;
    return found.obstacle;
  }

  bool is_pinned() const { return traits_.pin.value_or(!seen_.is_parallel); }

  std::size_t most_alive() const {
    // A program in turns holds three pipes and its report.
    return most_live_workers(static_cast<std::uint64_t>(seen_.peak_bytes), available_bytes(),
                             raise_open_file_limit() / 2);
  }

  /// So few that each has had a turn within a tenth of a second.
  std::size_t most_in_turns() const {
    return std::min(most_alive(),
                    static_cast<std::size_t>(std::clamp(0.1 / turn_seconds_, 4.0, 12.0)));
  }

  trial_result result(race_method method, const std::string& reason) {
    if (method == race_method::whole_runs || reasons_.empty()) reasons_.push_back(reason);
    for (const auto& [name, each] : plain_) result_.paces[name] = each.expected;
    results::method_record& it = result_.method;
    it = {.method = method,
          .reason = join(reasons_, "; "),
          .is_serial = !seen_.is_parallel,
          .is_pinned = is_pinned(),
          .most_entrants = most_in_a_block};
    if (method == race_method::slices) {
      it.rounds = rounds_for(slice_seconds_);
      // Together they stay in the last cache, or else are hardly more than in the trial.
      const double fitting = std::clamp<double>(16 / own_mebibytes(seen_), 3, most_in_a_block);
      it.most_entrants =
          static_cast<int>(std::min(most_alive(), static_cast<std::size_t>(fitting)));
    } else if (method == race_method::turns) {
      it.turn_seconds = turn_seconds_;
      it.most_entrants = static_cast<int>(most_in_turns());
    } else if (!result_.paces.empty()) {
      const pace& any = result_.paces.begin()->second;
      it.rounds = rounds_for(any.lead_seconds + any.timed_seconds);
    }
    for (const auto& [name, each] : result_.paces)
      result_.run_seconds +=
          (each.lead_seconds + each.timed_seconds) / static_cast<double>(result_.paces.size());
    result_.entry_seconds = method == race_method::slices && !block_seconds_.empty()
                                ? results::moments_of(block_seconds_).mean
                                : it.rounds * result_.run_seconds;
    return result_;
  }

  race_context& context_;
  const workload& work_;
  const program_traits& traits_;
  std::vector<const variant*> tried_;
  behaviour_watch watch_;
  /// On every CPU, as a plain run is, unless the matrix says otherwise.
  runner_options alone_ = context_.workers;
  behaviour seen_;
  trial_result result_;
  strings reasons_;
  /// By variant.
  std::map<std::string, plain_sample> plain_;
  double slice_seconds_ = 0;
  std::vector<double> block_seconds_;
  double turn_seconds_ = 0;
};

}  // namespace

std::vector<fs::path> shared_folders(const race_context& context, const workload& work) {
  std::vector<fs::path> all = {context.folder};
  for (const variant* which : context.ok_variants(work)) {
    all.push_back(context.raced.plain_run_of(work, *which, 0, {}).call.directory);
  }
  // A folder that a variant has to itself is of no interest.
  if (all.size() > 2 && all[1] != all[2]) all.resize(1);
  return all;
}

trial_result try_out(race_context& context, const workload& work) {
  return trial(context, work).run();
}

}  // namespace flagrace::matrix
