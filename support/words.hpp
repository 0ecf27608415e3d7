#pragma once

// Command lines as text. Inside flagrace they are always lists of words.

#include <string>
#include <string_view>

#include "support/text.hpp"

namespace flagrace {

/// Splits at blanks, honouring quotes and backslashes as a shell does, and expands nothing.
/// Throws an input_error that starts with `place` for an open quote or a control character.
strings split_words(std::string_view text, std::string_view place = "flags");

/// The words, each quoted if need be, so that a shell or `split_words` gives them back.
std::string quote_words(const strings& words);

inline void append(strings& words, const strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace flagrace
