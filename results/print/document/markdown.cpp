#include "results/print/document/document.hpp"

namespace flagrace::results {
namespace {

std::string text_of(const heading& content) { return "## " + markdown_text(content.text) + '\n'; }

std::string text_of(const paragraph& content) { return markdown_text(content.text) + '\n'; }

std::string text_of(const facts& content) {
  std::string out;
  for (const auto& line : content.lines) {
    out += "- **" + markdown_text(line.first) + "**: " + markdown_text(line.second) + '\n';
  }
  return out;
}

std::string text_of(const table& content) {
  std::string out = content.title.empty() ? "" : markdown_text(content.title) + "\n\n";
  std::string rule = "|";
  out += '|';
  for (const column& it : content.columns) {
    out += ' ' + markdown_text(trim(it.group + ' ' + it.name)) + " |";
    rule += it.is_text ? "---|" : "--:|";
  }
  out += '\n' + rule + '\n';
  for (const strings& cells : content.rows) {
    out += '|';
    for (const std::string& cell : cells) out += ' ' + markdown_text(cell) + " |";
    out += '\n';
  }
  return out;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    if (letter == '<' || letter == '>' || letter == '&') {
      out += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (contains("\\`*_[]|~#$", {&letter, 1})) out += '\\';
    out += letter;
  }
  return out;
}

std::string as_markdown(const document& content) {
  std::string out;
  for (const auto& part : content) {
    if (!out.empty()) out += '\n';
    out += std::visit([](const auto& it) { return text_of(it); }, part);
  }
  return out;
}

}  // namespace flagrace::results
