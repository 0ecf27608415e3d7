#pragma once

// The rounds and the last race of a search, and its clock. Each is an ordinary run in
// `stages/<number>`.

#include "tools/search/screen_round.hpp"

namespace flagrace::tools {

class search_stages {
 public:
  /// Every variant's output is judged against that of `baseline`. `began` is a `now_seconds`.
  search_stages(const matrix::matrix_spec& spec, const matrix::run_options& options,
                matrix::variant baseline, const results::limits& allowed, double began,
                progress& report);

  /// `folder` is the search's own.
  void open(const fs::path& folder, double budget_seconds);

  /// Carries out the next round, or reads it if it is stored.
  round_result round(const std::vector<matrix::variant>& variants, round_purpose purpose);
  /// Profiles a variant of the last round, if there is perf and time for it.
  profile_signs look_at(const matrix::variant& which);
  /// Races the finalists afresh, the baseline first, in the time that is left. Returns the folder.
  fs::path last_race(const std::vector<matrix::variant>& finalists);

  /// Over all sittings, building included.
  double spent_seconds() const;
  /// As of the last round.
  double left_seconds() const { return left_seconds_; }
  /// Says once that the search will take this long, if that is well over its budget.
  void announce(double least_seconds, const std::string& cause);
  /// Shown beside the time.
  void set_status(std::string status) { status_ = std::move(status); }
  /// Its counts, rejected variants and notes.
  results::search_info info() const;

 private:
  fs::path folder_of(int number) const;
  stored_round carry_out(const std::vector<matrix::variant>& variants, round_purpose purpose);
  void remember(const stored_round& round);
  /// What the last race takes at the least, with so many blocks.
  double least_race_seconds(int blocks) const;
  int affordable_layouts(const std::vector<matrix::variant>& finalists) const;

  const matrix::matrix_spec& spec_;
  matrix::run_options options_;
  matrix::variant baseline_;
  progress& report_;
  progress silent_;
  fs::path folder_;
  double budget_seconds_ = 0;
  double began_;
  double earlier_seconds_ = 0;
  double left_seconds_ = 0;
  int count_ = 0;
  /// Whether every round so far was read, and not carried out.
  bool is_replaying_ = true;
  bool has_announced_ = false;
  std::string status_;
  /// The last round that was carried out.
  std::unique_ptr<matrix::run> stage_;
  round_setting setting_;
  double block_seconds_ = 0;
  double trial_seconds_ = 0;
  double check_seconds_ = 0;
  std::map<std::string, double> build_seconds_;
  results::search_info info_;
};

}  // namespace flagrace::tools
