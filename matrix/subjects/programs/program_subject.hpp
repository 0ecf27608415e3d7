#pragma once

// The built programs of all variants: which workloads they have, and whether each variant is right.
// [source], [cmake] and [command] differ only in how the programs are built.

#include "matrix/subjects/common/check_gate.hpp"
#include "matrix/subjects/common/selection.hpp"
#include "matrix/subjects/programs/harnesses.hpp"
#include "matrix/subjects/programs/output_check.hpp"

namespace flagrace::matrix {

/// One way in which the matrix runs a variant's build.
struct launch {
  /// Its workload's name, if it is raced whole.
  std::string name;
  program call;
  /// The first line of its log.
  std::string description;
  /// The executable and its arguments, if it is known and so could be given more of them.
  std::optional<program> direct;
  /// The project's shared libraries, which may hold its benchmarks.
  std::vector<fs::path> libraries;
  /// Whether it is linked with our harness for Google Benchmark.
  bool has_our_harness = false;
  std::string main_timer;
  std::optional<program> check_output;
};

struct variant_launches {
  std::vector<launch> launches;
  std::optional<program> check_command;
  /// Why it counts as unchecked if nothing checks it.
  std::string lack_of_checks;
  /// Its executable in each layout, where flagrace links it.
  std::vector<fs::path> layouts;
};

class program_subject : public subject {
 public:
  std::vector<workload> workloads() const final { return workloads_; }
  strings notes() const override { return {notes_.begin(), notes_.end()}; }
  check_result check(const workload& work, const variant& which, const runner_options& options,
                     const fs::path& dump) final;
  std::unique_ptr<runner> start(const workload& work, const variant& which,
                                const runner_options& options) final;
  plain_run plain_run_of(const workload& work, const variant& which, int layout,
                         std::optional<double> seconds) final;
  suite_run suite_run_of(const std::vector<workload>& some, const variant& which, int layout) final;

 protected:
  /// `module` is that of the build records. `filter` selects benchmarks unless --filter does.
  /// Throws input_error.
  program_subject(const build_context& context, std::string module, const std::string& filter = {});

  /// Opens the programs of the variants that were built, the baseline's first, and finds the
  /// workloads. `names` are those of the launches. Throws input_error.
  void open_programs(const std::vector<std::pair<variant, variant_launches>>& built,
                     const strings& names);
  /// Why none of that variant's programs could be opened, if so.
  std::optional<variant_fault> fault_of(const variant& which) const;
  /// Gives `run` each plain run that the race would time in these programs. Throws variant_fault.
  void exercise(const variant_launches& programs,
                const std::function<void(const plain_run&)>& run) const;
  std::string selection_identity() const { return selection_.identity(); }
  void add_note(const std::string& note);

  const build_context& context_;
  /// The matrix's table, with --set applied.
  node table_;

 private:
  struct opened_launch {
    launch how;
    std::unique_ptr<raced_program> raced;
    std::vector<workload> workloads;
    std::optional<variant_fault> fault;
  };
  struct opened_variant {
    variant which;
    variant_launches given;
    std::vector<opened_launch> launches;

    fs::path file(int layout) const;
  };
  /// Which launch has a workload, and as what.
  struct origin {
    std::size_t launch = 0;
    workload own;
  };

  const harness* harness_of(const launch& how) const;
  opened_launch open(const launch& how, bool is_one_of_several) const;
  const opened_variant& opened(const variant& which) const;
  const opened_launch& launch_of(const workload& work, const variant& which) const;
  results::check_record check_launch(const opened_variant& programs, const origin& from,
                                     const runner_options& options, const fs::path& dump);
  bool passes_check_command(const opened_variant& programs, const runner_options& options);
  finished_run output_of(const opened_variant& programs, const origin& from,
                         const runner_options& options) const;
  const expected_output& expected_of(const origin& from, const runner_options& options);

  std::string module_;
  name_selection selection_;
  printed_timers timers_;
  output_check outputs_;
  check_gate gate_;
  /// The baseline first.
  std::vector<opened_variant> variants_;
  std::vector<workload> workloads_;
  std::map<std::string, origin> origins_;
  /// By launch.
  std::map<std::size_t, expected_output> expected_;
  /// By variant and launch.
  std::map<std::pair<std::string, std::size_t>, results::check_record> checked_;
  std::set<std::string> notes_;
};

}  // namespace flagrace::matrix
