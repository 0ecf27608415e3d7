#pragma once

// A bundle is an installation that holds built modules in place of the sources to build them from:
//
//   flagrace              the script that starts bin/flagrace with the bundle's libraries
//   bundle.toml           the index below
//   bin/, libexec/, share/
//   bundled-libraries/    what the programs and modules load, glibc and the GPU driver aside
//   modules/<key>/        one module, or why it could not be built
//   files/                the matrix and its inputs, each under the whole path that it had

#include <string>

#include "matrix/spec/spec.hpp"

namespace flagrace::tools {

struct bundle_index {
  /// In the file, its copies are the absolute paths that they were made from.
  matrix::prebuilt_modules modules;
  /// The oldest glibc that runs all of it, as `2.34`.
  std::string glibc;
  /// Where the matrix's relative paths started.
  fs::path matrix_folder;
};

void write_bundle_index(const fs::path& bundle, const bundle_index& index);
/// Nothing unless the folder is a bundle. Throws `error` if glibc is too old for it.
std::optional<bundle_index> read_bundle_index(const fs::path& bundle);

/// Where `bundle` keeps its copy of an absolute path.
fs::path bundled_copy(const fs::path& bundle, const fs::path& original);

}  // namespace flagrace::tools
