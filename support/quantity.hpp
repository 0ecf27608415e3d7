#pragma once

#include <cstdint>
#include <string_view>

// Quantities as people type them. Each throws an input_error that starts with `place`.
namespace flagrace {

/// `250us`, `1.5 s`, `5m`, `2h`, in seconds. A bare number is seconds. Must be positive.
double parse_seconds(std::string_view text, std::string_view place);

/// `3%` as 0.03. The sign is required, since a bare 0.5 could be either.
double parse_share(std::string_view text, std::string_view place);

std::uint64_t parse_count(std::string_view text, std::string_view place, std::uint64_t least,
                          std::uint64_t most);

/// `500M`, `2GiB`, in bytes. A bare number is bytes.
std::uint64_t parse_bytes(std::string_view text, std::string_view place);

/// A rough wait: `2.5 s`, `40 s`, `12 min`, `3 h`.
std::string duration_text(double seconds);

}  // namespace flagrace
