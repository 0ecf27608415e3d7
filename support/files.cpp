#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "support/error.hpp"
#include "support/hash.hpp"

namespace flagrace {
namespace {

[[noreturn]] void fail_to_write(const fs::path& path, int cause) {
  const bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw error(fmt::format("cannot write {}: {}", path.string(), std::strerror(cause)),
              is_full ? "free some space on that disk" : "choose a place that you may write to");
}

/// Reads to the end of the file, but no more than `most` bytes. Returns false on an error.
bool read_up_to(const fs::path& path, std::size_t most, std::string& bytes) {
  const unique_fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return false;
  char buffer[1 << 16];
  while (bytes.size() < most) {
    const ssize_t count = ::read(file.get(), buffer, std::min(sizeof buffer, most - bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.append(buffer, static_cast<std::size_t>(count));
  }
  return true;
}

void write_in_place(const fs::path& path, std::string_view bytes, const fs::path& shown) {
  const unique_fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) fail_to_write(shown, errno);
  write_all(file.get(), bytes, shown);
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit_bytes) {
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(path, no_size);
  const bool is_too_long = !no_size && size > limit_bytes;
  std::string bytes;
  if (!no_size && !is_too_long) bytes.reserve(size);
  if (!is_too_long && !read_up_to(path, limit_bytes + 1, bytes)) {
    throw input_error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)),
                      "check the path and its permissions");
  }
  if (is_too_long || bytes.size() > limit_bytes) {
    throw input_error(
        fmt::format("{}: longer than the limit of {} MiB", path.string(), limit_bytes >> 20),
        "check that it is the right file, or use a part of it");
  }
  return bytes;
}

std::string read_start(const fs::path& path, std::size_t size) {
  std::string bytes;
  return read_up_to(path, size, bytes) ? bytes : std::string();
}

void write_all(int descriptor, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_to_write(path, errno);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code problem;
  const fs::file_status status = fs::status(path, problem);
  if (fs::exists(status) && !fs::is_regular_file(status)) return write_in_place(path, bytes, path);
  // Renaming onto a symbolic link would replace the link and not the file.
  const fs::path target = fs::exists(status) ? fs::canonical(path) : path;
  if (target.has_parent_path()) fs::create_directories(target.parent_path(), problem);
  const fs::path draft = fmt::format("{}.{}.part", target.string(), ::gettid());
  try {
    write_in_place(draft, bytes, path);
    if (fs::exists(status)) fs::permissions(draft, status.permissions(), problem);
    if (::rename(draft.c_str(), target.c_str()) != 0) fail_to_write(path, errno);
  } catch (const error&) {
    fs::remove(draft, problem);
    throw;
  }
}

void write_script(const fs::path& path, std::string_view text) {
  write_file(path, text);
  fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

std::string file_safe(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string name;
  // A space becomes `_`, so a text that holds `_` itself needs the hash to stay apart.
  bool is_reversible = !text.empty() && text.size() <= longest;
  for (const char letter : text.substr(0, longest)) {
    const bool is_kept = (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
                         (letter >= 'A' && letter <= 'Z') || letter == '+' ||
                         (!name.empty() && (letter == '.' || letter == '-'));
    is_reversible = is_reversible && (is_kept || letter == ' ');
    name += is_kept ? letter : '_';
  }
  return is_reversible ? name : name + '-' + hash_of(text).substr(0, 8);
}

unique_fd::unique_fd(unique_fd&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

unique_fd& unique_fd::operator=(unique_fd&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

unique_fd::~unique_fd() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

scratch_folder::scratch_folder(const fs::path& parent) {
  std::error_code problem;
  fs::create_directories(parent, problem);
  std::string name = fs::absolute(parent / "flagrace-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) fail_to_write(parent, errno);
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace flagrace
