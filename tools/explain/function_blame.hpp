#pragma once

// Finds the functions of some files whose wrong compilation causes a fault.

#include "tools/explain/trials.hpp"

namespace flagrace::tools {

/// One file as the right build compiled it, and as the wrong one did.
struct file_pair {
  std::string key;
  compiled_file right;
  compiled_file wrong;
};

struct function_question {
  std::vector<file_pair> files;
  bool is_clang = false;
  /// Links these objects by key, with the rest of the wrong build or of the right one, and checks.
  std::function<effect(std::map<std::string, fs::path>, bool is_rest_wrong, const std::string&)>
      trial;
  /// A function that this names is tried first.
  std::string hint;
  /// If so, a function's wrong side is to flush subnormal numbers to zero.
  bool is_about_flushing = false;
};

struct blamed_functions {
  std::vector<results::blamed_function> functions;
  /// The positions of the files that they were compiled in.
  suspect_set files;
};

/// Each was the only wrong code in a build that showed the fault, and a build in which they alone
/// were right did not. Empty if no such functions were found.
blamed_functions blame_functions(const function_question& question, trials& session);

/// The positions of the files that have compiled one of these functions from a header. All that
/// cannot be told are among them.
suspect_set files_holding(const std::vector<results::blamed_function>& functions,
                          const std::vector<file_pair>& files, trials& session);

}  // namespace flagrace::tools
