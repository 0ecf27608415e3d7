#pragma once

// What the two kinds of comparison share: from matched rows to changes.

#include <vector>

#include "results/decide/compare.hpp"

namespace flagrace::results {

/// Measurements with their summary, which knows each variant's status.
struct side {
  const measurements& data;
  summary results;
};

class change_list {
 public:
  change_list(const side& before, const side& after, bool is_paired)
      : before_(before), after_(after), is_paired_(is_paired) {}

  /// One variant on one workload: a change for each compared timer, or one for its status.
  /// Each row is of its ranking's deciding timer.
  void add_match(const ranking& was, const row& old_row, const ranking& is, const row& new_row);

  /// A row that only one side has.
  void add_alone(const ranking& where, const row& only, change_kind kind);

  /// Estimates every match, as one of so many comparisons.
  comparison finish(const compare_options& options) &&;

 private:
  struct match {
    std::size_t place = 0;
    const series* old_samples = nullptr;
    const series* new_samples = nullptr;
  };

  const side& before_;
  const side& after_;
  bool is_paired_;
  std::vector<change> changes_;
  std::vector<match> matches_;
};

}  // namespace flagrace::results
