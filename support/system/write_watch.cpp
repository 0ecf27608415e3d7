#include "support/system/write_watch.hpp"

#include <fnmatch.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <deque>

namespace flagrace {

write_watch::write_watch(const std::vector<fs::path>& trees)
    : events_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  // A quarter of the least that Linux grants a user.
  constexpr std::size_t most_folders = 2048;
  std::error_code unreadable;
  const auto add = [&](const fs::path& folder) {
    const int number = ::inotify_add_watch(events_.get(), folder.c_str(), IN_CLOSE_WRITE);
    return number >= 0 && folders_.emplace(number, fs::canonical(folder, unreadable)).second;
  };
  std::deque<fs::path> left(trees.begin(), trees.end());
  for (; !left.empty() && folders_.size() < most_folders; left.pop_front()) {
    if (!add(left.front())) continue;
    for (fs::directory_iterator at(left.front(), unreadable), end; at != end;
         at.increment(unreadable)) {
      const fs::path name = at->path().filename();
      if (name == ".git" || name == "flagrace-runs" || at->is_symlink(unreadable)) continue;
      if (at->is_directory(unreadable)) left.push_back(at->path());
    }
  }
  if (add(fs::temp_directory_path(unreadable))) temporary_ = folders_.rbegin()->first;
}

std::set<std::string> write_watch::take() {
  std::set<std::string> files;
  alignas(inotify_event) char buffer[1 << 14];
  for (ssize_t size = 0; (size = ::read(events_.get(), buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(at);
      // A compiler that is at work beside us writes each of its temporary files several times.
      const bool counts =
          event.len > 0 && (event.wd != temporary_ || ::fnmatch("cc??????.*", event.name, 0) != 0);
      if (counts) files.insert(folders_[event.wd] / event.name);
      at += sizeof event + event.len;
    }
  }
  return files;
}

}  // namespace flagrace
