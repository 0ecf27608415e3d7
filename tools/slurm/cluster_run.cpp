#include "tools/slurm/cluster_run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/race/run_place.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/bundle/bundle.hpp"
#include "tools/bundle/writer.hpp"
#include "tools/slurm/gather.hpp"
#include "tools/slurm/node_type.hpp"
#include "tools/slurm/shard.hpp"
#include "tools/slurm/watch.hpp"

namespace flagrace::tools {
namespace {

constexpr const char* bundle_folder = "bundle";

cluster_plan plan_for(const fs::path& folder, const cluster_options& asked) {
  const std::optional<cluster_plan> stored = read_plan(folder);
  if (!stored && !folder.empty() && results::is_run_folder(folder)) {
    throw input_error(
        fmt::format("cannot resume {} on a cluster: it began without --slurm", folder.string()),
        "start a new run; `flagrace collate` pools several");
  }
  cluster_plan plan = stored.value_or(cluster_plan());
  if (!asked.requests.empty()) plan.requests = asked.requests;
  plan.shards = asked.shards.value_or(plan.shards);
  if (stored && (plan.shards != stored->shards || plan.total() != stored->total())) {
    throw input_error(fmt::format("cannot resume {}: it began with {} --slurm and --shards {}",
                                  folder.string(), stored->requests.size(), stored->shards),
                      "keep those numbers; the sbatch options themselves may change");
  }
  if (plan.total() > most_shards) {
    throw input_error(
        fmt::format("{} shards are more than the limit of {}", plan.total(), most_shards),
        "lower --shards, which counts for each --slurm");
  }
  if (const fs::path place = fs::current_path() / folder; contains(place.string(), "\\")) {
    throw input_error(fmt::format("Slurm cannot write logs under {}", place.string()),
                      "name a folder without a backslash in its path with --out");
  }
  request_labels(plan.requests);
  for (const std::string& request : plan.requests) require_usable_sbatch(request);
  return plan;
}

void require_something_built(const matrix::run& built) {
  const std::vector<matrix::built_module>& modules = built.modules();
  const auto is_ok = [](const matrix::built_module& each) { return each.is_ok(); };
  if (modules.empty() || std::any_of(modules.begin(), modules.end(), is_ok)) return;
  throw error(fmt::format("nothing could be built, so nothing was submitted; {}: {}",
                          modules[0].record.variant, modules[0].record.reason),
              "`flagrace build` with the same matrix shows every reason");
}

/// A job that was cancelled stays in the queue until its processes are gone.
task_states settled_states(const job_arrays& jobs) {
  for (int tries = 0;; ++tries, deadline(1).wait({})) {
    task_states states = jobs.states();
    const auto is_ending = [](const auto& each) { return each.second.state == "COMPLETING"; };
    if (tries == 120 || std::none_of(states.begin(), states.end(), is_ending)) return states;
  }
}

}  // namespace

cluster_run::cluster_run(const std::optional<matrix::matrix_spec>& spec,
                         const matrix::run_options& options, const cluster_options& asked,
                         progress& report)
    : report_(report), folder_(options.out) {
  if (!folder_.empty()) matrix::require_usable_folder(folder_, options.resume);
  plan_ = plan_for(folder_, asked);
  is_own_folder_ = folder_.empty() || !fs::exists(folder_);
  if (folder_.empty()) folder_ = matrix::create_dated_folder("flagrace-runs", spec.value().name);
  folder_lock_ = matrix::claim_folder(folder_, options.resume);
  if (results::is_run_folder(folder_)) {
    reopen(spec, options);
    return;
  }
  is_untouched_ = true;
  try {
    create(spec.value(), options);
  } catch (...) {
    discard();
    throw;
  }
}

void cluster_run::create(const matrix::matrix_spec& spec, matrix::run_options options) {
  options.out.clear();
  options.is_temporary = true;
  options.budget_seconds =
      options.budget_seconds.value_or(matrix::default_budget_seconds * plan_.shards);
  std::optional<bundle_writer> bundle;
  if (!is_built_on_nodes(spec)) {
    bundle.emplace(folder_ / bundle_folder, spec).collect_from(options.build);
  }
  matrix::run here(spec, options, report_);
  if (bundle) {
    here.build();
    require_something_built(here);
    bundle->finish(here, options.command_line);
  } else {
    report_.say("this matrix runs commands of its own, so each job builds it on its node");
  }
  results::run_info info = results::read_run_info(here.folder());
  info.machines.clear();
  info.fingerprints.erase("machine");
  write_plan(folder_, plan_);
  results::write_run_info(folder_, info);
}

void cluster_run::reopen(const std::optional<matrix::matrix_spec>& spec,
                         const matrix::run_options& options) {
  results::run_info info = results::read_run_info(folder_);
  if (spec && matrix::matrix_text(*spec) != info.matrix) {
    throw input_error(
        fmt::format("cannot resume {}: the matrix changed since it began", folder_.string()),
        "leave out MATRIX and its options, to go on with what was built then");
  }
  const double budget_seconds = options.budget_seconds.value_or(info.budget_seconds);
  for (int shard = 0; budget_seconds > info.budget_seconds && shard < plan_.total(); ++shard) {
    fs::remove(shard_files(folder_, shard).done_mark);
  }
  info.budget_seconds = budget_seconds;
  for (const auto& [key, value] : options.meta) info.meta[key] = value;
  write_plan(folder_, plan_);
  results::write_run_info(folder_, info);
}

void cluster_run::discard() {
  std::error_code ignored;
  for (const char* part : {results::run_info_file, results::shards_folder, bundle_folder}) {
    fs::remove_all(folder_ / part, ignored);
  }
  if (is_own_folder_) fs::remove(folder_, ignored);
}

fs::path cluster_run::write_job_script() const {
  const fs::path whole = fs::canonical(folder_);
  const fs::path program = fs::exists(whole / bundle_folder) ? whole / bundle_folder / "flagrace"
                           : read_bundle_index(installation_root())
                               ? installation_root() / "flagrace"
                               : installation_root() / "bin/flagrace";
  fs::path script = whole / results::shards_folder / "job.sh";
  write_file(script, fmt::format("#!/bin/sh\nexec {} --shard \"$SLURM_ARRAY_TASK_ID\"\n",
                                 quote_words({program, "run", "--resume", "--out", whole})));
  return script;
}

void cluster_run::submit_missing(const job_arrays& jobs) {
  task_states states = is_untouched_ ? task_states() : settled_states(jobs);
  std::vector<std::vector<int>> missing(plan_.requests.size());
  for (int shard = 0; shard < plan_.total(); ++shard) {
    const shard_files files(folder_, shard);
    if (files.is_done() || states[shard].is_active()) continue;
    missing[plan_.request_of(shard)].push_back(shard);
    // An empty file is enough for the tables to know that a shard is outstanding.
    if (!fs::exists(files.records)) write_file(files.records, "");
  }
  const fs::path script = write_job_script();
  for (std::size_t i = 0; i < missing.size(); ++i) {
    if (missing[i].empty()) continue;
    const std::string id = jobs.submit(script, plan_.requests[i], missing[i]);
    is_untouched_ = false;
    report_.say(fmt::format("submitted {} of {} shards as job {} ({})", missing[i].size(),
                            plan_.shards, id, plan_.requests[i]));
  }
}

std::vector<int> cluster_run::measure() {
  const std::string identity =
      fs::canonical(folder_).string() + results::read_run_info(folder_).started;
  const job_arrays jobs("flagrace-" + hash_of(identity).substr(0, 10));
  try {
    submit_missing(jobs);
    std::vector<int> lost = watch_shards(folder_, plan_, jobs, report_);
    gather_shards(folder_, plan_);
    return lost;
  } catch (const interrupted&) {
    clear_interrupt();
    jobs.cancel();
    report_.say("cancelled the jobs");
    gather_shards(folder_, plan_);
    throw;
  } catch (const input_error& problem) {
    if (is_untouched_) {
      discard();
      throw;
    }
    jobs.cancel();
    throw input_error(
        problem.what(),
        fmt::format("{}; the jobs were cancelled, and {} goes on, with any new --slurm options",
                    problem.remedy(),
                    quote_words({"flagrace", "run", "--resume", "--out", folder_})));
  }
}

}  // namespace flagrace::tools
