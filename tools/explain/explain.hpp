#pragma once

#include "matrix/race/run.hpp"

namespace flagrace::tools {

/// The time for each of an explanation's races.
inline constexpr double default_explain_seconds = 6;

/// Each is a variant's name, a glob that matches one, or a set of flags for the baseline's
/// compiler.
struct explain_request {
  std::string variant;
  /// Empty: the baseline.
  std::string against;
};

/// Finds why a variant is wrong or, if it is right, why it is faster or slower. Returns the folder
/// of a run that holds the explanation. Throws input_error.
fs::path explain(const matrix::matrix_spec& spec, const explain_request& request,
                 const matrix::run_options& options, progress& report);

/// If `fast` is wrong beside `base` because of some files: the flags for those that make it right.
std::vector<results::file_flags> safe_file_flags(const matrix::matrix_spec& spec,
                                                 const matrix::variant& base,
                                                 const matrix::variant& fast,
                                                 const matrix::run_options& options,
                                                 progress& report);

}  // namespace flagrace::tools
