#pragma once

// The flags that a search may try.

#include <string>
#include <vector>

#include "matrix/spec/node.hpp"

namespace flagrace::tools {

/// One choice on each axis, by position.
using flag_point = std::vector<std::size_t>;

class flag_space {
 public:
  /// Each axis lists alternatives, the plainest first. The axes most likely to matter come first.
  /// `start` is where the search begins.
  flag_space(std::vector<strings> axes, flag_point start);

  const flag_point& start() const { return start_; }
  /// The plainest choice on every axis.
  flag_point plainest() const { return flag_point(axes_.size()); }
  std::string flags(const flag_point& point) const;
  const std::string& choice(const flag_point& point, std::size_t axis) const {
    return axes_[axis][point[axis]];
  }

  /// The points that differ on one axis: each axis's first alternative, then each one's second.
  std::vector<flag_point> neighbours(const flag_point& point) const;
  /// Those of them that are plainer.
  std::vector<flag_point> simplifications(const flag_point& point) const;

 private:
  std::vector<strings> axes_;
  flag_point start_;
};

struct space_options {
  bool is_clang = false;
  /// The CPU's highest level, as `x86-64-v3`; empty on another architecture.
  std::string isa;
  bool unsafe_math = false;
  /// The user's own axes, in place of all but the optimisation level and the instruction set.
  std::vector<strings> own;
};

flag_space make_space(const space_options& options);

/// Reads a matrix's `[search]` table into `options`. Throws input_error.
void read_search_table(const matrix::node& table, space_options& options);

}  // namespace flagrace::tools
