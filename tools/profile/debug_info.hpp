#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <vector>

#include "support/files.hpp"

namespace flagrace::tools {

struct source_frame {
  std::string function;
  std::string file;
  int line = 0;
};

/// A function's mangled name, or failing that its plain one.
std::string linkage_name(Dwarf_Die& function);

/// The whole path that an attribute such as DW_AT_decl_file stands for.
std::string source_file_of(Dwarf_Die& entry, unsigned attribute);

/// The DWARF of a binary, if it has any.
class debug_info {
 public:
  explicit debug_info(const fs::path& binary);

  /// The functions at an address, innermost first, by their mangled names. Each but the last was
  /// inlined into the next.
  std::vector<source_frame> frames_at(std::uint64_t address) const;

 private:
  unique_fd file_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  /// By the start of each stretch of their code. libdw's own search by address needs a table that
  /// Clang does not write, and loses its way in the output of -flto.
  std::map<Dwarf_Addr, Dwarf_Die> functions_;
};

}  // namespace flagrace::tools
