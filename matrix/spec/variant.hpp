#pragma once

#include "matrix/spec/backends.hpp"
#include "results/data/run_info.hpp"

namespace flagrace::matrix {

/// One way to build the code.
struct variant {
  std::string name;
  std::string backend_name;
  /// Null if it has none, or if the name is only that of a `[[backend]]` entry.
  const matrix::backend* backend = nullptr;
  /// `float` or `double`; empty if that is no axis.
  std::string precision;
  std::string compiler;
  strings flags;
  strings cuda_flags;
  std::string revision;
  bool pgo = false;
  /// What its `[[backend]]` entry adds to a build.
  strings defines;
  strings configure_args;
  text_map env;
  std::vector<results::file_flags> file_flags;
  /// If given, it is called in place of the compiler for each source file, with the compiler's line
  /// as its arguments.
  fs::path launcher;

  bool is_gpu() const { return backend != nullptr && backend->is_gpu; }
  bool is_peer() const { return backend != nullptr && !backend->peer_of.empty(); }
  /// As a run stores it, before a compiler has been asked about the flags.
  results::variant_info info() const;
};

/// As one would say it: backend, precision, compiler, flags, CUDA flags, `pgo`, `@revision`.
std::string variant_name(const variant& which);

/// The variant with more flags for some files, all the same ones, and a name that says so.
variant with_file_flags(variant which, const std::vector<results::file_flags>& added);

}  // namespace flagrace::matrix
