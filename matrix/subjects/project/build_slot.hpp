#pragma once

#include <optional>

#include "matrix/build/manifest.hpp"
#include "support/system/file_lock.hpp"

namespace flagrace::matrix {

/// A folder in a cache entry where one variant of a project is built, kept for as long as this
/// lives. Runs share a slot that is up to date. One that is not is rebuilt only if no other run is
/// using it; otherwise the entry gets another.
class build_slot {
 public:
  /// `sources` are the files that an up-to-date build must have seen. If there is none, other runs
  /// wait for this entry until `finish`, or until this ends.
  build_slot(const fs::path& entry, const strings& sources, content_hasher& hasher);

  const fs::path& folder() const { return folder_; }
  /// Set if the slot is up to date.
  const std::optional<manifest>& built() const { return built_; }

  /// Marks the slot as unfinished and empties it. With `is_incremental`, the last build is kept if
  /// the time stamps of its inputs can be trusted to show what changed.
  void begin(bool is_incremental);
  void finish(manifest built);

 private:
  std::optional<file_lock> entry_lock_;
  std::optional<file_lock> slot_lock_;
  fs::path folder_;
  std::optional<manifest> built_;
};

}  // namespace flagrace::matrix
