#pragma once

#include <regex.h>

#include <set>

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// Which of the user's benchmarks or kernels to race: those that pass `--filter` and `--workload`.
class name_selection {
 public:
  /// `filter` is as Google Benchmark's: a POSIX extended regular expression that may match any
  /// part of a name, and excludes if it starts with `-`. Throws input_error for a bad one.
  name_selection(std::string filter, strings globs);
  name_selection(const name_selection&) = delete;
  name_selection& operator=(const name_selection&) = delete;
  ~name_selection() { ::regfree(&pattern_); }

  bool has(const std::string& name) const;
  /// Throws input_error if it has none of them, or too many.
  void require_some(const std::vector<workload>& workloads) const;
  /// Equal for two selections that were asked for in the same words.
  std::string identity() const;

 private:
  std::string filter_;
  strings globs_;
  regex_t pattern_{};
};

/// `name`, or `name #2` and so on if `taken` has it already. Adds the result to `taken`.
std::string distinct_name(const std::string& name, std::set<std::string>& taken);

}  // namespace flagrace::matrix
