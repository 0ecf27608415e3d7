// The only file that knows toml++.

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "matrix/spec/node.hpp"
#include "support/error.hpp"

namespace flagrace::matrix {
namespace {

node from_library(const toml::node& source, std::string_view key, const std::string& file) {
  node made{.key = std::string(key),
            .place = fmt::format("{}:{}", file, source.source().begin.line)};
  if (const auto* table = source.as_table()) {
    for (const auto& [name, child] : *table) {
      made.children.push_back(from_library(child, name.str(), file));
    }
  } else if (const auto* list = source.as_array()) {
    made.type = node::kind::list;
    for (const auto& child : *list) made.children.push_back(from_library(child, key, file));
  } else if (const auto* text = source.as_string()) {
    made.type = node::kind::text;
    made.value = text->get();
  } else {
    made.type = node::kind::literal;
    if (const auto* whole = source.as_integer()) made.value = std::to_string(whole->get());
    if (const auto* real = source.as_floating_point()) made.value = fmt::format("{}", real->get());
    if (const auto* flag = source.as_boolean()) made.value = flag->get() ? "true" : "false";
    if (made.value.empty()) made.refuse("a date or time is of no use here", "put it in quotes");
  }
  return made;
}

/// toml++ limits the nesting of brackets, and overflows its stack on that of `a.b.c...`.
void refuse_deep_keys(std::string_view text, const std::string& file) {
  constexpr int most_parts = 16;
  int parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'') {
      const std::string quote(text.substr(at).starts_with(std::string(3, letter)) ? 3 : 1, letter);
      for (at += quote.size(); at < text.size() && !text.substr(at).starts_with(quote); ++at)
        at += letter == '"' && text[at] == '\\' ? 1 : 0;
      // Quotes before the closing three belong to the text.
      if (quote.size() == 3) at = std::min(text.find_first_not_of(letter, at), text.size()) - 1;
    } else if (letter == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (letter == '\n' || letter == ',' || letter == '=') {
      parts = 1;
    } else if (letter == '.' && ++parts > most_parts) {
      throw input_error(fmt::format("{}:{}: a key has more than the limit of {} parts", file,
                                    1 + std::ranges::count(text.substr(0, at), '\n'), most_parts),
                        "if this is a value, put it in quotes");
    }
  }
}

toml::table to_table(const node& source);

toml::array to_array(const node& source) {
  toml::array list;
  for (const node& child : source.children) {
    if (child.type == node::kind::table) {
      list.push_back(to_table(child));
    } else if (child.type == node::kind::list) {
      list.push_back(to_array(child));
    } else {
      list.push_back(child.value);
    }
  }
  return list;
}

// Numbers and booleans are written as strings, which the reader takes as well.
toml::table to_table(const node& source) {
  toml::table table;
  for (const node& child : source.children) {
    if (child.type == node::kind::table) {
      table.insert(child.key, to_table(child));
    } else if (child.type == node::kind::list) {
      table.insert(child.key, to_array(child));
    } else {
      table.insert(child.key, child.value);
    }
  }
  return table;
}

}  // namespace

node parse_toml(const std::string& text, const std::string& file) {
  refuse_deep_keys(text, file);
  try {
    return from_library(toml::parse(text), "", file);
  } catch (const toml::parse_error& problem) {
    const bool has_curly_quotes = contains(text, "“") || contains(text, "‘");
    throw input_error(fmt::format("{}:{}:{}: {}", file, problem.source().begin.line,
                                  problem.source().begin.column, problem.description()),
                      has_curly_quotes
                          ? "replace the curly quotes with straight ones"
                          : R"(a matrix is TOML in UTF-8, with lines like flags = ["-O2", "-O3"])");
  }
}

std::string to_toml(const node& table) {
  std::ostringstream text;
  text << to_table(table) << '\n';
  return text.str();
}

}  // namespace flagrace::matrix
