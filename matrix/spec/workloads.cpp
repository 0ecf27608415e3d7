#include "matrix/spec/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"

namespace flagrace::matrix {
namespace {

using kernels::key_kind;

/// A workload before its lists of values are expanded.
struct draft {
  struct assignment {
    std::string value;
    std::string place;
  };
  workload_spec workload;
  std::string place;
  std::map<std::string, assignment> assignments;
};

strings kernel_names() {
  strings names;
  for (const auto& kernel : built_in_kernels()) names.push_back(kernel.name);
  return names;
}

const kernels::kernel& kernel_named(const node& name) {
  for (const auto& kernel : built_in_kernels()) {
    if (kernel.name == lower(name.text())) return kernel;
  }
  name.refuse(fmt::format("unknown kernel \"{}\"", name.value),
              suggest(name.value, kernel_names()));
}

const kernels::kernel& kernel_for(const fs::path& input, const std::string& place) {
  for (const auto& kernel : built_in_kernels()) {
    if (kernel.claims(input)) return kernel;
  }
  throw input_error(fmt::format("{}: no kernel reads {}", place, input.string()),
                    "give HepMC3 events, a track CSV, an .onnx file or a folder with model.onnx");
}

fs::path existing_input(const fs::path& folder, const std::string& given, const std::string& place,
                        const overrides& asked) {
  const fs::path found = asked.locate(folder, given);
  std::error_code problem;
  if (given.empty() || !fs::exists(found, problem)) {
    throw input_error(fmt::format("{}: there is no {}", place, found.string()),
                      "check the path; in a matrix file it is relative to that file");
  }
  // Only the folder is resolved, so that a link keeps the name that it was given.
  fs::path path = fs::absolute(found);
  if (fs::is_directory(path)) return fs::canonical(path);
  return fs::canonical(path.parent_path()) / path.filename();
}

draft start_draft(const kernels::kernel& kernel, fs::path input, std::string place) {
  std::vector<kernels::key> keys = kernel.keys;
  for (kernels::key& each : common_keys()) keys.push_back(std::move(each));
  return {
      {"", &kernel, std::move(input), kernels::settings(std::move(keys))}, std::move(place), {}};
}

strings key_names(const workload_spec& workload) {
  strings names;
  for (const kernels::key& each : workload.values.keys()) names.push_back(each.name);
  return names;
}

draft read_entry(const node& entry, const fs::path& folder, const overrides& asked) {
  const node* given = entry.find("input");
  const fs::path input =
      given != nullptr ? existing_input(folder, given->text(), given->place, asked) : "";
  const bool is_inferred = given != nullptr && entry.find("kernel") == nullptr;
  draft made = start_draft(
      is_inferred ? kernel_for(input, given->place) : kernel_named(entry.require("kernel")), input,
      entry.place);
  strings known = key_names(made.workload);
  known.insert(known.end(), {"name", "kernel", "input"});
  entry.allow_only(known);
  made.workload.name = entry.text("name");
  made.workload.input_as_written = entry.text("input");
  for (const node& child : entry.children) {
    if (made.workload.values.find(child.key) != nullptr) {
      made.assignments[lower(child.key)] = {join(child.texts(), ","), child.place};
    }
  }
  return made;
}

void apply_settings(std::vector<draft>& drafts, const text_map& settings) {
  for (const auto& [name, value] : settings) {
    strings known;
    for (draft& each : drafts) {
      if (each.workload.values.find(name) != nullptr) each.assignments[name] = {value, "--set"};
      for (const std::string& key : key_names(each.workload)) {
        if (!contains(known, key)) known.push_back(key);
      }
    }
    if (!contains(known, name)) {
      throw input_error(fmt::format("--set: no workload has the key \"{}\"", name),
                        suggest(name, known));
    }
  }
}

void refuse_too_many(std::size_t count, const std::string& place) {
  if (count <= most_workloads) return;
  throw input_error(fmt::format("{}: more than the limit of {} workloads", place, most_workloads),
                    "split the matrix");
}

std::vector<workload_spec> expand(const draft& source) {
  std::vector<workload_spec> all = {source.workload};
  for (const auto& [name, given] : source.assignments) {
    strings values = split(given.value, ",; []");
    if (!source.workload.values.find(name)->sweeps || values.empty()) values = {given.value};
    refuse_too_many(all.size() * values.size(), given.place);
    std::vector<workload_spec> longer;
    for (const workload_spec& before : all) {
      for (const std::string& value : values) {
        workload_spec& added = longer.emplace_back(before);
        added.values.set(name, value, given.place);
        if (values.size() > 1 && !added.name.empty()) {
          added.name += fmt::format(" {}={}", name, added.values.text(name));
        }
      }
    }
    all = std::move(longer);
  }
  return all;
}

std::string stem_of(const fs::path& input) {
  if (fs::is_directory(input)) return input.filename();
  if (input.filename() == "model.onnx") return input.parent_path().filename();
  return (input.extension() == ".gz" ? input.stem() : input).stem();
}

/// The kernel, the input's stem, and the keys that differ from their default or between siblings.
std::string default_name(const workload_spec& workload, const std::vector<workload_spec>& all) {
  std::string label = stem_of(workload.input);
  for (const workload_spec& other : all) {
    if (other.input == workload.input || other.kernel != workload.kernel) continue;
    if (stem_of(other.input) != stem_of(workload.input)) continue;
    if (other.input.filename() == workload.input.filename()) {
      label = workload.input.parent_path().filename() / workload.input.filename();
      break;
    }
    label = workload.input.filename();
  }
  std::string name = workload.kernel->name + (label.empty() ? "" : ' ' + label);
  // These say how to measure or judge, and leave the work as it is.
  const strings neutral = {"tolerance", "layers", "frame_budget", "cuda_arch"};
  for (const auto& given : workload.values.given()) {
    const bool differs = std::any_of(all.begin(), all.end(), [&](const workload_spec& other) {
      return other.kernel == workload.kernel && other.input == workload.input &&
             other.values.text(given.first) != given.second;
    });
    const bool is_default = given.second == workload.values.find(given.first)->default_value;
    if (differs || !(is_default || contains(neutral, given.first))) {
      name += fmt::format(" {}={}", given.first, given.second);
    }
  }
  return name;
}

/// A kernel's name stands for its workloads if none is called just that, as after `--set`.
strings workload_patterns(const strings& asked, const std::vector<workload_spec>& all,
                          const strings& names) {
  strings patterns;
  for (const std::string& pattern : asked) {
    const std::size_t before = patterns.size();
    if (!contains(names, pattern)) {
      for (const workload_spec& workload : all) {
        if (workload.kernel->name == pattern) patterns.push_back(workload.name);
      }
    }
    if (patterns.size() == before) patterns.push_back(pattern);
  }
  return patterns;
}

}  // namespace

std::vector<kernels::key> common_keys() {
  return {{"frame_budget", key_kind::seconds, "", "time each item alone against this, as 250us"},
          {"cold_cache", key_kind::flag, "false", "flush the GPU's L2 before each device sample"},
          {"cuda_arch", key_kind::text, "", "the architecture to build for, as sm_90"}};
}

text_map parse_settings(const strings& assignments) {
  text_map settings;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw input_error(fmt::format("--set: \"{}\" is not KEY=VALUE", assignment),
                        "write it like --set batch=1024");
    }
    settings[lower(trim(assignment.substr(0, equals)))] = assignment.substr(equals + 1);
  }
  return settings;
}

