#pragma once

#include <set>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

struct matrix_spec;

/// A `program` has a `main` of its own, or of a harness that needs no help from ours.
enum class source_kind { lane_kernel, google_benchmark, program };

/// A matrix's `[source]` table, checked. Paths are absolute, and in the working tree.
struct source_table {
  std::vector<fs::path> files;
  std::vector<fs::path> include_dirs;
  strings defines;
  strings link_arguments;
  source_kind kind = source_kind::program;
  /// What the files and the user's own headers include, as they spell it.
  std::set<std::string> includes;
  /// The text of those, less any library's header that lies among them.
  std::string own_text;

  /// The arguments of `main`.
  strings run_args;
  /// For a lane kernel.
  double tolerance = 1e-4;
  /// Whether FLAGRACE_KERNEL is given a template, to be built in each precision.
  bool has_kernel_template = false;

  bool mentions(std::string_view word) const {
    return contains(own_text, word) || contains(join(defines, " "), word);
  }
};

/// The keys that say how a program is run and checked, in `[source]`, `[cmake]` and `[command]`.
strings program_keys();

/// Reads `spec.code` and the `--set` values. Throws input_error.
source_table read_source_table(const matrix_spec& spec);

/// Covers the table's files and what it adds to their build, and not where they are.
std::string sources_identity(const source_table& table, const matrix_spec& spec);

}  // namespace flagrace::matrix
