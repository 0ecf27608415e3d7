#pragma once

#include <map>
#include <set>
#include <vector>

#include "support/files.hpp"

namespace flagrace {

/// Notices the files that anyone writes in some folders, however briefly they are open.
class write_watch {
 public:
  /// `trees` are watched with the folders in them, nearest first and up to a limit; the folder for
  /// temporary files is watched by itself.
  explicit write_watch(const std::vector<fs::path>& trees);

  /// Those that were written and closed since the last call.
  std::set<std::string> take();

 private:
  unique_fd events_;
  std::map<int, fs::path> folders_;
  int temporary_ = -1;
};

}  // namespace flagrace
