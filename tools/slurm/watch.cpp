#include "tools/slurm/watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/error.hpp"
#include "support/system/signals.hpp"

namespace flagrace::tools {
namespace {

/// Every question costs the controller, so they get rarer: from one a second to two a minute.
constexpr double longest_pause_seconds = 30;
/// How long a network file system may hide a new file, and how long the controller may be away.
constexpr double file_lag_seconds = 90;
constexpr double outage_seconds = 900;

/// The last error in a job's log: flagrace's own, or Slurm's word on why it ended the job.
std::string last_error(const fs::path& log) {
  const strings lines = split(read_start(log, std::size_t{1} << 24), "\n");
  const auto found = std::find_if(lines.rbegin(), lines.rend(),
                                  [](const std::string& line) { return contains(line, "error"); });
  return found != lines.rend() ? *found : lines.empty() ? "" : lines.back();
}

std::string describe_loss(int shard, const task_state& task, const fs::path& log) {
  std::string text = fmt::format("shard {} was lost ({})", shard,
                                 task.state.empty() ? "no longer in the queue" : task.state);
  if (fs::exists(log)) return fmt::format("{}: {}; see {}", text, last_error(log), log.string());
  const bool has_started = task.state == "FAILED" || task.state == "COMPLETED";
  return text + (has_started ? ": it left no log; can the nodes write to the run folder?" : "");
}

std::string describe_queue(const std::set<int>& open, task_states& states) {
  int running = 0;
  int waiting = 0;
  std::string reason;
  for (const int shard : open) {
    const task_state& task = states[shard];
    ++(task.state == "PENDING" ? waiting : running);
    if (task.state == "PENDING" && reason.empty()) reason = task.reason;
  }
  return fmt::format("{} running, {} waiting{}", running, waiting,
                     reason.empty() ? "" : ": " + reason);
}

class watcher {
 public:
  watcher(fs::path folder, const cluster_plan& plan, const job_arrays& jobs, progress& report)
      : folder_(std::move(folder)), total_(plan.total()), jobs_(jobs), report_(report) {
    for (int shard = 0; shard < total_; ++shard) open_.insert(shard);
  }

  std::vector<int> run() {
    report_.begin("on the cluster", total_, " shards");
    for (double next_look = 0; !open_.empty(); deadline(open_.empty() ? 0.001 : 0.5).wait({})) {
      // The queue first: a task that has ended by then has also left its mark by then.
      bool has_looked = false;
      if (now_seconds() >= next_look) {
        has_looked = look_at_queue();
        next_look =
            now_seconds() + std::clamp((now_seconds() - began_) / 10, 1.0, longest_pause_seconds);
      }
      std::erase_if(open_, [&](int shard) { return shard_files(folder_, shard).is_done(); });
      if (has_looked) std::erase_if(open_, [&](int shard) { return is_lost(shard); });
      show();
    }
    std::erase_if(lost_, [&](int shard) { return shard_files(folder_, shard).is_done(); });
    report_.end(fmt::format("{} of {} shards are done", total_ - std::ssize(lost_), total_));
    std::sort(lost_.begin(), lost_.end());
    return lost_;
  }

 private:
  bool look_at_queue() {
    try {
      states_ = jobs_.states();
      answered_ = now_seconds();
      return true;
    } catch (const error& problem) {
      if (now_seconds() - answered_ > outage_seconds) throw;
      report_.warn(problem.what());
      return false;
    }
  }

  bool is_lost(int shard) {
    const task_state& task = states_[shard];
    if (task.is_active()) return false;
    const fs::path log = shard_files(folder_, shard).job_log;
    const double ended = ended_.try_emplace(shard, now_seconds()).first->second;
    if (task.state == "COMPLETED" && now_seconds() - ended < file_lag_seconds) return false;
    report_.warn(describe_loss(shard, task, log));
    lost_.push_back(shard);
    return true;
  }

  /// A queue can stand still for hours, and a log should not fill up meanwhile.
  void show() {
    const std::string detail = describe_queue(open_, states_);
    if (detail != shown_) changed_ = now_seconds();
    shown_ = detail;
    if (now_seconds() - changed_ > 6) return;
    report_.update(static_cast<double>(total_ - std::ssize(open_) - std::ssize(lost_)), detail);
  }

  fs::path folder_;
  int total_;
  const job_arrays& jobs_;
  progress& report_;
  std::set<int> open_;
  std::vector<int> lost_;
  task_states states_;
  std::map<int, double> ended_;
  std::string shown_;
  double began_ = now_seconds();
  double answered_ = began_;
  double changed_ = began_;
};

}  // namespace

std::vector<int> watch_shards(const fs::path& run_folder, const cluster_plan& plan,
                              const job_arrays& jobs, progress& report) {
  return watcher(run_folder, plan, jobs, report).run();
}

}  // namespace flagrace::tools
