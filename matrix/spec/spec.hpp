#pragma once

#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "matrix/spec/node.hpp"
#include "matrix/spec/source_table.hpp"
#include "matrix/spec/variant.hpp"

namespace flagrace::matrix {

/// A matrix of more variants, or of more workloads, is refused before anything is built.
inline constexpr std::size_t most_variants = 1000;
inline constexpr std::size_t most_workloads = 1000;

/// One input of a built-in kernel.
struct workload_spec {
  std::string name;
  const kernels::kernel* kernel = nullptr;
  /// Empty for the kernel's built-in input.
  fs::path input;
  kernels::settings values;
  std::string input_as_written;
};

/// A `[[backend]]` entry: one setting of the project's own switches.
struct project_backend {
  std::string name;
  strings defines;
  strings configure_args;
  text_map env;
};

/// What a matrix races.
struct code_kind {
  /// The name of the table that describes the user's code. Empty for the built-in kernels.
  std::string table;
  /// Whether the user's build system compiles and links. Otherwise flagrace does, and so can link
  /// in several layouts and make a bundle.
  bool builds_itself = false;
  /// Whether shell lines run it. Their output is compared only on request.
  bool has_shell_lines = false;

  bool is_built_in() const { return table.empty(); }
};

/// Modules that were built elsewhere, as a bundle holds them, and what it knows of their matrix.
struct prebuilt_modules {
  fs::path folder;
  /// The command that built them, quoted as for a shell.
  std::string command;
  std::string default_compiler;
  /// Those of the matrix that were installed.
  strings compilers;
  /// For a `[source]` matrix: what its table and files were, and what kind of code they held.
  std::string sources_hash;
  source_kind kind = source_kind::program;
  bool has_kernel_template = false;
  /// A copy for each path as the user wrote it.
  std::map<std::string, fs::path> copies;
  /// Whether to take a copy even where the original exists.
  bool prefers_copies = false;
};

/// What the command line replaces in a matrix, or selects from it.
struct overrides {
  strings backends;
  strings precisions;
  strings compilers;
  strings flags;
  strings cuda_flags;
  strings revisions;
  strings inputs;
  /// `KEY=VALUE`.
  strings settings;
  std::string baseline;
  /// Names or globs.
  strings variants;
  strings workloads;
  /// A regular expression over the names of the user's benchmarks.
  std::string filter;
  /// In place of a matrix: the lines of a `[command]` in the current folder.
  std::string build_line;
  strings run_lines;
  /// What the paths above are relative to. Empty: the current folder.
  fs::path directory;
  /// If set, nothing is compiled.
  std::optional<prebuilt_modules> prebuilt;

  /// `folder / given`; or, if nothing is there, the copy that came with the prebuilt modules.
  fs::path locate(const fs::path& folder, const std::string& given) const;
};

/// A matrix as it was asked for, checked, with the command line applied.
struct matrix_spec {
  std::string name;
  /// What the matrix's relative paths, and those in flags, are relative to.
  fs::path folder;
  /// The file that MATRIX named. Empty for a preset.
  fs::path file;
  std::string file_as_written;
  /// Whether flagrace made it up, for a source file or for --build and --run.
  bool is_implied = false;

  /// The axes. An empty one is one that the matrix does not have.
  strings backends;
  std::vector<project_backend> project_backends;
  strings precisions;
  strings compilers;
  std::vector<strings> flags;
  std::vector<strings> cuda_flags;
  strings revisions;
  bool pgo = false;

  /// If not empty, these stand in place of the axes' combinations, as a search's candidates do.
  std::vector<variant> only_variants;

  strings common_flags;
  std::vector<results::file_flags> file_flags;
  /// Where the matrix has each of them.
  strings file_flags_places;
  std::string cuda_arch;
  std::string baseline;
  /// Where the baseline was named. Empty if it may have been overridden out of the matrix.
  std::string baseline_place;
  strings exclude;
  /// The `[search]` table, which only `flagrace search` reads.
  node search;
  overrides asked;

  code_kind kind;
  /// Either workloads of the built-in kernels,
  std::vector<workload_spec> workloads;
  /// or the table of the user's own code and the `--set` values. A `[source]` table is also read.
  node code;
  text_map code_settings;
  std::optional<source_table> source;

  node code_with_settings() const;
  /// With just these variants, each name once, and `first` as the baseline.
  matrix_spec narrowed_to(const variant& first, const std::vector<variant>& others) const;
  /// With just this workload.
  matrix_spec narrowed_to(const std::string& workload) const;
  bool is_lane_kernel() const { return source && source->kind == source_kind::lane_kernel; }
  /// Whether its code runs in our worker, and is no program of its own.
  bool is_kernel() const { return kind.is_built_in() || is_lane_kernel(); }
  /// Whether a line of the user's checks, which may build and run other code than is raced.
  bool has_check_line() const;
  std::string default_compiler() const {
    return asked.prebuilt ? asked.prebuilt->default_compiler : system_compiler();
  }
};

/// Reads a preset, a TOML file or a source file; or, if `source` is empty, the lines in `asked`.
/// Throws input_error.
matrix_spec load_matrix(const std::string& source, const overrides& asked = {});

/// The matrix that a run has stored.
matrix_spec load_matrix(const results::run_info& run);

/// The axis of a matrix that names no flags.
inline const std::vector<strings> default_flags = {{"-O2"}, {"-O3"}, {"-O3", "-march=native"}};

/// Every combination of the matrix's axes, less those excluded or not selected. Without compilers,
/// that axis is the system's.
std::vector<variant> expand_variants(const matrix_spec& spec);

/// The name of the variant that the others are compared with.
std::string baseline_of(const matrix_spec& spec, const std::vector<variant>& variants);

/// The text of a matrix file that asks for the same.
std::string matrix_text(const matrix_spec& spec);

/// The same for a matrix that `is_implied`, as a start for the user. It works from any folder.
std::string starter_text(const matrix_spec& spec);

/// Whether `name` is one of `patterns`, or matches one as a glob.
bool matches_any(const strings& patterns, const std::string& name);

/// Throws an input_error for a pattern of `option` that matches none of `names`.
void require_matches(const strings& patterns, const strings& names, std::string_view option);

struct preset {
  std::string name;
  fs::path file;
  /// The comment on its first line.
  std::string summary;
};
std::vector<preset> presets();

/// For a user who tries to give a source file's program its arguments in another way.
inline constexpr const char* arguments_advice =
    R"(a source file's program gets its arguments from --set 'run_args=["in.dat", "100"]')";

}  // namespace flagrace::matrix
