#pragma once

// `choose --export`: all that is needed to build a choice, in one folder.

#include "results/decide/choose.hpp"
#include "support/files.hpp"
#include "support/system/progress.hpp"

namespace flagrace::tools {

/// Writes all but the README, into a folder that is new, empty or an earlier export. Throws
/// input_error for any other.
void write_export(const results::choice& made, const fs::path& folder);

struct proof {
  /// True only if the sources still give the raced code, and the export does not.
  bool has_failed = false;
  /// In whole sentences.
  std::string text;
};

/// Builds the choice through a moved copy of its export, and compares the code with the race's.
proof prove_export(const results::choice& made, const results::measurements& run,
                   const fs::path& folder, progress& report);

}  // namespace flagrace::tools
