#pragma once

// What a person reads, before it is laid out for a terminal or as Markdown. All text is plain: each
// layout escapes it in its own way.

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "results/summary/summary.hpp"

namespace flagrace::results {

struct heading {
  std::string text;
};

struct paragraph {
  std::string text;
};

/// Labelled lines.
struct facts {
  std::vector<std::pair<std::string, std::string>> lines;
  /// So many of the first lines get copied, and the console does not wrap them.
  std::size_t unbroken = 0;
};

struct column {
  std::string name;
  /// A title over neighbouring columns, such as `real`.
  std::string group;
  bool is_text = false;
};

struct table {
  std::string title;
  std::vector<column> columns;
  std::vector<strings> rows;
};

using document = std::vector<std::variant<heading, paragraph, facts, table>>;

/// Adds the table without the columns that are blank throughout, unless that leaves only one.
void add_table(document& to, table content);

std::string as_console(const document& content);
std::string as_markdown(const document& content);

/// `text` as Markdown that shows just that text, in a table cell or elsewhere.
std::string markdown_text(std::string_view text);

}  // namespace flagrace::results
