#include "matrix/spec/spec.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "matrix/spec/file_flags_table.hpp"
#include "matrix/spec/workloads.hpp"
#include "results/data/run_folder.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

const code_kind code_kinds[] = {{"source", false}, {"cmake", true}, {"command", true, true}};

bool is_source_file(const fs::path& path) {
  return contains(split(".c .cpp .cc .cxx .c++ .hpp .hh .hxx .h", " "),
                  lower(path.extension().string()));
}

/// The matrix that --build and --run stand for.
node matrix_of_lines(const std::string& source, matrix_spec& spec) {
  const overrides& asked = spec.asked;
  if (!source.empty()) {
    throw input_error(
        fmt::format("--build and --run stand in place of a matrix, and \"{}\" is given too",
                    source),
        is_source_file(source) ? arguments_advice
                               : "put each line in quotes: --run \"./app in.dat\"");
  }
  if (asked.run_lines.empty())
    throw input_error("--build needs a line to race", "add --run \"./app in.dat\"");
  const auto at_option = [](node entry) {
    entry.place = "--run";
    return entry;
  };
  node table = at_option({});
  if (!asked.build_line.empty()) table.set("build", node::of(asked.build_line));
  for (const char* key : {"in_source", "check_stdout", "ignore_varying"})
    table.set(key, node::of("true"));
  node workloads = at_option({.type = node::kind::list});
  for (const std::string& line : asked.run_lines)
    workloads.children.emplace_back(at_option({})).set("run", at_option(node::of(line)));
  table.set("workload", std::move(workloads));
  spec.name = fs::canonical(spec.folder).filename();
  spec.is_implied = true;
  node root = at_option({});
  root.set("command", std::move(table));
  return root;
}

/// Finds what MATRIX names, and gives the spec its name and folder.
node read_matrix(const std::string& source, matrix_spec& spec) {
  if (!spec.asked.build_line.empty() || !spec.asked.run_lines.empty())
    return matrix_of_lines(source, spec);
  const fs::path file = spec.asked.locate(spec.folder, source);
  std::error_code ignored;
  strings preset_names;
  for (const preset& each : presets()) {
    preset_names.push_back(each.name);
    if (each.name == lower(source) && !fs::is_regular_file(file, ignored)) {
      spec.name = each.name;
      return parse_toml(read_file(each.file), each.file.string());
    }
  }
  if (!fs::exists(file, ignored)) {
    const bool is_path = fs::path(source).has_extension() || contains(source, "/");
    throw input_error(fmt::format("there is no {} \"{}\"", is_path ? "file" : "preset", source),
                      is_path ? "check the path" : suggest(source, preset_names));
  }
  if (results::is_run_folder(file)) {
    throw input_error(fmt::format("{} is a run folder, not a matrix", source),
                      "give the matrix or the source file that was raced");
  }
  const bool is_input = std::any_of(built_in_kernels().begin(), built_in_kernels().end(),
                                    [&](const auto& kernel) { return kernel.claims(file); });
  if (is_input && file.extension() != ".toml" && !is_source_file(file)) {
    throw input_error(fmt::format("{} is an input, not a matrix", source),
                      quote_words({"flagrace", "run", "standard", "--input", source}));
  }
  spec.name = file.stem();
  spec.file = fs::canonical(file.parent_path()) / file.filename();
  spec.file_as_written = source;
  if (is_source_file(file)) {
    spec.is_implied = true;
    node table{.place = source};
    table.set("files", node::of(strings{source}));
    table.children[0].place = source;
    node root{.place = source};
    root.set("source", std::move(table));
    return root;
  }
  spec.folder = fs::canonical(file.parent_path());
  return parse_toml(decode_text(read_file(file, std::size_t{1} << 20)), source);
}

/// Every combination of a list of axes. A flat list is one axis.
std::vector<strings> flag_sets(const node* given, const strings& replacements,
                               std::string_view option) {
  std::vector<strings> sets;
  for (const std::string& flags : replacements) sets.push_back(split_words(flags, option));
  if (!sets.empty() || given == nullptr) return sets;

  const bool has_axes = std::any_of(given->children.begin(), given->children.end(),
                                    [](const node& each) { return each.type == node::kind::list; });
  sets.emplace_back();
  for (const node& axis : has_axes ? given->children : std::vector{*given}) {
    const strings choices = axis.texts();
    if (choices.empty()) axis.refuse("an empty list of flags", R"(write [""] for no flags)");
    if (sets.size() * choices.size() > most_variants) {
      axis.refuse(
          fmt::format("{} has more than the limit of {} combinations", given->key, most_variants),
          "drop an axis, or let `flagrace search` explore the flags");
    }
    std::vector<strings> longer;
    for (const strings& before : sets) {
      for (const std::string& choice : choices) {
        append(longer.emplace_back(before), split_words(choice, axis.place));
      }
    }
    sets = std::move(longer);
  }
  return sets;
}

