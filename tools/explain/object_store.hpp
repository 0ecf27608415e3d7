#pragma once

// The objects of one build, kept by a launcher that stands before the compiler. Another build of
// any kind can then be handed objects from several, and compiles nothing.

#include <map>

#include "matrix/spec/spec.hpp"

namespace flagrace::tools {

/// One source file, as one build compiled it.
struct compiled_file {
  fs::path source;
  fs::path object;
  /// Where the compiler ran, and its line without the source, the output and `-c`.
  fs::path folder;
  strings call;

  bool is_c() const;
};

/// By a key that is the same in every variant's build.
using compiled_files = std::map<std::string, compiled_file>;

/// Makes `store` a folder that keeps what is compiled, and returns its launcher. `varying` are the
/// flags that the builds differ in.
fs::path keeping_launcher(const fs::path& store, const strings& varying);
compiled_files kept_files(const fs::path& store);

/// The same for one that hands out these objects, by key.
fs::path handing_launcher(const fs::path& store, const strings& varying,
                          const std::map<std::string, fs::path>& objects);

/// In how many functions two builds of a file differ, at the least 1. Zero if their code is the
/// same.
std::size_t changed_functions(const compiled_file& one, const compiled_file& other);

/// A file's name within the user's project, or within flagrace's own sources.
std::string name_in_project(const fs::path& file, const matrix::matrix_spec& spec);

}  // namespace flagrace::tools
