#pragma once

#include <memory>
#include <vector>

#include "matrix/race/race_context.hpp"
#include "matrix/race/slice_plan.hpp"
#include "matrix/race/turns.hpp"
#include "results/stats/stopping_rule.hpp"

namespace flagrace::matrix {

/// The race of every `ok` variant on one workload, taken a block at a time.
class workload_race {
 public:
  /// Carries on from the blocks that the run already holds.
  workload_race(race_context& context, workload work);

  const workload& work() const { return work_; }
  const results::stopping_rule& rule() const { return rule_; }
  const results::method_record& method() const { return method_; }
  /// The time that its blocks have taken in this process.
  double seconds() const { return seconds_; }
  /// The share of their real time that went to other programs.
  double preempted_share() const { return real_ns_ > 0 ? preempted_ns_ / real_ns_ : 0; }
  /// A GPU worker's blocks share one layout, so the rule's count of blocks is not enough.
  bool has_minimum() const {
    return rule_.has_minimum_blocks() && std::ssize(layouts_) >= context_.rules.layouts;
  }
  bool is_over() const { return rule_.baseline().empty() || (rule_.is_decided() && has_minimum()); }

  /// About how long it takes until `has_minimum`, and then to confirm a gain with the fewest runs.
  double seconds_to_minimum() const;
  double seconds_to_confirm() const { return is_confirmable() ? 2 * alone_seconds_ : 0; }
  /// What a variant is likely to take in one block, until blocks have shown it.
  void expect(double entry_seconds) { expected_entry_seconds_ = entry_seconds; }

  /// Chooses the method, unless the run has one, and sizes the slices. Returns the timers that the
  /// variants reported. A program has no trial if its method is `given`, as by its suite.
  strings prepare(const std::optional<results::method_record>& given = {});
  /// Samples the phases, layers and frames that the workload has and the run lacks.
  void measure_apart();
  /// Runs one block on fresh workers; or a few, if there are GPU workers to make the most of.
  void advance();
  void go_on() { rule_.go_on(); }
  void keep_only(const strings& variants) { rule_.keep_only(variants); }

  /// For a workload whose blocks its suite runs: who is in the next and in which layout, and then
  /// what each of those did.
  strings draw_entrants();
  runner_options next_options() const { return options_for(next_layout_); }
  void add_block(std::map<std::string, run_result> by_variant, int layout, double seconds);

  /// A race of whole runs is its own confirmation.
  bool is_confirmable() const {
    return context_.confirms && method_.method != results::race_method::whole_runs;
  }
  bool needs_confirmation() const {
    return is_confirmable() && !context_.store.is_confirmed(work_) && !rule_.winner().empty();
  }
  /// Runs the winner and the baseline undisturbed, for about that long. If they contradict the
  /// race, it starts again in whole runs. Returns whether the race stands as it was.
  bool confirm(double seconds);

 private:
  struct entrant {
    const variant* which;
    std::unique_ptr<runner> started;
  };

  /// Runs `action`. If it throws variant_fault, records that, withdraws the variant, returns false.
  template <class Action>
  bool attempt(const variant& which, Action action);
  strings size_slices();
  void fit_to_gpu(double worker_bytes);
  /// Starts the race afresh.
  void fall_back(const std::string& reason);
  runner_options options_for(int layout) const;
  void run_block(std::vector<entrant>& entrants, int layout,
                 std::optional<std::int64_t>& gpu_worker);
  /// Each takes one round of a block, in a new order, and drops the entrants that fail.
  void take_slices(std::vector<entrant>& entrants, const results::sample_record& label,
                   readings& block);
  void take_whole_runs(std::vector<entrant>& entrants, const results::sample_record& label,
                       readings& block);
  void take_paused_runs(std::vector<entrant>& entrants, const results::sample_record& label,
                        readings& block);
  /// One plain run of a program, or one long slice of a kernel in a fresh worker.
  readings time_alone(const variant& which, const runner_options& options,
                      std::uint64_t first_item);
  void run_apart_block(results::pass purpose);
  /// Throws variant_fault unless the readings hold what the race is decided on.
  readings require_timers(readings taken) const;
  /// Labels and stores readings, and adds them to `block`.
  void store(readings taken, const variant& which, const results::sample_record& label,
             readings& block);
  void count_block(const readings& block);

  race_context& context_;
  workload work_;
  results::stopping_rule rule_;
  results::method_record method_;
  slice_plan plan_;
  /// By variant, for turns.
  std::map<std::string, pace> paces_;
  std::string deciding_timer_;
  /// Those of the blocks that the run already holds.
  strings earlier_timers_;
  std::map<results::pass, int> blocks_apart_;
  std::uint64_t next_item_ = 0;
  std::set<int> layouts_;
  int next_layout_ = 0;
  double seconds_ = 0;
  /// Since the method was chosen: what its blocks took, and how often a variant entered one.
  double block_seconds_ = 0;
  double entries_ = 0;
  double expected_entry_seconds_ = 0;
  /// What `time_alone` is likely to take.
  double alone_seconds_ = 0;
  double real_ns_ = 0;
  double preempted_ns_ = 0;
};

template <class Action>
bool workload_race::attempt(const variant& which, Action action) {
  try {
    action();
    return true;
  } catch (const variant_fault& fault) {
    context_.store.add_fault(work_, which, fault);
    rule_.withdraw(which.name);
    return false;
  }
}

}  // namespace flagrace::matrix
