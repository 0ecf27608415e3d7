#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flagrace {

using strings = std::vector<std::string>;
using text_map = std::map<std::string, std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains(const strings& list, std::string_view entry);

/// `starts` are separated by blanks.
bool starts_with_any(std::string_view text, std::string_view starts);

/// The trimmed, non-empty pieces between any of `separators`.
strings split(std::string_view text, std::string_view separators);
std::string join(const strings& pieces, std::string_view separator);

/// With every `from`, which is not empty, turned into `to`.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// The whole of `text`, blanks aside, as a number. Independent of the locale; reads nan and inf.
std::optional<double> parse_number(std::string_view text);

/// Text as editors save it (UTF-8 or UTF-16 with a BOM; CRLF or CR) as plain UTF-8 with LF.
std::string decode_text(std::string bytes);

/// `text` with control characters and invalid UTF-8 spelled out, so it cannot drive a terminal.
std::string printable(std::string_view text);

/// Why a regular expression is too much for a library that compiles it by recursion; or nothing.
std::string excess_of_regex(std::string_view pattern, std::size_t longest);

/// `word`, in quotes if need be, so that a shell reads it as that one word.
std::string shell_word(std::string_view word);

/// A remedy for a mistyped name: the nearest of `known` if one is close, and otherwise the list.
std::string suggest(std::string_view typed, const strings& known);

}  // namespace flagrace
