#include "tools/profile/debug_info.hpp"

#include <dwarf.h>
#include <fcntl.h>

namespace flagrace::tools {
namespace {

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

/// A relative one starts where the compiler ran.
std::string whole_path(Dwarf_Die& unit, const char* file) {
  Dwarf_Attribute folder;
  if (file == nullptr) return {};
  return (fs::path(text_of(::dwarf_formstring(::dwarf_attr(&unit, DW_AT_comp_dir, &folder)))) /
          file)
      .lexically_normal();
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  ::dwarf_formudata(::dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

int add_function(Dwarf_Die* function, void* all) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = ::dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
    static_cast<std::map<Dwarf_Addr, Dwarf_Die>*>(all)->emplace(start, *function);
  }
  return DWARF_CB_OK;
}

}  // namespace

std::string linkage_name(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* name =
      ::dwarf_formstring(::dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return text_of(name != nullptr ? name : ::dwarf_diename(&function));
}

std::string source_file_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (::dwarf_formudata(::dwarf_attr_integrate(&entry, attribute, &found), &number) != 0) return {};
  ::dwarf_getsrcfiles(::dwarf_diecu(&entry, &unit, nullptr, nullptr), &files, nullptr);
  return whole_path(unit, ::dwarf_filesrc(files, number, nullptr, nullptr));
}

debug_info::debug_info(const fs::path& binary)
    : file_(::open(binary.c_str(), O_RDONLY | O_CLOEXEC)),
      dwarf_(::dwarf_begin(file_.get(), DWARF_C_READ), ::dwarf_end) {
  Dwarf_Die root;
  for (Dwarf_CU* unit = nullptr;
       ::dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0;) {
    ::dwarf_getfuncs(&root, add_function, &functions_, 0);
  }
}

std::vector<source_frame> debug_info::frames_at(std::uint64_t address) const {
  const auto after = functions_.upper_bound(address);
  if (after == functions_.begin()) return {};
  Dwarf_Die scope = std::prev(after)->second;
  if (::dwarf_haspc(&scope, address) != 1) return {};
  Dwarf_Die root;
  ::dwarf_diecu(&scope, &root, nullptr, nullptr);

  std::vector<source_frame> frames = {{linkage_name(scope)}};
  const auto stand_at = [&](const std::string& file, int line) {
    frames.back().file = file;
    frames.back().line = line;
  };
  for (int status = ::dwarf_child(&scope, &scope); status == 0;) {
    const bool is_around = ::dwarf_haspc(&scope, address) == 1;
    if (is_around && ::dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
      stand_at(source_file_of(scope, DW_AT_call_file),
               static_cast<int>(number_of(scope, DW_AT_call_line)));
      frames.push_back({linkage_name(scope)});
    }
    status = is_around ? ::dwarf_child(&scope, &scope) : ::dwarf_siblingof(&scope, &scope);
  }
  Dwarf_Line* place = ::dwarf_getsrc_die(&root, address);
  int line = 0;
  ::dwarf_lineno(place, &line);
  stand_at(whole_path(root, ::dwarf_linesrc(place, nullptr, nullptr)), line);
  return {frames.rbegin(), frames.rend()};
}

}  // namespace flagrace::tools
