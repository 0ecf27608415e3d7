#include "tools/explain/source_functions.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cctype>
#include <memory>

#include "tools/profile/symbols.hpp"

namespace flagrace::tools {
namespace {

bool has_attribute(Dwarf_Die& entry, unsigned name) {
  return ::dwarf_hasattr_integrate(&entry, name) != 0;
}

std::uint64_t code_bytes_of(Dwarf_Die& entry) {
  std::uint64_t bytes = 0;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = ::dwarf_ranges(&entry, at, &base, &start, &end)) > 0;)
    bytes += end - start;
  return bytes;
}

void add_functions_in(Dwarf_Die scope, const function_place* caller, source_functions& into) {
  for (int status = ::dwarf_child(&scope, &scope); status == 0;
       status = ::dwarf_siblingof(&scope, &scope)) {
    const bool is_inlined = ::dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
    const bool is_defined =
        ::dwarf_tag(&scope) == DW_TAG_subprogram && ::dwarf_hasattr(&scope, DW_AT_declaration) == 0;
    const char* identifier = ::dwarf_diename(&scope);
    if (!(is_inlined || is_defined) || identifier == nullptr ||
        has_attribute(scope, DW_AT_artificial)) {
      add_functions_in(scope, caller, into);
      continue;
    }
    function_place place{source_file_of(scope, DW_AT_decl_file), 0, identifier};
    ::dwarf_decl_line(&scope, &place.line);
    if (!place.identifier.starts_with("operator"))
      place.identifier.resize(std::min(place.identifier.find('<'), place.identifier.size()));
    source_function& function = into[place];
    function.name = name_of_symbol(linkage_name(scope));
    function.is_static = !has_attribute(scope, DW_AT_external);
    if (is_inlined && caller != nullptr) {
      ++function.inlined_copies;
      function.callers[*caller] += code_bytes_of(scope);
    }
    add_functions_in(scope, &place, into);
  }
}

bool is_identifier_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Where a line first has the identifier as that of a function.
std::size_t find_declarator(std::string_view line, const std::string& identifier) {
  for (std::size_t at = 0; (at = line.find(identifier, at)) != line.npos; ++at) {
    const std::string_view after = trim(line.substr(at + identifier.size()));
    const bool starts_word =
        at == 0 || !(is_identifier_letter(line[at - 1]) || line[at - 1] == '~');
    if (starts_word && (after.empty() || contains("(<)", after.substr(0, 1)))) return at;
  }
  return line.npos;
}

/// Goes back over the `a::b<c>::` before a name.
std::size_t start_of_scopes(std::string_view text, std::size_t at) {
  const auto skip_blanks = [&](std::size_t end) {
    while (end > 0 && text[end - 1] == ' ') --end;
    return end;
  };
  while (text.substr(0, skip_blanks(at)).ends_with("::")) {
    at = skip_blanks(skip_blanks(at) - 2);
    for (int depth = 0; at > 0 && (depth > 0 || text[at - 1] == '>'); --at)
      depth += text[at - 1] == '>' ? 1 : text[at - 1] == '<' ? -1 : 0;
    while (at > 0 && is_identifier_letter(text[at - 1])) --at;
  }
  return at;
}

/// `text` ends within the line that defines the function, whose name starts at `at`.
void add_attribute(std::string& text, std::size_t at, const std::string& attribute) {
  at = start_of_scopes(text, at);
  text.insert(at, " __attribute__((" + attribute + ")) ");
  if (!contains(attribute, "noinline")) return;
  constexpr std::string_view forced = "always_inline";
  const std::size_t found = text.find(forced, text.find_last_of(";{}", at) + 1);
  if (found < at) text.replace(found, forced.size(), "noinline");
}

}  // namespace

std::uint64_t source_function::inlined_bytes() const {
  std::uint64_t total = 0;
  for (const auto& [caller, bytes] : callers) total += bytes;
  return inlined_copies == 0 ? 0 : total / inlined_copies;
}

void read_source_functions(const fs::path& object, source_functions& into) {
  // libdw by itself would not apply an object's relocations.
  static const Dwfl_Callbacks callbacks{.find_debuginfo = ::dwfl_standard_find_debuginfo,
                                        .section_address = ::dwfl_offline_section_address};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(::dwfl_begin(&callbacks), ::dwfl_end);
  ::dwfl_report_offline(session.get(), "", object.c_str(), -1);
  ::dwfl_report_end(session.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = ::dwfl_nextcu(session.get(), unit, &bias)) != nullptr;)
    add_functions_in(*unit, nullptr, into);
}

std::string with_attributes(const std::string& preprocessed, const fs::path& folder,
                            const std::map<function_place, std::string>& attributes) {
  std::map<function_place, std::string> left = attributes;
  std::string text;
  function_place here;
  for (std::size_t start = 0, end = 0; start < preprocessed.size(); start = end) {
    end = std::min(preprocessed.find('\n', start), preprocessed.size() - 1) + 1;
    const std::string_view line = std::string_view(preprocessed).substr(start, end - start);
    const std::size_t line_start = text.size();
    text += line;
    // `# 12 "file"` says where the next line comes from.
    if (const std::size_t quote = line.find('"'); line.starts_with("# ") && quote != line.npos) {
      here.line = static_cast<int>(parse_number(line.substr(2, quote - 2)).value_or(0));
      here.file = (folder / line.substr(quote + 1, line.rfind('"') - quote - 1)).lexically_normal();
      continue;
    }
    for (auto it = left.lower_bound(here);
         it != left.end() && it->first.line == here.line && it->first.file == here.file;) {
      const std::size_t at =
          find_declarator(std::string_view(text).substr(line_start), it->first.identifier);
      if (at != text.npos) add_attribute(text, line_start + at, it->second);
      it = at != text.npos ? left.erase(it) : std::next(it);
    }
    ++here.line;
  }
  return text;
}

}  // namespace flagrace::tools
