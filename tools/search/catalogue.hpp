#pragma once

// Makes a space from the data files in space/, the user's own flags, and what is installed.

#include <functional>

#include "matrix/build/modules.hpp"
#include "results/decide/limits.hpp"
#include "tools/search/space.hpp"

namespace flagrace::tools {

struct space_options {
  /// The CPU's highest level, as `x86-64-v3`; empty on an architecture without levels.
  std::string isa;
  /// Strict floating point here rules out fused multiply-adds too.
  results::limits allowed;
  bool unsafe_math = false;
  /// The user's own options, each a list of alternatives.
  std::vector<strings> own;
  /// Whether to try nothing else, beyond the optimisation level and the instruction set.
  bool is_only_own = false;
};

/// Adds a matrix's `[search]` table to `options`. Throws input_error.
void read_search_table(const matrix::node& table, space_options& options);

/// Those on PATH that are named as GCC's and Clang's are, each once, with `first` in front.
strings installed_compilers(const std::string& first);

/// Gives back those of some options' choices that a compiler knows.
using choice_filter = std::function<strings(const std::vector<strings>& options)>;

flag_space make_space(const matrix::variant& toolchain, bool is_clang, const space_options& options,
                      const choice_filter& known);

/// Asks the compiler, which is installed, by building an empty program.
strings known_choices(const std::vector<strings>& options, const matrix::variant& toolchain,
                      const matrix::build_context& context);

}  // namespace flagrace::tools