void read_backends(const node& root, matrix_spec& spec) {
  if (const node* entries = root.find("backend")) {
    if (entries->type == node::kind::text || spec.kind.is_built_in()) {
      entries->refuse("[[backend]] describes the switches of your own code",
                      R"(for flagrace's backends write backends = ["vc", "xsimd"])");
    }
    for (const node& entry : entries->tables()) {
      entry.allow_only({"name", "defines", "configure_args", "env"});
      const node* env = entry.find("env");
      spec.project_backends.push_back({entry.require("name").text(), entry.texts("defines"),
                                       entry.texts("configure_args"),
                                       env != nullptr ? env->pairs() : text_map()});
    }
  }
  strings known;
  for (const project_backend& each : spec.project_backends) {
    if (contains(known, each.name)) {
      root.find("backend")->refuse("two backends are called " + each.name, "rename one");
    }
    known.push_back(each.name);
  }
  if (known.empty()) {
    for (const backend& each : backends()) known.push_back(each.name);
  } else {
    spec.backends = known;
  }

  const bool is_replaced = !spec.asked.backends.empty();
  const strings wanted = is_replaced ? spec.asked.backends : root.texts("backends");
  if (!wanted.empty()) spec.backends.clear();
  for (const std::string& name : wanted) {
    const auto found = std::find_if(known.begin(), known.end(), [&](const std::string& each) {
      return lower(each) == lower(trim(name));
    });
    if (found == known.end()) {
      throw input_error(fmt::format("{}: unknown backend \"{}\"",
                                    is_replaced ? "--backend" : root.find("backends")->place, name),
                        suggest(name, known));
    }
    spec.backends.push_back(*found);
  }
}

void read_precisions(const node& root, matrix_spec& spec) {
  const bool is_replaced = !spec.asked.precisions.empty();
  for (const std::string& given : is_replaced ? spec.asked.precisions : root.texts("precisions")) {
    const std::string place = is_replaced ? "--precision" : root.find("precisions")->place;
    if (!spec.is_lane_kernel()) {
      throw input_error(place + ": only a kernel over <flagrace/kernel.hpp> has a precision",
                        "for other code, add a [[backend]] with its own defines");
    }
    spec.precisions.push_back(lower(trim(given)));
    if (!contains(strings{"float", "double"}, spec.precisions.back())) {
      throw input_error(fmt::format("{}: unknown precision \"{}\"", place, given),
                        "use float or double");
    }
  }
  if (spec.precisions.empty() && spec.is_lane_kernel() && spec.source->has_kernel_template) {
    spec.precisions = {"double", "float"};
  }
}

void read_subject(const node& root, matrix_spec& spec) {
  const node* entries = root.find("workload");
  for (const code_kind& kind : code_kinds) {
    const node* table = root.find(kind.table);
    if (table == nullptr) continue;
    if (entries != nullptr || !spec.kind.is_built_in()) {
      table->refuse("a matrix races one of [[workload]], [source], [cmake] and [command]",
                    "put each in a file of its own");
    }
    if (const node* misplaced = table->find("file_flags"))
      misplaced->refuse("file_flags is no key of [" + kind.table + ']', "write [[file_flags]]");
    spec.kind = kind;
    spec.code = *table;
  }
  if (!spec.kind.is_built_in()) {
    if (!spec.asked.inputs.empty()) {
      throw input_error(
          "--input is for the built-in kernels, and this matrix races your own code",
          spec.kind.has_shell_lines ? "name the input in the line that is run" : arguments_advice);
    }
    spec.code_settings = parse_settings(spec.asked.settings);
    if (auto arch = spec.code_settings.extract("cuda_arch")) spec.cuda_arch = arch.mapped();
    return;
  }
  if (entries == nullptr && spec.asked.inputs.empty()) {
    root.refuse("the matrix has nothing to race",
                "add [[workload]] with kernel = \"particle\", or [source], [cmake] or [command]");
  }
  spec.workloads = make_workloads(entries != nullptr ? entries->tables() : std::vector<node>(),
                                  spec.folder, spec.asked);
  for (const workload_spec& workload : spec.workloads) {
    if (workload.values.is_set("cuda_arch")) spec.cuda_arch = workload.values.text("cuda_arch");
  }
}

