#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

struct matrix_spec;

/// A matrix's `[source]` table, checked. Paths are absolute, and in the working tree.
struct source_table {
  std::vector<fs::path> files;
  std::vector<fs::path> include_dirs;
  strings defines;
  strings link_arguments;
  /// Whether the files include <flagrace/kernel.hpp>. If not, they hold Google Benchmarks.
  bool is_lane_kernel = false;

  /// For benchmarks: the arguments of their `main`.
  strings run_args;
  std::string check_command;
  /// For a lane kernel.
  double tolerance = 1e-4;
};

/// Reads `spec.code` and the `--set` values. Throws input_error.
source_table read_source_table(const matrix_spec& spec);

/// Covers the table's files and what it adds to their build, and not where they are.
std::string sources_identity(const source_table& table, const matrix_spec& spec);

}  // namespace flagrace::matrix
