#pragma once

// The times that a command prints, and the rest of its output.

#include <memory>

#include "matrix/subjects/common/subject.hpp"

namespace flagrace::matrix {

class printed_timers {
 public:
  /// Reads the table's `timer` entries and `ignore_lines`. Throws input_error.
  explicit printed_timers(const node& table);
  ~printed_timers();

  /// Those of the user's timers.
  strings names() const;
  /// Empty unless that timer is a rate. Its reading is then the time for one unit, such as one MB.
  std::string rate_unit_of(const std::string& name) const;

  /// A quick test, which text without a timer may pass too.
  bool may_be_in(std::string_view output) const;
  /// A reading of one item for each timer in `output`: the mean, if it is printed several times.
  /// Throws variant_fault if a timer is no time, or one that is `required` is missing.
  readings read(std::string_view output, const strings& required) const;

  /// The output less timers' lines, ignored lines and empty lines.
  std::string without_timers(std::string_view output) const;

 private:
  struct patterns;
  std::unique_ptr<patterns> patterns_;
};

}  // namespace flagrace::matrix