void read_keys(const node& root, matrix_spec& spec) {
  const overrides& asked = spec.asked;
  root.allow_only({"backends", "compilers", "flags", "cuda_flags", "common_flags", "baseline",
                   "exclude", "pgo", "revisions", "search", "workload", "backend", "source",
                   "cmake", "command", "file_flags", "precisions"});
  read_subject(root, spec);
  read_backends(root, spec);
  if (root.find("source") != nullptr) spec.source = read_source_table(spec);
  if (const node* entries = root.find("file_flags")) read_file_flags(*entries, spec);
  if (spec.is_lane_kernel() && spec.backends.empty()) {
    spec.backends = {"scalar", "sse", "vc", "xsimd", "highway", "cuda"};
  }

  read_precisions(root, spec);
  spec.compilers = asked.compilers.empty() ? root.texts("compilers") : asked.compilers;
  spec.flags = flag_sets(root.find("flags"), asked.flags, "--flags");
  spec.cuda_flags = flag_sets(root.find("cuda_flags"), asked.cuda_flags, "--cuda-flags");
  if (const node* common = root.find("common_flags")) {
    spec.common_flags = split_words(join(common->texts(), " "), common->place);
  }
  spec.exclude = root.texts("exclude");
  spec.pgo = root.flag("pgo");
  spec.revisions = asked.revisions.empty() ? root.texts("revisions") : asked.revisions;
  if (const node* search = root.find("search")) spec.search = *search;

  const bool is_as_written = asked.backends.empty() && asked.precisions.empty() &&
                             asked.compilers.empty() && asked.flags.empty() &&
                             asked.cuda_flags.empty() && asked.revisions.empty() &&
                             asked.variants.empty();
  spec.baseline = asked.baseline.empty() ? root.text("baseline") : asked.baseline;
  if (!asked.baseline.empty()) {
    spec.baseline_place = "--baseline";
  } else if (!spec.baseline.empty() && is_as_written) {
    spec.baseline_place = root.find("baseline")->place;
  }
}

}  // namespace

fs::path overrides::locate(const fs::path& folder, const std::string& given) const {
  std::error_code absent;
  if (prebuilt && (prebuilt->prefers_copies || !fs::exists(folder / given, absent))) {
    const auto tidy = [](const fs::path& path) { return (path / "").lexically_normal(); };
    for (const auto& [written, copy] : prebuilt->copies) {
      if (tidy(written) == tidy(given)) return copy;
    }
  }
  return folder / given;
}

node matrix_spec::code_with_settings() const {
  node table = code;
  for (const auto& [key, value] : code_settings) {
    // A regular expression may start with a bracket too.
    const bool is_list = starts_with_any(value, R"([" [')");
    node entry = is_list ? parse_toml("list = " + value, "--set").require("list") : node::of(value);
    entry.place = "--set";
    table.set(key, std::move(entry));
  }
  return table;
}

bool matrix_spec::has_check_line() const {
  const node table = code_with_settings();
  return table.find("check_command") != nullptr || table.find("check_output") != nullptr;
}

matrix_spec load_matrix(const std::string& source, const overrides& asked) {
  matrix_spec spec;
  spec.asked = asked;
  spec.folder = asked.directory.empty() ? fs::current_path() : asked.directory;
  read_keys(read_matrix(source, spec), spec);
  return spec;
}

matrix_spec load_matrix(const results::run_info& run) {
  matrix_spec spec{.name = run.name, .folder = run.matrix_folder};
  read_keys(parse_toml(run.matrix, "the run's matrix"), spec);
  return spec;
}

bool matches_any(const strings& patterns, const std::string& name) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

void require_matches(const strings& patterns, const strings& names, std::string_view option) {
  for (const std::string& pattern : patterns) {
    const auto is_match = [&](const std::string& name) { return matches_any({pattern}, name); };
    if (std::none_of(names.begin(), names.end(), is_match)) {
      throw input_error(fmt::format("{}: nothing is called \"{}\"", option, pattern),
                        suggest(pattern, names));
    }
  }
}

std::vector<preset> presets() {
  std::vector<preset> all;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(data_path("presets"), ignored)) {
    const std::string start = read_start(entry.path());
    all.push_back(
        {entry.path().stem(), entry.path(), std::string(trim(start.substr(1, start.find('\n'))))});
  }
  std::sort(all.begin(), all.end(),
            [](const preset& a, const preset& b) { return a.name < b.name; });
  return all;
}

}  // namespace flagrace::matrix
