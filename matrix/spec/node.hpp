#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/system/environment.hpp"

namespace flagrace::matrix {

/// A value in a matrix file, and where it stands. Each accessor throws an input_error that names
/// the place if the value is of another kind.
struct node {
  enum class kind { text, literal, list, table };

  kind type = kind::table;
  /// Its key in the table that holds it.
  std::string key;
  /// A string's content, or the spelling of a number or boolean.
  std::string value;
  std::vector<node> children;
  /// `file:line`.
  std::string place;

  /// The table's entry under `name`, in any letter case, or null.
  const node* find(std::string_view name) const;
  const node& require(std::string_view name) const;
  /// Refuses any other key than `known`, naming the nearest.
  void allow_only(const strings& known) const;

  const std::string& text() const;
  bool flag() const;
  double number() const;
  /// A list of strings; a single string counts as a list of one.
  strings texts() const;
  /// A table of strings.
  text_map pairs() const;
  /// `[[name]]` entries; a single `[name]` counts as a list of one.
  std::vector<node> tables() const;

  /// The same for a table's entries, empty where the entry is missing.
  std::string text(std::string_view name) const;
  bool flag(std::string_view name) const;
  strings texts(std::string_view name) const;

  /// Adds an entry to a table, or replaces it.
  void set(std::string name, node entry);
  static node of(std::string text);
  static node of(const strings& texts);

  [[noreturn]] void refuse(const std::string& problem, const std::string& remedy) const;
};

/// Parses the text of a TOML file. `file` is its name in messages.
node parse_toml(const std::string& text, const std::string& file);
std::string to_toml(const node& table);

}  // namespace flagrace::matrix
