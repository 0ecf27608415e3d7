// nvbench's --json. It holds summaries and no samples. Since format 1.0.0, states and summaries are
// arrays; before, they were objects keyed by name. Numbers are strings, and times are in seconds.

#include <nlohmann/json.hpp>

#include "results/import/importers.hpp"

namespace flagrace::results {
namespace {

/// A summary's tag, and its name before there were tags.
struct summary_name {
  std::string tag;
  std::string_view old_name = {};
};

std::optional<double> value_of(const json& state, const summary_name& wanted) {
  for (const auto& item : items_in(state, "summaries").items()) {
    const json& entry = item.value();
    if (item.key() == wanted.old_name) return number_in(member(entry, "value"), "value");
    if (text_in(entry, "tag") != wanted.tag) continue;
    const json& data = items_in(entry, "data");
    for (const json& datum : data) {
      if (data.size() == 1 || text_in(datum, "name") == "value") return number_in(datum, "value");
    }
  }
  return std::nullopt;
}

std::optional<spread> times_of(const json& state, const std::string& prefix,
                               std::string_view old_mean = {}, std::string_view old_noise = {}) {
  const auto time = [&](const char* name, std::string_view old_name = {}) {
    return as_time(value_of(state, {prefix + name, old_name}), 1e9);
  };
  const std::optional<double> mean = time("/mean", old_mean);
  if (!mean) return std::nullopt;
  return spread{*mean, as_time(value_of(state, {prefix + "/stdev/relative", old_noise}), *mean),
                time("/min"), time("/median"), time("/max")};
}

/// Launches timed one by one, or else what a state without them has. What nvbench calls CPU time
/// is the wall time that the host saw, so it is our real time.
aggregates aggregates_of(const json& state) {
  const auto count = [&](const summary_name& name) { return as_count(value_of(state, name)); };
  const aggregates cold{.count = count({"nv/cold/sample_size", "Number of Samples (Cold)"}),
                        .real_ns = times_of(state, "nv/cold/time/cpu", "Average CPU Time (Cold)",
                                            "CPU Relative Standard Deviation (Cold)"),
                        .gpu_ns = times_of(state, "nv/cold/time/gpu", "Average GPU Time (Cold)",
                                           "GPU Relative Standard Deviation (Cold)")};
  if (cold.real_ns || cold.gpu_ns) return cold;
  if (const auto host = times_of(state, "nv/cpu_only/time/cpu")) {
    return {.count = count({"nv/cpu_only/sample_size"}), .real_ns = host};
  }
  return {.count = count({"nv/batch/sample_size", "Number of Samples (Batch)"}),
          .gpu_ns = times_of(state, "nv/batch/time/gpu", "Average GPU Time (Batch)")};
}

/// The entries of a list, each with its name.
std::vector<std::pair<std::string, const json*>> named_in(const json& object, const char* name) {
  const json& list = items_in(object, name);
  std::vector<std::pair<std::string, const json*>> entries;
  for (const auto& it : list.items()) {
    entries.emplace_back(list.is_object() ? it.key() : text_in(it.value(), "name"), &it.value());
  }
  return entries;
}

void add_state(const std::string& name, const json& state, imported_file& into) {
  workload_info workload{.name = name, .item_unit = "launch"};
  for (const auto& [axis, entry] : named_in(state, "axis_values")) {
    workload.params[axis] = text_in(*entry, "value");
  }
  into.add_workload(workload);
  aggregates given = aggregates_of(state);
  given.samples = given.items = given.count;
  if (flag_in(state, "is_skipped")) {
    into.add_fault(name, status::skipped, text_in(state, "skip_reason"));
  } else if (!given.real_ns && !given.gpu_ns) {
    into.add_fault(name, status::skipped, "the file has no time for it");
  } else {
    into.samples(name).reported.push_back(given);
    if (given.gpu_ns) into.data.info.rules.decided_by = metric::gpu;
  }
}

}  // namespace

bool import_nvbench(const json& root, imported_file& into) {
  if (!member(root, "benchmarks").is_array() || !member(root, "devices").is_array()) return false;
  into.check_version(member(member(member(member(root, "meta"), "version"), "json"), "major"), 1,
                     "nvbench");
  strings devices;
  for (const json& device : items_in(root, "devices")) {
    if (!contains(devices, text_in(device, "name"))) devices.push_back(text_in(device, "name"));
  }
  into.set_machine({.name = join(devices, ", ")});
  std::map<std::string, std::size_t> occurrences;
  for (const json& benchmark : items_in(root, "benchmarks")) {
    for (const auto& [label, state] : named_in(benchmark, "states")) {
      const std::string name = text_in(benchmark, "name") + (label.empty() ? "" : "/" + label);
      add_state(numbered(name, ++occurrences[name]), *state, into);
    }
  }
  return true;
}

}  // namespace flagrace::results
