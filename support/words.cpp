#include "support/words.hpp"

#include <fmt/core.h>

#include <cctype>

#include "support/error.hpp"

namespace flagrace {

strings split_words(std::string_view text, std::string_view place) {
  strings words;
  bool is_in_word = false;
  char open_quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char letter = text[at];
    if (open_quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (open_quote == 0 ? letter == '\'' || letter == '"' : letter == open_quote) {
      open_quote = open_quote == 0 ? letter : '\0';
      continue;
    }
    const bool escapes =
        letter == '\\' && at + 1 < text.size() &&
        (open_quote == 0 || (open_quote == '"' && contains("\"\\$`", text.substr(at + 1, 1))));
    if (escapes) letter = text[++at];
    if (static_cast<unsigned char>(letter) < ' ' && letter != '\t') {
      throw input_error(fmt::format("{}: \"{}\" holds a control character", place, text),
                        "write it on one line");
    }
    words.back() += letter;
  }
  if (open_quote != 0) {
    throw input_error(fmt::format("{}: a quote is left open in: {}", place, text), "close it");
  }
  return words;
}

std::string quote_words(const strings& words) {
  strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

}  // namespace flagrace
