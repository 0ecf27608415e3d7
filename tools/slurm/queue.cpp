#include "tools/slurm/queue.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "support/error.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::tools {
namespace {

program_result ask_slurm(strings arguments) {
  // The user's defaults would hide our jobs from squeue and scancel, or make sbatch wait or divert
  // the log. A job outlives us, so it bears no mark.
  const std::string withheld =
      fmt::format("SQUEUE_ SCANCEL_ SBATCH_WAIT= SBATCH_ERROR= {}", mark_prefix);
  text_map variables;
  if (const std::string clusters = environment_value("SBATCH_CLUSTERS"); !clusters.empty())
    variables["SLURM_CLUSTERS"] = clusters;
  // sbatch itself retries for minutes while the controller is busy.
  return run_program({.arguments = std::move(arguments),
                      .environment = variables,
                      .timeout_seconds = 600,
                      .withheld = withheld});
}

std::string complaint_of(const program_result& result) {
  return trim(result.err).empty() ? result.problem : std::string(trim(result.err));
}

/// In the name of a job's log, folders included, `%` starts a field.
std::string as_pattern(const std::string& path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

}  // namespace

std::optional<std::string> sbatch_value(const strings& options, std::string_view names) {
  std::optional<std::string> value;
  for (std::size_t i = 0; i < options.size(); ++i) {
    for (const std::string& name : split(names, " ")) {
      const std::string joined = name.starts_with("--") ? name + '=' : name;
      if (options[i] == name) {
        value = i + 1 < options.size() ? options[i + 1] : "";
      } else if (options[i].starts_with(joined)) {
        value = options[i].substr(joined.size());
      }
    }
  }
  return value;
}

void require_usable_sbatch(const std::string& options) {
  const strings words = split_words(options, "--slurm");
  if (!words.empty() && !words[0].starts_with('-')) {
    throw input_error(fmt::format("--slurm: \"{}\" is not an option of sbatch", words[0]),
                      "write it like --slurm \"--partition=short --time=10\"");
  }
  for (const char* names : {"--array -a", "--job-name -J", "--output -o", "--error -e",
                            "--chdir -D", "--wait -W", "--wrap", "--test-only", "--clusters -M"}) {
    if (!sbatch_value(words, names)) continue;
    const std::string name = split(names, " ")[0];
    throw input_error(fmt::format("--slurm: {} would keep flagrace from following its jobs", name),
                      name == "--array" ? "use --shards N"
                      : name == "--clusters"
                          ? "set SLURM_CLUSTERS, which squeue and scancel read as well"
                          : "drop it; each job's output goes to shards/ in the run folder");
  }
  for (const char* name : {"sbatch", "squeue", "scancel"}) {
    if (find_program(name)) continue;
    throw input_error(fmt::format("--slurm needs {}, which is not on PATH", name),
                      "run this on one of the cluster's login nodes");
  }
}

bool task_state::is_active() const {
  static const strings ends = split(
      "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED "
      "TIMEOUT",
      " ");
  return !state.empty() && !contains(ends, state);
}

task_states parse_queue(const std::string& listing) {
  task_states states;
  std::map<int, std::pair<bool, double>> ranks;
  for (const std::string& line : split(listing, "\n")) {
    const strings fields = split(line, "|");
    const auto index = fields.size() >= 3 ? parse_number(fields[1]) : std::nullopt;
    if (!index) continue;
    const task_state task{fields[2], fields.size() > 3 && fields[3] != "None" ? fields[3] : ""};
    const std::pair rank(task.is_active(), parse_number(fields[0]).value_or(0));
    const int number = static_cast<int>(*index);
    if (rank < ranks[number]) continue;
    ranks[number] = rank;
    states[number] = task;
  }
  return states;
}

std::string job_arrays::submit(const fs::path& script, const std::string& options,
                               const std::vector<int>& indices) const {
  strings numbers;
  for (const int index : indices) numbers.push_back(std::to_string(index));
  strings arguments = {"sbatch",
                       "--parsable",
                       "--job-name=" + name_,
                       "--array=" + join(numbers, ","),
                       "--chdir=" + script.parent_path().string(),
                       "--output=" + as_pattern(script.parent_path()) + "/%a.log",
                       "--open-mode=append"};
  append(arguments, split_words(options, "--slurm"));
  arguments.push_back(script);
  const program_result result = ask_slurm(arguments);
  const strings lines = split(result.out, "\n");
  if (!result.is_success() || lines.empty()) {
    throw input_error(
        fmt::format("Slurm refused --slurm \"{}\":\n{}", options, complaint_of(result)),
        "correct the options; `sinfo` lists the partitions");
  }
  return lines.back().substr(0, lines.back().find(';'));
}

task_states job_arrays::states() const {
  const program_result result =
      ask_slurm({"squeue", "--noheader", "--all", "--array", "--states=all", "--name=" + name_,
                 fmt::format("--user={}", ::getuid()), "--format=%F|%K|%T|%r"});
  if (!result.is_success()) throw error("cannot see the queue: " + complaint_of(result));
  return parse_queue(result.out);
}

void job_arrays::cancel() const {
  const program_result result = ask_slurm({"scancel", "--quiet", "--name=" + name_});
  if (result.is_success()) return;
  throw error("cannot cancel the jobs: " + complaint_of(result), "scancel --name=" + name_);
}

}  // namespace flagrace::tools
