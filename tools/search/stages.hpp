#pragma once

// The races of a search. Each is an ordinary run in `stages/<number>`, so that a resumed search
// takes the same decisions from the same stored samples, and goes on where they end.

#include <set>

#include "matrix/race/run.hpp"
#include "results/summary/summary.hpp"

namespace flagrace::tools {

/// What a stage says of one candidate, against the stage's first.
struct candidate_result {
  /// The geometric mean over the workloads; empty unless it is `ok` on all that the first is.
  std::optional<results::ratio> gain;
  /// Why there is no gain.
  std::string reason;
  bool is_same_code = false;
};

/// A variant's gain over the baseline of `tables`.
candidate_result overall_result(const results::summary& tables, const std::string& variant_name);

struct stage_plan {
  /// The first is the baseline. The others are in the order in which to try them.
  std::vector<matrix::variant> candidates;
  /// Building stops when this much of the search's time has been spent.
  double build_until_seconds = 0;
  double race_seconds = 0;
  int layouts = 1;
  /// Leave out code that an earlier stage has timed.
  bool skips_known_code = false;
  /// Build and time every candidate, however late it is and whatever its code.
  bool keeps_all = false;
};

class search_stages {
 public:
  /// Reads the inputs, so that a bad one is refused at once.
  search_stages(const matrix::matrix_spec& spec, const matrix::run_options& options,
                progress& report);

  /// `folder` is the search's own.
  void open(const fs::path& folder);

  /// Builds and races the next stage, or reads it if it is stored. Returns a result for each
  /// candidate that it came to, by name. Of candidates with identical code only the first is timed.
  std::map<std::string, candidate_result> next(const stage_plan& plan);

  /// The time that the search has taken, building included, over all sittings.
  double spent_seconds() const;
  /// Whether it is too late for another stage. The answer is stored, as a stage would be.
  bool is_out_of_time(double limit_seconds);
  /// Whether the last stage had candidates that there was no time to build.
  bool was_cut_short() const { return was_cut_short_; }
  /// The folder of the stage that ran last.
  fs::path last_folder() const { return folder_of(count_); }
  /// Equal in two sittings only if the sources, the input and the compiler are.
  std::string fingerprint(const matrix::variant& which);
  const matrix::compiler_probe& probe(const matrix::variant& which) const {
    return context_.probe(which);
  }

 private:
  fs::path folder_of(int number) const;
  /// Builds what there is time for. Returns each one's code hash, or its name if it has none.
  std::vector<std::string> build(const stage_plan& plan);
  results::summary race(const std::vector<matrix::variant>& variants, const stage_plan& plan);
  void save_time() const;

  const matrix::matrix_spec& spec_;
  matrix::run_options options_;
  progress& report_;
  progress silent_;
  matrix::build_cache cache_;
  matrix::build_context context_;
  std::unique_ptr<matrix::subject> subject_;
  fs::path folder_;
  int count_ = 0;
  bool was_cut_short_ = false;
  double earlier_seconds_ = 0;
  double began_;
  std::set<std::string> timed_code_;
};

}  // namespace flagrace::tools
