#include "tools/slurm/gather.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/data/run_folder.hpp"

namespace flagrace::tools {
namespace {

using results::run_info;

template <class Info>
Info& entry_named(std::vector<Info>& all, const Info& wanted) {
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const Info& each) { return each.name == wanted.name; });
  return found != all.end() ? *found : all.emplace_back(wanted);
}

void add_machine(run_info& whole, results::machine_info seen) {
  results::machine_info& known = entry_named(whole.machines, seen);
  const strings hosts = split(known.details["hosts"] + ' ' + seen.details["hosts"], " ");
  const std::set<std::string> distinct(hosts.begin(), hosts.end());
  known.details["hosts"] = join({distinct.begin(), distinct.end()}, " ");
  known.details.merge(seen.details);
  known.peak_gflops = std::max(known.peak_gflops, seen.peak_gflops);
}

/// Shards that build for themselves may meet other compilers, or sources that were edited since.
void note_differences(const fs::path& run_folder, const std::vector<run_info>& parts) {
  std::map<std::string, const run_info*> first_of_type;
  std::set<std::pair<std::string, std::string>> differences;
  for (const run_info& part : parts) {
    const std::string& machine = part.machines.at(0).name;
    const run_info& first = *first_of_type.try_emplace(machine, &part).first->second;
    for (const auto& [what, fingerprint] : part.fingerprints) {
      const auto other = first.fingerprints.find(what);
      if (other == first.fingerprints.end() || other->second == fingerprint) continue;
      differences.emplace(machine, what);
    }
  }
  for (const auto& [machine, what] : differences) {
    results::sample_log(run_folder / results::samples_file)
        .append(results::note_record{
            "", machine, fmt::format("the shards on {} differ in their {}", machine, what)});
  }
}

}  // namespace

void gather_shards(const fs::path& run_folder, const cluster_plan& plan) {
  std::vector<run_info> parts;
  bool is_complete = true;
  for (int shard = 0; shard < plan.total(); ++shard) {
    const shard_files files(run_folder, shard);
    is_complete = is_complete && files.is_done();
    if (results::is_run_folder(files.folder)) parts.push_back(results::read_run_info(files.folder));
  }
  run_info whole = results::read_run_info(run_folder);
  // Until the first merge, the shards alone say which node types have records.
  if (!fs::exists(run_folder / results::samples_file)) whole.machines.clear();
  for (const run_info& part : parts) {
    add_machine(whole, part.machines.at(0));
    for (const results::workload_info& each : part.workloads) entry_named(whole.workloads, each);
    for (const results::variant_info& each : part.variants) {
      results::variant_info& known = entry_named(whole.variants, each);
      // What -march=native needs is the most that it meant on any node.
      if (known.isa < each.isa || (known.isa.empty() && !part.compilers.empty())) known = each;
    }
    whole.compilers.insert(part.compilers.begin(), part.compilers.end());
    whole.libraries.insert(part.libraries.begin(), part.libraries.end());
  }
  results::write_run_info(run_folder, whole);
  if (!is_complete) return;
  results::merge_shards(run_folder);
  note_differences(run_folder, parts);
}

}  // namespace flagrace::tools
