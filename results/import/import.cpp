#include "results/import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "results/data/rename.hpp"
#include "results/data/run_folder.hpp"
#include "results/import/detect.hpp"
#include "results/import/thread_times.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

constexpr const char* known_kinds =
    "give a run folder, or a file of Google Benchmark or nanobench (JSON or CSV), Catch2 (XML), "
    "hyperfine, nvbench or flagrace (JSON), or a log with \"Average Real Time for\" lines";

/// One run folder or file.
struct source {
  fs::path path;
  std::string label;
  measurements data;

  /// Whether the file is a variant, and does not name variants of its own.
  bool is_one_variant() const {
    return std::ranges::count(data.info.variants, "", &variant_info::name) > 0;
  }
  std::string machine() const {
    return data.info.machines.empty() ? std::string() : data.info.machines[0].name;
  }
};

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Labels and file names may both hold `=`, as in `-march=native=out.json`: what exists decides.
std::pair<std::string, fs::path> split_label(const std::string& argument) {
  if (is_there(argument)) return {{}, argument};
  for (std::size_t at = 0; (at = argument.find('=', at)) != std::string::npos; ++at) {
    const std::string path = argument.substr(at + 1);
    if (is_there(path)) return {std::string(trim(argument.substr(0, at))), path};
  }
  throw input_error(argument + ": there is no such file or folder", known_kinds);
}

class source_list {
 public:
  std::vector<source> sources;
  strings notes;

  void add(const std::string& label, fs::path path) {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    const bool is_part_of_run = path.filename() == run_info_file || path.filename() == samples_file;
    if (is_part_of_run && is_there(folder / run_info_file) && is_there(folder / samples_file)) {
      path = folder;
    }
    if (fs::is_directory(path) && !is_run(path)) return add_folder(label, path);
    if (!add_one(label, path)) {
      throw input_error(path.string() + ": this is not a kind of result file that flagrace reads",
                        known_kinds);
    }
  }

 private:
  /// Another tool's output may well be called run.json.
  static bool is_run(const fs::path& folder) {
    if (!is_run_folder(folder)) return false;
    return is_there(folder / samples_file) || !import_file(folder / run_info_file);
  }

  bool add_one(const std::string& label, const fs::path& path) {
    std::error_code problem;
    const fs::path real = fs::canonical(path, problem);
    if (!problem && !seen_.emplace(label, real).second) {
      notes.push_back(path.string() + " was named more than once, and counts once.");
      return true;
    }
    std::optional<measurements> data = fs::is_directory(path) ? load_run(path) : import_file(path);
    if (data) sources.push_back({path, label, std::move(*data)});
    return data.has_value();
  }

  /// Programs, pictures and archives, which may be large. UTF-16 has no two zero bytes in a row.
  static bool is_binary(const fs::path& file) {
    return contains(read_start(file), std::string_view("\0\0\0", 3));
  }

  void add_folder(const std::string& label, const fs::path& folder) {
    std::error_code problem;
    const std::set<fs::path> entries(fs::directory_iterator(folder, problem), {});
    if (problem) throw input_error(folder.string() + ": " + problem.message());
    strings passed_over;
    bool has_results = false;
    for (const fs::path& entry : entries) {
      const std::string name = entry.filename().string();
      if (name.starts_with('.')) continue;
      const bool is_candidate =
          fs::is_directory(entry) ? is_run(entry) : fs::is_regular_file(entry) && !is_binary(entry);
      const bool is_stray = fs::is_regular_file(entry) && fs::is_empty(entry) &&
                            entry.extension() != ".json" && entry.extension() != ".csv";
      if (is_candidate && !is_stray && add_one(label, entry)) {
        has_results = true;
      } else {
        passed_over.push_back(name);
      }
    }
    if (!has_results) throw input_error(folder.string() + ": it holds no results", known_kinds);
    if (passed_over.empty()) return;
    notes.push_back(fmt::format("Passed over in {}, as not results: {}.", folder.string(),
                                join(passed_over, ", ")));
  }

  std::set<std::pair<std::string, fs::path>> seen_;
};

