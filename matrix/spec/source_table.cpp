#include "matrix/spec/source_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "matrix/spec/spec.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

std::vector<fs::path> read_paths(const matrix_spec& spec, std::string_view key, bool are_folders) {
  std::vector<fs::path> paths;
  for (const std::string& given : spec.code.texts(key)) {
    const fs::path path = fs::absolute(spec.asked.locate(spec.folder, given));
    std::error_code ignored;
    if (!(are_folders ? fs::is_directory(path, ignored) : fs::is_regular_file(path, ignored))) {
      spec.code.require(key).refuse(
          fmt::format("there is no {} \"{}\"", are_folders ? "folder" : "file", given),
          "paths are relative to " + spec.folder.string());
    }
    const auto is_same = [&](const fs::path& other) { return fs::equivalent(path, other); };
    if (std::none_of(paths.begin(), paths.end(), is_same)) paths.push_back(path);
  }
  return paths;
}

/// A library is a name for `-l`, a file, or an argument for the linker such as `-pthread`.
strings read_link_arguments(const matrix_spec& spec) {
  strings arguments;
  const auto search_at_run_time = [&](const fs::path& folder) {
    append(arguments, {"-Xlinker", "-rpath", "-Xlinker", folder});
  };
  for (const fs::path& folder : read_paths(spec, "library_dirs", true)) {
    arguments.push_back("-L" + folder.string());
    search_at_run_time(folder);
  }
  for (const std::string& library : spec.code.texts("libraries")) {
    // Google Benchmark is linked in any case, and our harness has a `main`.
    if (contains({"benchmark", "benchmark_main", "-lbenchmark", "-lbenchmark_main"}, library)) {
      continue;
    }
    const bool is_file = contains(library, "/") || library.ends_with(".a") ||
                         library.ends_with(".o") || contains(library, ".so");
    if (library.starts_with('-') || !is_file) {
      arguments.push_back(library.starts_with('-') ? library : "-l" + library);
      continue;
    }
    const fs::path file = fs::absolute(spec.folder / library);
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
      spec.code.require("libraries")
          .refuse(fmt::format("there is no file \"{}\"", library),
                  R"(give a path, or a name such as "m" for -lm)");
    }
    arguments.push_back(file);
    if (contains(file.filename().string(), ".so")) search_at_run_time(file.parent_path());
  }
  return arguments;
}

/// Whether a file includes our kernel header, itself or through the user's own headers.
bool includes_kernel_header(const fs::path& file, const std::vector<fs::path>& include_dirs,
                            std::set<fs::path>& seen) {
  std::error_code problem;
  if (!fs::is_regular_file(file, problem) || !seen.insert(fs::canonical(file)).second) return false;
  for (const std::string& line : split(decode_text(read_start(file, std::size_t{1} << 20)), "\n")) {
    if (!line.starts_with('#')) continue;
    const strings words = split(line, "#<>\"");
    if (words.size() < 2 || words[0] != "include") continue;
    if (words[1] == "flagrace/kernel.hpp") return true;
    if (includes_kernel_header(file.parent_path() / words[1], include_dirs, seen)) return true;
    for (const fs::path& folder : include_dirs) {
      if (includes_kernel_header(folder / words[1], include_dirs, seen)) return true;
    }
  }
  return false;
}

void read_tolerance(const matrix_spec& spec, source_table& table) {
  const auto take = [&](const std::string& text, const std::string& place) {
    if (!table.is_lane_kernel) {
      throw input_error(place + ": `tolerance` is for a kernel over <flagrace/kernel.hpp>",
                        "a benchmark checks its own result, with state.SkipWithError");
    }
    table.tolerance = parse_number(text).value_or(-1);
    if (table.tolerance < 0 || !std::isfinite(table.tolerance)) {
      throw input_error(fmt::format("{}: a tolerance of \"{}\" will not do", place, text),
                        "give a number of 0 or more, such as 1e-4");
    }
  };
  if (const node* given = spec.code.find("tolerance")) take(given->value, given->place);
  for (const auto& [key, value] : spec.code_settings) {
    if (key != "tolerance") {
      throw input_error(fmt::format("--set: a source has no key \"{}\"", key),
                        "only a lane kernel has one, `tolerance`");
    }
    take(value, "--set");
  }
}

/// A bundle compiles nothing, so other sources than its own would only lend their name to them.
void require_bundled_sources(const source_table& table, const matrix_spec& spec) {
  if (sources_identity(table, spec) == spec.asked.prebuilt->sources_hash) return;
  throw input_error(
      fmt::format("{}: not the source that this bundle was built from", table.files[0].string()),
      "make a new bundle; this one was made by: " + spec.asked.prebuilt->command);
}

}  // namespace

std::string sources_identity(const source_table& table, const matrix_spec& spec) {
  strings all;
  for (const fs::path& file : table.files) all.push_back(hash_of(read_file(file)));
  for (const char* key : {"include_dirs", "defines", "libraries", "library_dirs"}) {
    all.push_back(quote_words(spec.code.texts(key)));
  }
  return hash_of(quote_words(all));
}

source_table read_source_table(const matrix_spec& spec) {
  const node& code = spec.code;
  code.allow_only({"files", "include_dirs", "defines", "libraries", "library_dirs", "run_args",
                   "check_command", "data_files", "tolerance"});
  source_table table{.files = read_paths(spec, "files", false),
                     .defines = code.texts("defines"),
                     .run_args = code.texts("run_args"),
                     .check_command = code.text("check_command")};
  if (table.files.empty()) code.refuse("[source] names no file", R"(add files = ["bench.cpp"])");
  if (spec.asked.prebuilt) {
    require_bundled_sources(table, spec);
    table.is_lane_kernel = spec.asked.prebuilt->is_lane_kernel;
  } else {
    table.include_dirs = read_paths(spec, "include_dirs", true);
    table.link_arguments = read_link_arguments(spec);
    std::set<fs::path> seen;
    table.is_lane_kernel = std::any_of(
        table.files.begin(), table.files.end(),
        [&](const auto& file) { return includes_kernel_header(file, table.include_dirs, seen); });
  }
  for (const std::string key : {"run_args", "check_command"}) {
    if (!table.is_lane_kernel || code.find(key) == nullptr) continue;
    code.require(key).refuse(key + " is for benchmarks, and this source is a lane kernel",
                             "drop it");
  }
  read_tolerance(spec, table);
  return table;
}

}  // namespace flagrace::matrix
