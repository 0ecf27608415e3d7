#include "matrix/build/cache.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "support/error.hpp"
#include "support/system/environment.hpp"

namespace flagrace::matrix {
namespace {

/// Entries lie one level below this, so that trimming can never reach a file that is not ours.
constexpr const char* entries_folder = "flagrace-entries";

fs::path prepared(const fs::path& root) {
  std::error_code problem;
  fs::create_directories(root / entries_folder, problem);
  if (problem) {
    throw error(fmt::format("cannot create the cache {}: {}", root.string(), problem.message()),
                "name another folder with --cache");
  }
  struct statvfs mount {};
  if (::statvfs(root.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw error(fmt::format("the cache {} is on a file system mounted noexec, so nothing built "
                            "there can run",
                            root.string()),
                "name another folder with --cache");
  }
  return fs::canonical(root);
}

std::uint64_t size_of(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code problem;
  for (fs::recursive_directory_iterator each(folder, problem), end; !problem && each != end;
       each.increment(problem)) {
    std::error_code not_a_file;
    const std::uintmax_t size = each->is_symlink(not_a_file) ? 0 : each->file_size(not_a_file);
    if (!not_a_file) bytes += size;
  }
  return bytes;
}

}  // namespace

fs::path default_cache_folder() {
  if (const fs::path base = environment_value("XDG_CACHE_HOME"); base.is_absolute()) {
    return base / "flagrace";
  }
  if (const fs::path home = environment_value("HOME"); ::access(home.c_str(), W_OK) == 0) {
    return home / ".cache/flagrace";
  }
  if (::access(".", W_OK) == 0) return fs::current_path() / ".cache/flagrace";
  static const scratch_folder until_exit;
  return until_exit.path();
}

build_cache::build_cache(const fs::path& root, std::uint64_t limit_bytes)
    : root_(prepared(root)), limit_bytes_(limit_bytes), in_use_(root_ / "flagrace.lock") {
  in_use_.lock(file_lock::mode::shared);
}

fs::path build_cache::entry(std::string_view kind, std::string_view key) {
  fs::path folder = root_ / entries_folder / fmt::format("{}-{}", kind, key);
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem) {
    throw error(fmt::format("cannot create {}: {}", folder.string(), problem.message()),
                "free some space, or name another folder with --cache");
  }
  fs::last_write_time(folder, fs::file_time_type::clock::now(), problem);
  ours_.insert(folder);
  return folder;
}

fs::path build_cache::entry_holding(fs::path file) {
  for (; file.has_relative_path(); file = file.parent_path()) {
    if (file.parent_path().filename() == entries_folder) return file;
  }
  return {};
}

fs::path build_cache::lost_entry() const {
  std::error_code ignored;
  const auto lost =
      std::ranges::find_if(ours_, [&](const fs::path& each) { return !fs::exists(each, ignored); });
  return lost != ours_.end() ? *lost : fs::path();
}

void build_cache::remove_superseded(const fs::path& entry, const fs::path& current) {
  if (in_use_.try_lock()) {
    std::error_code ignored;
    for (const auto& each : fs::directory_iterator(entry, ignored)) {
      if (each.is_directory(ignored) && each.path() != current)
        fs::remove_all(each.path(), ignored);
    }
  }
  in_use_.lock(file_lock::mode::shared);
}

void build_cache::trim() {
  struct stored {
    fs::file_time_type used;
    fs::path folder;
    std::uint64_t bytes;
  };
  std::vector<stored> entries;
  std::uint64_t total_bytes = 0;
  std::error_code ignored;
  for (const auto& each : fs::directory_iterator(root_ / entries_folder, ignored)) {
    entries.push_back({each.last_write_time(ignored), each.path(), size_of(each.path())});
    total_bytes += entries.back().bytes;
  }
  if (total_bytes <= limit_bytes_) return;

  const bool is_alone = in_use_.try_lock();
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::sort(entries.begin(), entries.end(),
            [](const stored& a, const stored& b) { return a.used < b.used; });
  for (const stored& each : entries) {
    if (total_bytes <= limit_bytes_) break;
    if (ours_.contains(each.folder)) continue;
    if (!is_alone && fs::last_write_time(each.folder, ignored) > yesterday) continue;
    fs::remove_all(each.folder, ignored);
    total_bytes -= each.bytes;
  }
  in_use_.lock(file_lock::mode::shared);
}

}  // namespace flagrace::matrix
