#include "support/system/process_tree.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/stat.h>

#include "support/files.hpp"

namespace flagrace {
namespace {

/// Entries come and go while they are read, so no failure here is an error.
std::vector<fs::path> entries_of(const std::string& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator at(folder, gone), end; !gone && at != end; at.increment(gone)) {
    entries.push_back(at->path());
  }
  return entries;
}

void add_tasks(pid_t process, bool is_root, std::vector<task_state>& tasks) {
  for (const fs::path& task : entries_of(fmt::format("/proc/{}/task", process))) {
    if (!is_root) {
      // The name may hold anything. After it, proc(5) counts the fields from 3.
      const std::string stat = read_start(task / "stat");
      const strings fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
      if (fields.size() < 37 || fields[0] == "Z") continue;
      tasks.push_back({.id = std::stoi(task.filename()),
                       .process = process,
                       .group = std::stoi(fields[2]),
                       .is_runnable = fields[0] == "R",
                       .cpu = std::stoi(fields[36])});
    }
    for (const std::string& child : split(read_start(task / "children", 1 << 16), " ")) {
      add_tasks(std::stoi(child), false, tasks);
    }
  }
}

}  // namespace

bool can_see_process_trees() {
  std::error_code absent;
  return fs::exists("/proc/thread-self/children", absent);
}

std::vector<task_state> tasks_below(pid_t root) {
  std::vector<task_state> tasks;
  add_tasks(root, true, tasks);
  return tasks;
}

double waited_ns_of(pid_t task) {
  const strings fields = split(read_start(fmt::format("/proc/{0}/task/{0}/schedstat", task)), " ");
  return fields.size() > 1 ? parse_number(fields[1]).value_or(0) : 0;
}

std::vector<open_file> open_files_of(pid_t process) {
  std::vector<open_file> files;
  for (const fs::path& link : entries_of(fmt::format("/proc/{}/fd", process))) {
    // The link's own permissions are those that the file was opened with.
    struct stat facts {};
    std::error_code gone;
    const fs::path target = fs::read_symlink(link, gone);
    if (gone || ::lstat(link.c_str(), &facts) != 0) continue;
    files.push_back({target, (facts.st_mode & S_IWUSR) != 0});
  }
  return files;
}

bool pin_task(pid_t task, int cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(static_cast<std::size_t>(cpu), &cpus);
  return ::sched_setaffinity(task, sizeof cpus, &cpus) == 0;
}

}  // namespace flagrace
