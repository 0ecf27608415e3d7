#pragma once

#include "matrix/build/ninja.hpp"
#include "tools/explain/trials.hpp"

namespace flagrace::tools {

/// Calls the compiler as a build did, for other outputs.
class compiler_calls {
 public:
  explicit compiler_calls(trials& session) : session_(session) {}

  /// `words` name the input, and what to do with it.
  void add(const compiled_file& file, const strings& words, const std::string& output);
  /// Makes those that were added, several at once. Returns whether all succeeded.
  bool run();

 private:
  trials& session_;
  std::vector<matrix::build_step> steps_;
};

}  // namespace flagrace::tools
