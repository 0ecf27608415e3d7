#include "matrix/race/turns.hpp"

#include <algorithm>
#include <list>

#include "matrix/subjects/runner/timed_program.hpp"

namespace flagrace::matrix {
namespace {

struct under_way {
  under_way(turn_taker& taker, const runner_options& options)
      : taker(taker), running(taker.what, options) {}

  turn_taker& taker;
  timed_program running;
  /// The share of its timed part that it has had.
  double progress = 0;
};

void read_result(under_way& ended) {
  turn_taker& taker = ended.taker;
  try {
    const finished_run run = ended.running.finish();
    taker.taken = taker.what.read(run);
    const pace seen = pace_of(run, taker.taken);
    const pace before = taker.expected.timed_seconds > 0 ? taker.expected : seen;
    taker.expected = {(before.lead_seconds + seen.lead_seconds) / 2,
                      (before.timed_seconds + seen.timed_seconds) / 2};
  } catch (const variant_fault& fault) {
    taker.fault = fault;
  }
}

}  // namespace

pace pace_of(const finished_run& run, const readings& taken) {
  const double whole = 1e-9 * run.real_ns;
  const double timed = std::min(whole, 1e-9 * taken.at(0).real_ns.value_or(0));
  // So small a part cannot be aimed at, and may lie anywhere: a timer may be paused for the rest.
  return timed < whole / 20 ? pace{0, whole} : pace{whole - timed, timed};
}

void take_turns(std::vector<turn_taker>& takers, const runner_options& options) {
  std::list<under_way> all;
  const auto give = [&](std::list<under_way>::iterator to, double seconds) {
    if (!to->running.run_for(seconds)) {
      read_result(*to);
      all.erase(to);
      return false;
    }
    const pace& expected = to->taker.expected;
    to->progress = (to->running.given_seconds() - expected.lead_seconds) /
                   (expected.timed_seconds > 0 ? expected.timed_seconds : 1);
    return true;
  };
  for (turn_taker& taker : takers) {
    const auto added = all.emplace(all.end(), taker, options);
    if (give(added, std::max(taker.expected.lead_seconds, taker.turn_seconds)))
      added->running.pause();
  }
  for (under_way* awake = nullptr; !all.empty();) {
    const auto next = std::min_element(all.begin(), all.end(), [](const auto& a, const auto& b) {
      return a.progress < b.progress;
    });
    if (awake != nullptr && awake != &*next) awake->running.pause();
    awake = &*next;
    if (!give(next, next->taker.turn_seconds)) awake = nullptr;
  }
}

}  // namespace flagrace::matrix
