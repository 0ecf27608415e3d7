#include "matrix/race/run_place.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "results/data/run_folder.hpp"
#include "support/error.hpp"
#include "support/system/control_group.hpp"
#include "support/system/environment.hpp"
#include "support/system/machine.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {
namespace {

std::string format_now(const char* format, std::tm* (*convert)(const std::time_t*, std::tm*)) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, format, convert(&now, &parts))};
}

/// Returns whether the folder is new.
bool create(const fs::path& folder) {
  std::error_code problem;
  const bool is_new = fs::create_directories(folder, problem);
  if (problem) {
    throw input_error(fmt::format("cannot create {}: {}", folder.string(), problem.message()),
                      "name another folder with --out");
  }
  return is_new;
}

}  // namespace

results::machine_info describe_machine() {
  results::machine_info machine{.name = host_name(),
                                .cpu = cpu_name(),
                                .isa = isa_level(cpu_features()),
                                .system = system_name(),
                                .cores = static_cast<int>(allowed_cpus().size()),
                                .details = recorded_variables()};
  const std::string governor =
      system_value("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
  if (!governor.empty()) machine.details["governor"] = governor;
  if (const double quota = control_group_limits().cpus; quota < machine.cores)
    machine.details["CPU quota"] = fmt::format("{:g}", quota);
  return machine;
}

std::string timestamp() { return format_now("%Y-%m-%dT%H:%M:%SZ", ::gmtime_r); }

fs::path create_dated_folder(const fs::path& parent, const std::string& name) {
  const std::string stem = format_now("%Y%m%d-%H%M%S-", ::localtime_r) + file_safe(name);
  for (int number = 1;; ++number) {
    fs::path folder = parent / (number == 1 ? stem : fmt::format("{}-{}", stem, number));
    if (create(folder)) return folder;
  }
}

void require_usable_folder(const fs::path& folder, bool resume) {
  std::error_code ignored;
  if (!fs::exists(folder, ignored)) return;
  if (results::is_run_folder(folder)) {
    if (resume) return;
    throw input_error(
        fmt::format("{} already holds a run, which is never overwritten", folder.string()),
        "name a new folder with --out, or continue that run with --resume");
  }
  // A run that was killed in its first moments leaves at most the draft of its run.json.
  const auto is_draft = [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(results::run_info_file) &&
           entry.path().extension() == ".part";
  };
  if (!fs::is_directory(folder) ||
      !std::all_of(fs::directory_iterator(folder), fs::directory_iterator(), is_draft)) {
    throw input_error(fmt::format("{} is neither an empty folder nor a run", folder.string()),
                      "name a new folder with --out");
  }
}

file_lock claim_folder(const fs::path& folder, bool resume) {
  create(folder);
  file_lock lock(folder);
  // The lock of a run that was just killed can take a moment to go.
  for (int tries = 0; !lock.try_lock(); deadline(0.02).wait({})) {
    if (resume && ++tries < 50) continue;
    throw input_error(fmt::format("another flagrace is writing to {}", folder.string()),
                      "wait for it to end, or name another folder with --out");
  }
  require_usable_folder(folder, resume);
  return lock;
}

}  // namespace flagrace::matrix
