#include "support/system/file_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

#include "support/error.hpp"
#include "support/system/signals.hpp"

namespace flagrace {

file_lock::file_lock(const fs::path& path)
    : file_(::open(path.c_str(), O_CLOEXEC | (fs::is_directory(path) ? O_RDONLY : O_RDWR | O_CREAT),
                   0666)) {
  if (!file_) {
    throw error(fmt::format("cannot open {}: {}", path.string(), std::strerror(errno)),
                "choose a place that you may write to, on a disk with free space");
  }
}

bool file_lock::try_lock(mode wanted) {
  return ::flock(file_.get(), LOCK_NB | (wanted == mode::shared ? LOCK_SH : LOCK_EX)) == 0 ||
         errno != EWOULDBLOCK;
}

void file_lock::lock(mode wanted) {
  while (!try_lock(wanted)) deadline(0.05).wait({});
}

}  // namespace flagrace
