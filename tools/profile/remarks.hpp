#pragma once

// What the compiler says about the loops that it did and did not vectorise.

#include <map>
#include <string>

#include "matrix/build/modules.hpp"

namespace flagrace::tools {

/// By the end of a loop's path and its first line: why it was not vectorised, or nothing if it was.
using loop_remarks = std::map<std::pair<std::string, int>, std::string>;

struct compiler_remarks {
  loop_remarks loops;
  /// Whether GCC vectorised by its cost model `very-cheap`.
  bool has_strict_cost_model = false;
};

/// The flags that make a compiler write its remarks. They leave the code as it is.
strings remark_flags(const matrix::compiler_probe& compiler, const fs::path& gcc_file);

/// Reads `gcc_file`, or for Clang the records beside the objects of `module`.
loop_remarks read_remarks(const matrix::built_module& module, const fs::path& gcc_file);

void parse_gcc_remarks(std::string_view text, loop_remarks& remarks);
void parse_clang_remarks(std::string_view yaml, loop_remarks& remarks);

}  // namespace flagrace::tools