/// A nameless variant gets `name`, and a label goes before the names of the others.
void name_variants(source& from, const std::string& name) {
  const auto rename = [&](const std::string& old) {
    if (old.empty()) return from.label.empty() ? name : from.label;
    return from.label.empty() ? old : from.label + " " + old;
  };
  if (from.label.empty() && !from.is_one_variant()) return;
  rename_all(from.data, &row_key::variant, rename);
  for (variant_info& variant : from.data.info.variants) variant.name = rename(variant.name);
  std::string& baseline = from.data.info.rules.baseline;
  if (!baseline.empty()) baseline = rename(baseline);
}

/// Files with one stem are one variant, as in `monday/O2.json tuesday/O2.json monday/O3.json`.
/// But if that leaves nothing to compare, as in `old/out.json new/out.json`, paths name them.
void name_variants(source_list& list) {
  std::map<std::pair<std::string, std::string>, strings> namesakes;
  for (const source& entry : list.sources) {
    if (!entry.label.empty() || !entry.is_one_variant()) continue;
    namesakes[{entry.path.stem().string(), entry.machine()}].push_back(entry.path.string());
  }
  const bool by_path = namesakes.size() == 1 && namesakes.begin()->second.size() > 1;
  std::set<fs::path> folders;
  for (const source& entry : list.sources) folders.insert(entry.path.parent_path());
  for (source& entry : list.sources) {
    fs::path name = entry.path.stem();
    if (by_path)
      name = folders.size() == 1 ? entry.path.filename() : entry.path.parent_path() / name;
    name_variants(entry, name.lexically_normal().string());
  }
  for (const auto& entry : namesakes) {
    if (by_path || entry.second.size() == 1) continue;
    list.notes.push_back(fmt::format(R"({} are pooled as "{}"; LABEL=FILE keeps files apart.)",
                                     join(entry.second, ", "), entry.first.first));
  }
}

/// A file that does not say where it was measured is put with the others, if they agree.
void name_machines(source_list& list) {
  std::set<std::string> named;
  std::set<std::string> named_in_files;
  for (const source& entry : list.sources) {
    for (const machine_info& machine : entry.data.info.machines) {
      if (machine.name.empty()) continue;
      named.insert(machine.name);
      if (entry.is_one_variant()) named_in_files.insert(machine.name);
    }
  }
  const std::string name = named.size() == 1 ? *named.begin() : "unknown";
  for (source& entry : list.sources) {
    if (!entry.data.is_imported) continue;
    std::vector<machine_info>& machines = entry.data.info.machines;
    if (machines.empty()) machines.emplace_back();
    const auto rename = [&](const std::string& old) { return old.empty() ? name : old; };
    for (machine_info& machine : machines) machine.name = rename(machine.name);
    rename_all(entry.data, &row_key::machine, rename);
  }
  if (named_in_files.size() > 1) {
    list.notes.emplace_back(
        "The files come from different machines, which stay apart. `flagrace compare` sets two "
        "files side by side whatever their machines.");
  }
}

void refuse_to_overwrite(const source& input, const std::string& output) {
  for (const fs::path& file : {input.path, input.path / run_info_file, input.path / samples_file}) {
    std::error_code ignored;
    if (fs::is_regular_file(file, ignored) && fs::equivalent(file, output, ignored)) {
      throw input_error(output + ": this is one of the results to be read, and would be lost",
                        "write to another file");
    }
  }
}

}  // namespace

measurements load_results(const strings& paths, const strings& outputs) {
  source_list list;
  for (const std::string& argument : paths) {
    const auto [label, path] = split_label(argument);
    list.add(label, path);
  }
  for (const source& entry : list.sources) {
    for (const std::string& output : outputs) refuse_to_overwrite(entry, output);
  }
  name_machines(list);
  name_variants(list);
  std::vector<measurements> parts;
  parts.reserve(list.sources.size());
  for (source& entry : list.sources) parts.push_back(std::move(entry.data));
  std::vector<measurements*> all;
  all.reserve(parts.size());
  for (measurements& part : parts) all.push_back(&part);
  if (std::string note = align_thread_times(all); !note.empty())
    list.notes.push_back(std::move(note));
  measurements whole = pool(std::move(parts));
  for (const std::string& text : list.notes) whole.notes.push_back({.text = text});
  return whole;
}

}  // namespace flagrace::results
