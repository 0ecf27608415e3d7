#pragma once

// Judges a variant by whether it prints what the baseline does.

#include "matrix/subjects/programs/compare_output.hpp"
#include "matrix/subjects/programs/printed_timers.hpp"

namespace flagrace::matrix {

/// What is not compared of a line.
enum class excuse { times, line };

struct expected_output {
  /// The variant that printed it.
  std::string variant;
  std::string text;
  /// By line, from 0. Empty lines are not counted.
  std::map<std::size_t, excuse> excused;
  /// Why agreeing with it shows nothing; empty if it does.
  std::string doubt;
  /// What a reader must know about the comparison, or nothing.
  std::string note;
};

class output_check {
 public:
  /// `is_default` says whether `check_stdout` and `ignore_varying` hold where the table is silent.
  /// Throws input_error.
  output_check(const node& table, const printed_timers& timers, bool is_default);

  bool checks_stdout() const { return checks_stdout_; }
  /// `run` gives a fresh run of the variant, and is called as often as need be.
  expected_output expect(const std::string& variant,
                         const std::function<finished_run()>& run) const;
  /// Fills in `record`. Throws input_error if a variant disagrees with itself.
  void judge(const expected_output& expected, const std::string& variant, const std::string& output,
             results::check_record& record) const;

 private:
  std::string compared_part(const std::string& output) const;
  void excuse_varying(expected_output& expected, const std::string& again) const;

  node table_;
  const printed_timers& timers_;
  bool checks_stdout_;
  bool ignores_varying_;
  output_tolerance tolerance_;
};

}  // namespace flagrace::matrix
