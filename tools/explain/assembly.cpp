#include "tools/explain/assembly.hpp"

#include <cctype>

namespace flagrace::tools {
namespace {

bool is_name_letter(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return std::isalnum(code) != 0 || code >= 0x80 || letter == '_' || letter == '.' || letter == '$';
}

/// `X` for the line `X:`, and otherwise nothing.
std::string label_in(const std::string& line) {
  std::size_t end = 0;
  while (end < line.size() && is_name_letter(line[end])) ++end;
  const bool is_label = end > 0 && line[end] == ':' && !parse_number(line.substr(0, 1));
  return is_label ? line.substr(0, end) : "";
}

bool holds_data(const std::string& line) {
  return starts_with_any(line,
                         ".long .quad .byte .value .short .word .hword .xword .zero .string .asci");
}

/// The line with each name but the instruction's own replaced by what `rename` makes of it.
std::string renamed(const std::string& line,
                    const std::function<std::string(const std::string&)>& rename) {
  if (starts_with_any(line, ".string .asci .file .ident")) return line;
  std::size_t at = label_in(line).empty() ? std::min(line.find_first_of(" \t"), line.size()) : 0;
  std::string text = line.substr(0, at);
  while (at < line.size()) {
    std::size_t end = at;
    while (line[at] != '$' && end < line.size() && is_name_letter(line[end])) ++end;
    const std::string piece = line.substr(at, std::max<std::size_t>(end - at, 1));
    const bool is_name = end > at && (at == 0 || (line[at - 1] != '%' && line[at - 1] != '@'));
    text += is_name ? rename(piece) : piece;
    at += piece.size();
  }
  return text;
}

}  // namespace

assembly_pair::side::side(const std::string& text) : lines(split(text, "\n")) {
  bool is_read_only = false;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    if (const std::string label = label_in(line); !label.empty()) {
      defined[label] = at;
      if (is_read_only) constants.insert(label);
      continue;
    }
    if (line[0] != '.') continue;
    const strings words = split(line.substr(0, 4096), " \t,");
    const std::string& directive = words[0];
    if (contains(strings{".section", ".text", ".data", ".bss"}, directive))
      is_read_only = contains(line, ".rodata") || contains(line, ".data.rel.ro");
    if (words.size() < 2) continue;
    if (directive == ".globl" || directive == ".weak") globals.insert(words[1]);
    if (directive == ".set" || directive == ".comm") defined[words[1]] = at;
    if (directive == ".comm") variables.insert(words[1]);
    if (directive == ".type" && words.size() > 2)
      (words[2].ends_with("function") ? functions : variables).insert(words[1]);
  }
}

assembly_pair::assembly_pair(const std::string& right, const std::string& wrong,
                             const std::function<bool(const std::string&)>& keeps_convention)
    : right_(right), wrong_(wrong) {
  for (const auto& [name, line] : wrong_.defined) {
    if (!right_.defined.contains(name) || name.starts_with(".L")) continue;
    // The compiler numbers its own tables, and may do so differently each time.
    const bool is_made_up = wrong_.constants.contains(name) && contains(name, ".");
    if (wrong_.globals.contains(name) || (wrong_.variables.contains(name) && !is_made_up) ||
        (wrong_.functions.contains(name) && keeps_convention(name))) {
      shared_.insert(name);
    }
  }
}

std::string assembly_pair::code_of(const side& in, const std::string& function, int depth) const {
  std::map<std::string, std::size_t> numbers;
  const auto meaning = [&](const std::string& name) {
    const auto definition = in.defined.find(name);
    if (definition == in.defined.end() || shared_.contains(name)) return name;
    if (in.functions.contains(name) && depth > 0) return code_of(in, name, depth - 1);
    std::string text = std::to_string(numbers.try_emplace(name, numbers.size()).first->second);
    for (std::size_t at = definition->second + 1; at < in.lines.size(); ++at) {
      if (!holds_data(in.lines[at]) || contains(in.lines[at], ".L")) break;
      text += in.lines[at];
    }
    return text;
  };
  std::string code;
  for (std::size_t at = in.defined.at(function) + 1; at < in.lines.size(); ++at) {
    const std::string& line = in.lines[at];
    if (line.starts_with(".size") && split(line, " \t,").at(1) == function) break;
    if (line[0] != '#' && !starts_with_any(line, ".cfi .p2align .align"))
      code += renamed(line, meaning) + '\n';
  }
  return code;
}

strings assembly_pair::differing() const {
  constexpr int deepest_callee = 2;
  strings names;
  for (const std::string& name : shared_) {
    const auto has_body = [&](const side& in) {
      return in.functions.contains(name) && label_in(in.lines[in.defined.at(name)]) == name;
    };
    if (has_body(right_) && has_body(wrong_) &&
        code_of(right_, name, deepest_callee) != code_of(wrong_, name, deepest_callee)) {
      names.push_back(name);
    }
  }
  return names;
}

void assembly_pair::write(const side& from, const std::set<std::string>& from_wrong,
                          std::string& text) const {
  const bool is_wrong = &from == &wrong_;
  const auto is_passed_over = [&](const std::string& name) {
    return shared_.contains(name) && from_wrong.contains(name) != is_wrong;
  };
  const auto own_name = [&](const std::string& name) {
    const bool is_own =
        from.defined.contains(name) && !shared_.contains(name) && !from.globals.contains(name);
    return is_wrong && is_own ? name + ".wrong" : name;
  };
  for (const std::string& line : from.lines) {
    // What has lost its label stays in the file, and nothing reaches it.
    if (is_passed_over(label_in(line))) continue;
    if (starts_with_any(line, ".size .set .comm") && is_passed_over(split(line, " \t,").at(1)))
      continue;
    // Constructors are to run once.
    const bool is_hook = line.starts_with(".section") &&
                         (contains(line, ".init_array") || contains(line, ".fini_array"));
    text += is_wrong && is_hook ? ".data" : renamed(line, own_name);
    text += '\n';
  }
}

std::string assembly_pair::mixed(const std::set<std::string>& from_wrong) const {
  std::string text;
  write(right_, from_wrong, text);
  write(wrong_, from_wrong, text);
  return text;
}

}  // namespace flagrace::tools
