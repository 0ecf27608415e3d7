#pragma once

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

/// One variant's build of a program of the user's, as its harness lets it be raced. `file` is
/// another link of the same objects, or empty. Each call throws variant_fault.
class raced_program {
 public:
  virtual ~raced_program() = default;

  /// Comes before the calls below. With `ignores_filter`, one in its arguments selects nothing.
  virtual std::vector<workload> list(bool ignores_filter) = 0;
  /// Sees that the workload gives a result. Returns whether assertions of the program's own passed.
  virtual bool check(const workload& work, const runner_options& options) const = 0;
  /// What a reader must know about it, or nothing.
  virtual std::string note() const { return {}; }

  /// As `subject::plain_run_of`, `subject::start` and `subject::suite_run_of`.
  virtual plain_run run_of(const workload& work, std::optional<double> seconds,
                           const fs::path& file) const = 0;
  virtual std::unique_ptr<runner> start(const workload& work, const runner_options& /*options*/,
                                        const fs::path& /*file*/) const {
    throw std::logic_error(work.info.name + " has no slices");
  }
  virtual suite_run suite_run_of(const std::vector<workload>& some,
                                 const fs::path& /*file*/) const {
    throw std::logic_error(some.at(0).info.name + " is in no suite");
  }
};

}  // namespace flagrace::matrix
