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
  for (const std::string& given : spec.code_with_settings().texts(key)) {
    const fs::path path = fs::absolute(spec.asked.locate(spec.folder, given));
    std::error_code ignored;
    if (!(are_folders ? fs::is_directory(path, ignored) : fs::is_regular_file(path, ignored))) {
      spec.code_with_settings().require(key).refuse(
          fmt::format("there is no {} \"{}\"", are_folders ? "folder" : "file", given),
          "paths are relative to " + spec.folder.string());
    }
    const auto is_same = [&](const fs::path& other) { return fs::equivalent(path, other); };
    if (std::none_of(paths.begin(), paths.end(), is_same)) paths.push_back(path);
  }
  return paths;
}

bool is_google_benchmark_library(const std::string& name) {
  return contains({"benchmark", "benchmark_main", "-lbenchmark", "-lbenchmark_main"}, name);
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
  for (const std::string& library : spec.code_with_settings().texts("libraries")) {
    // Google Benchmark is linked in any case, and our harness has a `main`.
    if (is_google_benchmark_library(library)) continue;
    const bool is_file = contains(library, "/") || library.ends_with(".a") ||
                         library.ends_with(".o") || contains(library, ".so");
    if (library.starts_with('-') || !is_file) {
      arguments.push_back(library.starts_with('-') ? library : "-l" + library);
      continue;
    }
    const fs::path file = fs::absolute(spec.folder / library);
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
      spec.code_with_settings()
          .require("libraries")
          .refuse(fmt::format("there is no file \"{}\"", library),
                  R"(give a path, or a name such as "m" for -lm)");
    }
    arguments.push_back(file);
    if (contains(file.filename().string(), ".so")) search_at_run_time(file.parent_path());
  }
  return arguments;
}

bool is_test_library(const std::string& header) {
  return header.starts_with("catch2/") ||
         contains({"catch.hpp", "catch_amalgamated.hpp", "nanobench.h", "doctest.h"},
                  fs::path(header).filename().string());
}

/// Notes what a file holds and includes, itself or through the user's own headers.
void scan_file(const fs::path& file, source_table& table, std::set<fs::path>& seen) {
  std::error_code problem;
  if (!fs::is_regular_file(file, problem) || !seen.insert(fs::canonical(file)).second) return;
  const std::string text = decode_text(read_start(file, std::size_t{1} << 20));
  table.own_text += text;
  for (const std::string& line : split(text, "\n")) {
    if (!line.starts_with('#')) continue;
    const strings words = split(line, "#<>\"");
    if (words.size() < 2 || words[0] != "include") continue;
    table.includes.insert(words[1]);
    if (is_test_library(words[1])) continue;
    scan_file(file.parent_path() / words[1], table, seen);
    for (const fs::path& folder : table.include_dirs) scan_file(folder / words[1], table, seen);
  }
}

source_kind kind_of(const source_table& table, const node& code) {
  if (table.includes.contains("flagrace/kernel.hpp")) return source_kind::lane_kernel;
  // The header may come through a folder that only the flags name.
  const bool has_benchmarks =
      table.includes.contains("benchmark/benchmark.h") || table.mentions("benchmark::State") ||
      table.mentions("BENCHMARK_MAIN") ||
      std::ranges::any_of(code.texts("libraries"), is_google_benchmark_library);
  // Without a `main`, the benchmarks may be in a library.
  const bool has_main = table.mentions("main") || table.mentions("MAIN") ||
                        std::ranges::any_of(table.includes, is_test_library) ||
                        code.find("harness") != nullptr;
  return has_benchmarks || !has_main ? source_kind::google_benchmark : source_kind::program;
}

/// Variants are named before a compiler can be asked. In doubt the answer is no, which leaves the
/// kernel in float unless the matrix has `precisions`.
bool registers_a_template(const std::string& text) {
  strings words = {"", ""};
  for (const std::string& line : split(text, "\n")) {
    if (!line.starts_with('#')) append(words, split(line.substr(0, line.find("//")), " \t{:="));
  }
  std::set<std::string> templates;
  std::set<std::string> others;
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (!contains(strings{"struct", "class", "using"}, words[i - 1])) continue;
    (words[i - 2].ends_with('>') ? templates : others).insert(words[i]);
  }
  const strings calls = split(text, "();");
  for (std::size_t i = 1; i < calls.size(); ++i) {
    const std::string name = calls[i].substr(calls[i].rfind(':') + 1);
    if (calls[i - 1].ends_with("FLAGRACE_KERNEL") && templates.contains(name) &&
        !others.contains(name))
      return true;
  }
  return false;
}

/// Refuses the keys that mean nothing for this kind of source.
void require_fitting_keys(const node& code, source_kind kind) {
  strings keys = program_keys();
  keys.emplace_back("run_args");
  for (const std::string& key : keys) {
    const node* given = code.find(key);
    if (given == nullptr) continue;
    if (kind == source_kind::lane_kernel && key != "tolerance")
      given->refuse(key + " is for benchmarks, and this source is a lane kernel", "drop it");
    if (kind == source_kind::google_benchmark && key == "tolerance" &&
        code.find("check_output") == nullptr) {
      given->refuse(
          "`tolerance` is for a kernel over <flagrace/kernel.hpp>, or for output that is compared",
          "a benchmark checks its own result, with state.SkipWithError");
    }
  }
}

double read_tolerance(const node& given) {
  const double tolerance = parse_number(given.value).value_or(-1);
  if (tolerance >= 0 && std::isfinite(tolerance)) return tolerance;
  given.refuse(fmt::format("a tolerance of \"{}\" will not do", given.value),
               "give a number of 0 or more, such as 1e-4");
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
    all.push_back(quote_words(spec.code_with_settings().texts(key)));
  }
  return hash_of(quote_words(all));
}

strings program_keys() {
  return {"check_command", "check_output",   "check_stdout", "tolerance", "absolute_tolerance",
          "ignore_lines",  "ignore_varying", "timer",        "harness",   "pin"};
}

source_table read_source_table(const matrix_spec& spec) {
  const node code = spec.code_with_settings();
  strings keys = {"files",        "include_dirs", "defines",   "libraries",
                  "library_dirs", "run_args",     "data_files"};
  append(keys, program_keys());
  code.allow_only(keys);
  source_table table{.files = read_paths(spec, "files", false),
                     .defines = code.texts("defines"),
                     .run_args = code.texts("run_args")};
  if (table.files.empty()) code.refuse("[source] names no file", R"(add files = ["bench.cpp"])");
  if (spec.asked.prebuilt) {
    require_bundled_sources(table, spec);
    table.kind = spec.asked.prebuilt->kind;
    table.has_kernel_template = spec.asked.prebuilt->has_kernel_template;
  } else {
    table.include_dirs = read_paths(spec, "include_dirs", true);
    table.link_arguments = read_link_arguments(spec);
    std::set<fs::path> seen;
    for (const fs::path& file : table.files) scan_file(file, table, seen);
    table.kind = kind_of(table, code);
    table.has_kernel_template = registers_a_template(table.own_text);
  }
  require_fitting_keys(code, table.kind);
  if (const node* given = code.find("tolerance")) table.tolerance = read_tolerance(*given);
  return table;
}

}  // namespace flagrace::matrix
