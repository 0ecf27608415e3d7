#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::results {

/// Flags that some source files get after a variant's own.
struct file_flags {
  /// A glob of `*` and `?` for the end of a file's path, from a folder's or file's name on. So it
  /// holds wherever the project is, and wherever the compiler runs.
  std::string match;
  strings flags;

  bool covers(const fs::path& file) const;
};

/// The flags of all entries that cover the file, in their order.
strings flags_for_file(const std::vector<file_flags>& entries, const fs::path& file);

/// The entries as a matrix file has them.
std::string file_flags_toml(const std::vector<file_flags>& entries);

}  // namespace flagrace::results
