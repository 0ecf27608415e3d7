#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "matrix/subjects/common/subject.hpp"
#include "results/data/run_folder.hpp"

namespace flagrace::matrix {

/// Writes a run's records as they come, and knows what is stored, from before a resume too.
class recorder {
 public:
  /// `file` is relative to the run folder. Whatever it already holds is read. `before_fault` is
  /// called before any fault is stored, and throws if the machine is to blame.
  recorder(fs::path folder, const fs::path& file, std::string machine, progress& report,
           std::function<void()> before_fault);

  /// Each fills in the machine. The first two save `log` in the run folder unless it is empty.
  void add_build(results::build_record record, const std::string& log);
  void add_check(results::check_record record, const std::string& log = {});
  void add_fault(const workload& work, const variant& which, const variant_fault& fault);
  void add_sample(results::sample_record& sample);
  void add_frames(results::frames_record frames);
  void add_method(results::method_record method);
  void add_confirmation(results::confirmation_record confirmation);
  /// Shown now and in the tables, once.
  void add_note(const std::string& workload_name, const std::string& text);
  void end_run();

  /// A number that no block has had, whether it ended or not.
  std::int64_t begin_block() { return next_block_++; }
  std::int64_t next_block() const { return next_block_; }
  void end_block(const workload& work, std::int64_t block, double seconds,
                 std::optional<results::race_method> method = {});

  const results::build_record* build_of(const std::string& module,
                                        const std::string& variant_name) const;
  const results::check_record* check_of(const workload& work, const variant& which) const;
  bool is_ok(const workload& work, const variant& which) const;
  /// Whether the variant has been built again since its check.
  bool is_older_than_build(const workload& work, const variant& which) const;
  const results::method_record* method_of(const workload& work) const;
  /// Whether there is a confirmation of the race as it stands.
  bool is_confirmed(const workload& work) const { return confirmed_.contains(work.info.name); }
  bool has_frames(const workload& work, const variant& which) const;

  /// The blocks of a workload that had ended before this process began, handed over once.
  std::vector<readings> take_earlier_blocks(const workload& work);
  /// The time that they took, and that those of all workloads took.
  double earlier_seconds(const workload& work) { return earlier_seconds_[work.info.name]; }
  double earlier_seconds() const;

 private:
  using key = std::pair<std::string, std::string>;

  void remember(const results::record& entry);
  void add(const results::record& entry);
  std::string save_log(const std::string& name, const std::string& text) const;

  fs::path folder_;
  /// Relative to the folder. Each shard has its own.
  fs::path logs_;
  std::string machine_;
  progress& report_;
  std::function<void()> before_fault_;
  results::sample_log log_;
  std::int64_t next_block_ = 0;
  std::map<key, results::build_record> builds_;
  std::map<key, results::check_record> checks_;
  std::set<key> outdated_checks_;
  std::map<std::string, results::method_record> methods_;
  std::set<std::string> confirmed_;
  std::set<key> frames_;
  std::set<key> notes_;
  std::map<std::string, std::vector<readings>> earlier_blocks_;
  std::map<std::string, double> earlier_seconds_;
};

}  // namespace flagrace::matrix
