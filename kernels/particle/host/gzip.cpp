#include "kernels/particle/host/gzip.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "support/error.hpp"

namespace flagrace::particle {
namespace {

/// Events pack to about a quarter. A small file may unpack to `free_bytes` in any case.
constexpr int most_expansion = 100;
constexpr double free_bytes = 1 << 20;

[[noreturn]] void fail_to_read(const fs::path& path) {
  throw input_error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)),
                    "check the path and its permissions");
}

}  // namespace

gzip_reader::gzip_reader(fs::path path, kernels::on_progress report)
    : path_(std::move(path)), report_(std::move(report)), file_(gzopen(path_.c_str(), "rbe")) {
  if (file_ == nullptr) fail_to_read(path_);
  std::error_code no_size;
  packed_bytes_ = fs::file_size(path_, no_size);
  if (no_size) packed_bytes_ = 0;
}

gzip_reader::~gzip_reader() { gzclose(file_); }

std::string gzip_reader::start_of(const fs::path& path, std::size_t size) {
  gzFile file = gzopen(path.c_str(), "rbe");
  if (file == nullptr) return {};
  std::string bytes(size, '\0');
  bytes.resize(gzfread(bytes.data(), 1, size, file));
  gzclose(file);
  return bytes;
}

/// Appends to the buffer. False at the end of a sound file.
bool gzip_reader::fill() {
  char chunk[1 << 16];
  const int count = gzread(file_, chunk, sizeof chunk);
  if (count > 0) {
    buffer_.append(chunk, static_cast<std::size_t>(count));
    const auto packed = static_cast<double>(gzoffset(file_));
    if (static_cast<double>(gztell(file_)) > free_bytes + most_expansion * packed) {
      throw input_error(fmt::format("{}: it unpacks to more than the limit of {} times its size",
                                    path_.string(), most_expansion),
                        "check that it is the right file; if it is, unpack it with gunzip");
    }
    if (report_ && packed_bytes_ > 0) report_(packed / static_cast<double>(packed_bytes_));
    return true;
  }
  int status = Z_OK;
  gzerror(file_, &status);
  if (status == Z_OK) return false;
  if (status == Z_ERRNO) fail_to_read(path_);
  const std::string_view unread = std::string_view(buffer_).substr(at_);
  const auto lines = static_cast<std::size_t>(std::count(unread.begin(), unread.end(), '\n'));
  throw input_error(fmt::format("{}:{}: the gzip data is {}", path_.string(), line_ + lines + 1,
                                status == Z_BUF_ERROR ? "truncated" : "damaged"),
                    "copy or write the file again");
}

bool gzip_reader::next_line(std::string_view& line) {
  constexpr std::size_t longest_line = 16 << 20;
  std::size_t end = buffer_.find('\n', at_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(at_, 0));
    const std::size_t searched = buffer_.size();
    if (searched > longest_line) {
      throw input_error(fmt::format("{}:{}: the line is longer than the limit of {} MiB",
                                    path_.string(), line_ + 1, longest_line >> 20),
                        "check that it is the right file");
    }
    if (!fill()) {
      if (buffer_.empty()) return false;
      buffer_ += '\n';
    }
    end = buffer_.find('\n', searched);
  }
  line = std::string_view(buffer_).substr(at_, end - at_);
  at_ = end + 1;
  ++line_;
  return true;
}

std::string gzip_reader::rest(std::size_t limit_bytes) {
  buffer_.erase(0, std::exchange(at_, 0));
  bool is_too_long = packed_bytes_ > limit_bytes;
  while (!is_too_long && fill()) is_too_long = buffer_.size() > limit_bytes;
  if (is_too_long) {
    throw input_error(fmt::format("{}: longer than the limit of {} MiB, unpacked", path_.string(),
                                  limit_bytes >> 20),
                      "use a part of the file");
  }
  return std::exchange(buffer_, {});
}

}  // namespace flagrace::particle
