#pragma once

#include <span>

#include "matrix/race/workload_race.hpp"

namespace flagrace::matrix {

inline std::optional<std::size_t> suite_of(const workload& work) {
  return work.program ? work.program->suite : std::nullopt;
}

/// Runs the blocks of all the workloads of one suite. In a block each variant runs the suite once.
/// It is paused after each benchmark, never within one, while its rivals run the same benchmark.
class suite_race {
 public:
  explicit suite_race(race_context& context) : context_(context) {}

  void add(workload_race& member) { members_.push_back(&member); }
  /// Comes after the last `add`. Watches a run of each variant, and prepares the members' races.
  /// Returns the timers that they have.
  strings prepare();
  /// Runs one block for each member that is not over.
  void advance();

 private:
  /// One variant's part in a block.
  struct part {
    std::string variant;
    std::vector<workload_race*> races;
    suite_run run;
    std::vector<run_result> results;
  };

  part part_of(const std::string& variant, std::vector<workload_race*> races, int layout) const;
  void run_together(std::span<part> parts, const runner_options& options);

  race_context& context_;
  std::vector<workload_race*> members_;
  /// How many variants may be alive at once.
  std::size_t most_alive_ = 1;
};

}  // namespace flagrace::matrix
