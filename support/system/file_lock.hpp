#pragma once

#include "support/files.hpp"

namespace flagrace {

/// An advisory lock on a file or folder, which the system lets go of however the process ends.
/// Where the file system has no locks, every attempt succeeds.
class file_lock {
 public:
  enum class mode { shared, exclusive };

  /// Creates the file if it is missing. Takes no lock yet.
  explicit file_lock(const fs::path& path);

  /// Takes the lock, or changes its mode. If that fails, no lock is held any more.
  bool try_lock(mode wanted = mode::exclusive);
  /// Waits for the lock. Ctrl-C ends the wait.
  void lock(mode wanted = mode::exclusive);

 private:
  unique_fd file_;
};

}  // namespace flagrace
