#pragma once

// How flagrace and a worker talk: lists of strings over a socket. Both ends come from one build.
//
// Requests                                Replies, ended by `done`
//   open COLD_CACHE                         fact KEY VALUE
//   output                                  output BYTES
//   slice FIRST ITEMS LEAD_IN               reading TIMER NUMBERS
//   layers FIRST ITEMS LEAD_IN
//   frames COUNT                            frames REAL_NS... GPU_NS...
//   phases
//   gpu_bytes                               bytes NUMBER
// At any time the worker may say `skipped REASON` or `failed REASON`, and exit.

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flagrace::protocol {

/// Where the worker finds the socket, and the input to map. A program that is timed has its
/// report file in place of the input.
inline constexpr int channel_descriptor = 3;
inline constexpr int input_descriptor = 4;

using message = std::vector<std::string>;

/// A timer's totals over `items`.
struct numbers {
  std::uint64_t items = 1;
  std::optional<double> real_ns;
  std::optional<double> cpu_ns;
  std::optional<double> gpu_ns;
  /// How long the worker has waited for its CPU since the request came.
  std::optional<double> waited_ns;
  bool is_throttled = false;
  std::optional<double> working_set_bytes;
  std::optional<double> dedicated_bytes;
  std::optional<double> shared_bytes;
};

/// What the worker tells of a program that it ran.
struct usage {
  /// On the monotonic clock, in seconds.
  double start = 0;
  double end = 0;
  int process = 0;
  int code = 0;
  int signal = 0;
  /// Of it and its descendants, and the memory of the largest of them.
  double cpu_ns = 0;
  double peak_bytes = 0;
  /// The CPU time of all but its first thread, and how long that one waited for a CPU.
  double helpers_ns = 0;
  double waited_ns = 0;
};

template <class Value>
std::string pack(std::span<const Value> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class Value>
std::vector<Value> unpack(std::string_view bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(Value));
  return values;
}

/// Returns false if the other end is gone.
bool send(int socket, const message& fields);

/// Collects the bytes that arrive, and gives them back as messages.
class inbox {
 public:
  /// Reads once, waiting if nothing is there. Returns false if the other end is gone.
  bool receive(int socket);
  /// The next message, if all of it has come.
  std::optional<message> take();

 private:
  std::string bytes_;
};

}  // namespace flagrace::protocol
