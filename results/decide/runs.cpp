// Two separate runs or files, side by side.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "results/decide/change.hpp"

namespace flagrace::results {
namespace {

using rankings_by_workload = std::map<std::string, std::vector<const ranking*>>;

rankings_by_workload by_workload(const summary& results) {
  rankings_by_workload found;
  for (const ranking& where : results.rankings) found[where.workload].push_back(&where);
  return found;
}

/// The ranking on the same machine; or, if each side used one machine, on whichever that is.
const ranking* counterpart(const ranking& where, rankings_by_workload& ours,
                           rankings_by_workload& theirs) {
  const std::vector<const ranking*>& candidates = theirs[where.workload];
  if (candidates.size() == 1 && ours[where.workload].size() == 1) return candidates[0];
  const auto found = std::ranges::find(candidates, where.machine, &ranking::machine);
  return found == candidates.end() ? nullptr : *found;
}

std::string describe_machines(const run_info& info) {
  strings machines;
  for (const machine_info& machine : info.machines) {
    machines.push_back(machine.name + (machine.cpu.empty() ? "" : " (" + machine.cpu + ")"));
  }
  std::sort(machines.begin(), machines.end());
  return join(machines, ", ");
}

std::string describe_compilers(const run_info& info) {
  strings compilers;
  for (const auto& entry : info.compilers) compilers.push_back(entry.first + ": " + entry.second);
  return join(compilers, ", ");
}

strings warnings_about(const measurements& old_data, const measurements& new_data) {
  const run_info& was = old_data.info;
  const run_info& is = new_data.info;
  strings warnings;
  const auto check = [&](const std::string& what, const std::string& a, const std::string& b) {
    if (a == b || a.empty() || b.empty()) return;
    warnings.push_back(fmt::format("The {} differs: it was {}, and is {}.", what, a, b));
  };
  check("machine", describe_machines(was), describe_machines(is));
  if (was.machines.size() == 1 && is.machines.size() == 1) {
    const auto cores = [](int count) { return count == 0 ? "" : std::to_string(count); };
    check("machine's number of CPUs", cores(was.machines[0].cores), cores(is.machines[0].cores));
  }
  check("compiler", describe_compilers(was), describe_compilers(is));
  for (const auto& entry : was.libraries) {
    const auto found = is.libraries.find(entry.first);
    if (found != is.libraries.end())
      check("version of " + entry.first, entry.second, found->second);
  }
  if (old_data.is_partial) warnings.emplace_back("The old run did not finish.");
  if (new_data.is_partial) warnings.emplace_back("The new run did not finish.");
  return warnings;
}

}  // namespace

comparison compare_runs(const measurements& old_data, const measurements& new_data,
                        const compare_options& options) {
  const side before{old_data, summarize(old_data, options.selection)};
  summary_options of_new = options.selection;
  of_new.may_lack_workloads = true;
  const side after{new_data, summarize(new_data, of_new)};
  const auto is_one_file = [](const measurements& data) {
    return data.is_imported && data.info.variants.size() == 1;
  };
  const bool by_workload_alone = is_one_file(old_data) && is_one_file(new_data);
  const auto twin = [&](const side& other, const ranking* where, const row& entry) -> const row* {
    if (where == nullptr) return nullptr;
    const std::string& name = by_workload_alone ? other.data.info.variants[0].name : entry.variant;
    return other.results.find(*where, where->timer, name);
  };

  rankings_by_workload old_rankings = by_workload(before.results);
  rankings_by_workload new_rankings = by_workload(after.results);
  change_list changes(before, after, false);
  for (const ranking& was : before.results.rankings) {
    const ranking* is = counterpart(was, old_rankings, new_rankings);
    for (const row* old_row : before.results.rows_of(was)) {
      if (const row* new_row = twin(after, is, *old_row)) {
        changes.add_match(was, *old_row, *is, *new_row);
        continue;
      }
      // A variant that is still there has lost the workload, though other variants may have it.
      const bool has_lost_it =
          is != nullptr && !after.results.variant(old_row->variant).name.empty();
      const bool is_loss =
          (new_rankings[was.workload].empty() || has_lost_it) && old_row->outcome == status::ok;
      changes.add_alone(was, *old_row, is_loss ? change_kind::vanished : change_kind::removed);
    }
  }
  for (const ranking& is : after.results.rankings) {
    const ranking* was = counterpart(is, new_rankings, old_rankings);
    for (const row* new_row : after.results.rows_of(is)) {
      if (twin(before, was, *new_row) == nullptr)
        changes.add_alone(is, *new_row, change_kind::added);
    }
  }
  comparison whole = std::move(changes).finish(options);
  whole.names_workloads = !options.selection.workloads.empty();
  whole.warnings = warnings_about(old_data, new_data);
  return whole;
}

}  // namespace flagrace::results