std::vector<workload_spec> make_workloads(const std::vector<node>& entries, const fs::path& folder,
                                          const overrides& asked) {
  std::vector<draft> drafts;
  for (const std::string& given : asked.inputs) {
    const fs::path input = existing_input(asked.directory, given, "--input", asked);
    drafts.push_back(start_draft(kernel_for(input, "--input"), input, "--input"));
    drafts.back().workload.input_as_written = given;
  }
  if (asked.inputs.empty()) {
    for (const node& entry : entries) drafts.push_back(read_entry(entry, folder, asked));
  }
  apply_settings(drafts, parse_settings(asked.settings));

  std::vector<workload_spec> all;
  strings places;
  for (const draft& each : drafts) {
    for (workload_spec& workload : expand(each)) all.push_back(std::move(workload));
    places.resize(all.size(), each.place);
    refuse_too_many(all.size(), each.place);
  }
  strings names;
  for (workload_spec& workload : all) {
    if (workload.name.empty()) workload.name = default_name(workload, all);
    if (contains(names, workload.name)) {
      throw input_error(
          fmt::format("{}: two workloads are called \"{}\"", places[names.size()], workload.name),
          "drop one, or give each [[workload]] its own name");
    }
    names.push_back(workload.name);
  }
  const strings wanted = workload_patterns(asked.workloads, all, names);
  require_matches(wanted, names, "--workload");
  std::erase_if(all, [&](const workload_spec& workload) {
    return !wanted.empty() && !matches_any(wanted, workload.name);
  });
  return all;
}

}  // namespace flagrace::matrix
