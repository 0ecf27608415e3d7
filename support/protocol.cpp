#include "support/protocol.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace flagrace::protocol {
namespace {

// A message is its length, then its fields; a field is its length, then its bytes.

void append_sized(std::string& bytes, std::string_view part) {
  const std::uint64_t size = part.size();
  bytes += pack(std::span(&size, 1));
  bytes += part;
}

std::optional<std::string_view> take_sized(std::string_view& bytes) {
  std::uint64_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (bytes.size() - sizeof size < size) return std::nullopt;
  const std::string_view part = bytes.substr(sizeof size, size);
  bytes.remove_prefix(sizeof size + size);
  return part;
}

}  // namespace

bool send(int socket, const message& fields) {
  std::string body;
  for (const std::string& field : fields) append_sized(body, field);
  std::string bytes;
  append_sized(bytes, body);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool inbox::receive(int socket) {
  char buffer[1 << 16];
  const ssize_t count = ::recv(socket, buffer, sizeof buffer, 0);
  if (count > 0) bytes_.append(buffer, static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<message> inbox::take() {
  std::string_view rest = bytes_;
  auto body = take_sized(rest);
  if (!body) return std::nullopt;
  message fields;
  while (const auto field = take_sized(*body)) fields.emplace_back(*field);
  bytes_.erase(0, bytes_.size() - rest.size());
  return fields;
}

}  // namespace flagrace::protocol
