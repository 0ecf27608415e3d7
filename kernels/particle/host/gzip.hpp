#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "kernels/kernel.hpp"

struct gzFile_s;

namespace flagrace::particle {

/// A file that may be gzipped, whatever its name. Damage is an input_error that names the line.
class gzip_reader {
 public:
  explicit gzip_reader(fs::path path, kernels::on_progress report = {});
  gzip_reader(const gzip_reader&) = delete;
  gzip_reader& operator=(const gzip_reader&) = delete;
  ~gzip_reader();

  /// Up to `size` bytes from the start of a file; fewer, and no error, if it is damaged or missing.
  static std::string start_of(const fs::path& path, std::size_t size);

  /// The next line, without its end, valid until the next call. False at the end of the file.
  bool next_line(std::string_view& line);
  /// Everything that is left. Refuses more than `limit_bytes`.
  std::string rest(std::size_t limit_bytes);

  /// The number of the last line read, from 1.
  std::size_t line() const { return line_; }

 private:
  bool fill();

  fs::path path_;
  kernels::on_progress report_;
  gzFile_s* file_;
  std::uintmax_t packed_bytes_ = 0;
  std::string buffer_;
  std::size_t at_ = 0;
  std::size_t line_ = 0;
};

}  // namespace flagrace::particle
