#pragma once

// A trial builds a variant that the matrix does not have, and checks it on one workload as a run
// would.

#include <memory>
#include <set>

#include "matrix/race/run.hpp"
#include "tools/explain/inquiry.hpp"
#include "tools/explain/object_store.hpp"

namespace flagrace::tools {

struct trial_result {
  /// `skipped` if it could not be built.
  results::status outcome = results::status::ok;
  std::string reason;
  std::string log;
  /// A hash of the raced program's code, or empty.
  std::string code;
  /// Where its objects are.
  fs::path store;

  bool is_faulty() const {
    return outcome == results::status::wrong || outcome == results::status::failed;
  }
};

/// For the list of trials: a build that is wrong in all but these files or functions, or only in
/// them.
std::string describe_mixture(strings names, bool is_all_but);

class trials {
 public:
  /// A program's output is judged against that of `reference`. Throws input_error.
  trials(matrix::matrix_spec spec, const matrix::run_options& options, matrix::variant reference,
         progress& report);
  trials(const trials&) = delete;
  trials& operator=(const trials&) = delete;
  /// Removes the trials' builds from the cache.
  ~trials();

  /// Comes first. Checks the variant until a workload shows a fault, and keeps to that workload.
  trial_result find_fault(const matrix::variant& which);
  const std::string& workload_name() const { return work_.info.name; }

  /// A program that was checked before is not run again.
  trial_result check(const matrix::variant& which);
  /// The same for a build that links these objects. `description` is for the list of trials.
  trial_result check(matrix::variant which, const std::map<std::string, fs::path>& objects,
                     const std::string& description);
  /// Whether a trial shows the fault that `find_fault` found.
  effect effect_of(const trial_result& result) const;

  const matrix::build_context& context() const { return context_; }
  progress& report() const { return report_; }
  /// A new folder, which lasts as long as this does.
  fs::path new_folder();
  /// The programs that were run.
  const std::vector<results::trial_note>& notes() const { return notes_; }

 private:
  void build(const matrix::variant& which, trial_result& result);
  /// For the next build with the same code, if that settles its check.
  void remember(const trial_result& result);
  void run_check(const matrix::variant& which, const std::string& description,
                 trial_result& result);
  trial_result build_and_check(matrix::variant which, const std::string& description);

  matrix::matrix_spec spec_;
  matrix::variant reference_;
  progress& report_;
  progress silent_;
  matrix::build_cache cache_;
  matrix::build_context context_;
  scratch_folder scratch_;
  std::unique_ptr<matrix::subject> subject_;
  matrix::workload work_;
  results::status fault_ = results::status::ok;
  double timeout_seconds_;
  strings varying_;
  std::string reference_code_;
  int folders_ = 0;
  std::map<std::string, trial_result> by_name_;
  std::map<std::string, trial_result> by_code_;
  std::set<fs::path> entries_;
  std::vector<results::trial_note> notes_;
};

}  // namespace flagrace::tools
