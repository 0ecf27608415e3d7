#pragma once

// All that we ask of Slurm, through sbatch, squeue and scancel. Accounting may be off.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::tools {

/// The last value of an option in any of its spellings; `names` is like `--partition -p`.
std::optional<std::string> sbatch_value(const strings& options, std::string_view names);

/// Throws input_error if Slurm's programs are missing, or an option is one that we must set.
void require_usable_sbatch(const std::string& options);

struct task_state {
  /// As squeue spells them: `PENDING` and `Resources`, or `TIMEOUT` and `TimeLimit`.
  std::string state;
  std::string reason;

  /// Whether the task is running, or may yet run.
  bool is_active() const;
};

/// By array index.
using task_states = std::map<int, task_state>;

/// Reads squeue's lines of `array id|index|state|reason`. Of several tasks with one index, an
/// active one counts, and otherwise the latest.
task_states parse_queue(const std::string& listing);

/// The job arrays of one run. They are found by their name, so no job id has to be kept, and one
/// whose submission was cut short is found too.
class job_arrays {
 public:
  explicit job_arrays(std::string name) : name_(std::move(name)) {}

  /// Runs `script` once for each index, with its output in `<index>.log` beside it. Returns the
  /// array's id. Throws an input_error with Slurm's own message if that is refused.
  std::string submit(const fs::path& script, const std::string& options,
                     const std::vector<int>& indices) const;

  /// Slurm forgets a task some minutes after its end. Throws `error` if it does not answer.
  task_states states() const;

  /// Throws `error` if Slurm does not answer.
  void cancel() const;

 private:
  std::string name_;
};

}  // namespace flagrace::tools
