#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace flagrace {

namespace fs = std::filesystem;

/// The bytes of a file. Throws input_error if it cannot be read or is longer than `limit_bytes`.
std::string read_file(const fs::path& path, std::size_t limit_bytes = std::size_t{1} << 31);

/// Up to `size` bytes from the start of a file; empty if it cannot be read.
std::string read_start(const fs::path& path, std::size_t size = 4096);

/// Replaces a file in one step, so that a failure leaves what was there. Creates its folder.
/// A device or pipe, such as /dev/stdout, is written in place.
void write_file(const fs::path& path, std::string_view bytes);

/// The same, for a file that is to be run.
void write_script(const fs::path& path, std::string_view text);

/// Writes all of `bytes` to an open file, or throws an error that names `path`.
void write_all(int descriptor, std::string_view bytes, const fs::path& path);

/// A short name of letters, digits and `._+-` for any text. Different texts get different names.
std::string file_safe(std::string_view text);

/// Owns a file descriptor.
class unique_fd {
 public:
  explicit unique_fd(int descriptor = -1) : descriptor_(descriptor) {}
  unique_fd(unique_fd&& other) noexcept;
  unique_fd& operator=(unique_fd&& other) noexcept;
  ~unique_fd();

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

/// A new, empty folder that is removed with its contents when this goes out of scope.
class scratch_folder {
 public:
  explicit scratch_folder(const fs::path& parent = fs::temp_directory_path());
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace flagrace
