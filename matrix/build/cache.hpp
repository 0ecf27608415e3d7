#pragma once

#include <cstdint>
#include <set>
#include <string_view>

#include "support/system/file_lock.hpp"

namespace flagrace::matrix {

inline constexpr std::uint64_t default_cache_limit_bytes = std::uint64_t{2} << 30;

/// `$XDG_CACHE_HOME/flagrace`, or `~/.cache/flagrace`.
fs::path default_cache_folder();

/// The folder where builds are kept between runs. Any number of runs may share it.
class build_cache {
 public:
  /// Throws `error` if the folder cannot be written to, or programs cannot run from it.
  explicit build_cache(const fs::path& root, std::uint64_t limit_bytes = default_cache_limit_bytes);

  const fs::path& root() const { return root_; }

  /// The folder of one kind of thing under one key: created if need be, and marked as just used.
  /// Hold a file_lock on its file `lock` while changing what another run could be reading.
  fs::path entry(std::string_view kind, std::string_view key);

  /// The entry that a file lies in, at any depth; empty if it is in none.
  static fs::path entry_holding(fs::path file);

  /// An entry of this run that somebody has deleted; empty if there is none.
  fs::path lost_entry() const;

  /// Removes the folders in `entry` other than `current`, unless another run may be using them.
  void remove_superseded(const fs::path& entry, const fs::path& current);

  /// Removes the entries that were used longest ago until the cache is within its limit. Spares
  /// those of this run and, while other runs are using the cache, all of the last day's.
  void trim();

 private:
  fs::path root_;
  std::uint64_t limit_bytes_;
  file_lock in_use_;
  std::set<fs::path> ours_;
};

}  // namespace flagrace::matrix
