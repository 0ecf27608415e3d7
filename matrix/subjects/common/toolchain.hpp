#pragma once

// What a project's own build system must be told to use a variant.

#include "matrix/build/modules.hpp"

namespace flagrace::matrix {

struct toolchain {
  /// For a variant whose compiler is installed.
  toolchain(const variant& which, const build_context& context);

  fs::path cxx;
  /// Its siblings. Each is empty if it is not installed.
  fs::path cc;
  fs::path ar;
  fs::path ranlib;
  bool is_clang = false;

  /// With paths made absolute, since the build runs in another folder.
  strings cxx_flags;
  /// Without those that only C++ knows.
  strings c_flags;

  /// Where files have flags of their own or there is a launcher: scripts that stand for `CC` and
  /// `CXX`.
  text_map scripts;

  /// These tools and flags, for a shell line.
  text_map variables() const;
  /// These tools and flags, each flag as one for linking too.
  results::handover handover() const;
};

}  // namespace flagrace::matrix
