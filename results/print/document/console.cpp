#include <algorithm>

#include "results/print/document/document.hpp"

namespace flagrace::results {
namespace {

constexpr std::size_t page_width = 120;
constexpr std::size_t gap = 2;

std::size_t width_of(std::string_view text) {
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string padded(const std::string& text, std::size_t width, bool to_left) {
  const std::string blanks(width - std::min(width, width_of(text)), ' ');
  return to_left ? text + blanks : blanks + text;
}

void add_line(std::string& out, std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  out += line + '\n';
}

/// Breaks lines after a comma or a semicolon where it can, so that variant names stay whole. What
/// stands in backticks is never broken, so that it can be pasted.
void add_wrapped(std::string& out, std::string prefix, std::string_view text) {
  const std::size_t indent = width_of(prefix);
  const std::size_t room = std::max(page_width - std::min(indent, page_width), page_width / 2);
  while (width_of(text) > room) {
    std::size_t end = text.rfind(' ', room);
    if (end == std::string_view::npos) end = text.find(' ');
    if (end == std::string_view::npos) break;
    for (std::size_t at = end; at > room * 2 / 3; --at) {
      if (text[at] != ' ' || !contains(",;:.", text.substr(at - 1, 1))) continue;
      end = at;
      break;
    }
    if (std::ranges::count(text.substr(0, end), '`') % 2 != 0) {
      const std::size_t opening = text.rfind('`', end);
      end = opening > 0 ? text.rfind(' ', opening) : text.find(' ', text.find('`', end));
      if (end == std::string_view::npos) break;
    }
    add_line(out, prefix.append(text.substr(0, end)));
    text.remove_prefix(end + 1);
    prefix.assign(indent, ' ');
  }
  add_line(out, prefix.append(text));
}

/// Each group's title on a rule across its columns. Widens them if the title needs it.
std::string group_line(const std::vector<column>& columns, std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
    std::size_t span = 0;
    for (; end < columns.size() && columns[end].group == columns[first].group; ++end) {
      span += widths[end] + (end > first ? gap : 0);
    }
    std::string title = printable(columns[first].group);
    const std::size_t length = width_of(title);
    if (length > span) widths[first] += length - span;
    if (!title.empty() && span > length + 1) title += ' ' + std::string(span - length - 1, '-');
    line += padded(title, span, true) + std::string(gap, ' ');
  }
  return line;
}

void add(std::string& out, const table& content) {
  std::vector<strings> lines(1);
  for (const column& it : content.columns) lines[0].push_back(it.name);
  lines.insert(lines.end(), content.rows.begin(), content.rows.end());
  std::vector<std::size_t> widths(content.columns.size());
  for (strings& cells : lines) {
    for (std::size_t at = 0; at < cells.size(); ++at) {
      cells[at] = printable(cells[at]);
      widths[at] = std::max(widths[at], width_of(cells[at]));
    }
  }
  if (!content.title.empty()) add_wrapped(out, "", printable(content.title));
  const std::string groups = group_line(content.columns, widths);
  if (!trim(groups).empty()) add_line(out, groups);
  for (const strings& cells : lines) {
    std::string line;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      line += padded(cells[at], widths[at], content.columns[at].is_text) + std::string(gap, ' ');
    }
    add_line(out, line);
  }
}

void add(std::string& out, const facts& content) {
  std::size_t width = 0;
  for (const auto& line : content.lines) width = std::max(width, width_of(printable(line.first)));
  for (std::size_t at = 0; const auto& [label, text] : content.lines) {
    const std::string prefix = padded(printable(label), width + gap, true);
    if (at++ < content.unbroken) {
      add_line(out, prefix + printable(text));
    } else {
      add_wrapped(out, prefix, printable(text));
    }
  }
}

/// Never wrapped, so that the closing sentence is the last line.
void add(std::string& out, const paragraph& content) { add_line(out, printable(content.text)); }

void add(std::string& out, const heading& content) {
  const std::string line = "== " + printable(content.text) + ' ';
  add_line(out, line + std::string(page_width - std::min(page_width - 2, width_of(line)), '='));
}

}  // namespace

std::string as_console(const document& content) {
  std::string out;
  bool follows_heading = true;
  for (const auto& part : content) {
    if (!follows_heading) out += '\n';
    std::visit([&](const auto& it) { add(out, it); }, part);
    follows_heading = std::holds_alternative<heading>(part);
  }
  return out;
}

}  // namespace flagrace::results
