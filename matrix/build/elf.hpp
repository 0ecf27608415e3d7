#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {

struct symbol_range {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

/// What a linked program or module holds. All empty if the file is not ELF.
struct binary_facts {
  std::uint64_t code_bytes = 0;
  /// Covers all that is loaded, constants and relocations too, and neither the build id nor debug
  /// information: equal hashes mean that the same thing runs.
  std::string code_hash;
  /// The same for the embedded GPU code alone, if there is any.
  std::string device_code_hash;
  std::map<std::string, symbol_range> functions;
  /// The symbol versions that it asks of other libraries, such as `GLIBC_2.34`.
  strings needed_versions;
};

/// `own_folder` is where it was built. The hashes pass over that path, as in `__FILE__`.
binary_facts inspect_binary(const fs::path& file, std::string_view own_folder = {});

/// The names and sizes of their functions. One changed function moves all those after it, and so
/// changes their bytes, but not their sizes.
std::set<std::pair<std::string, std::uint64_t>> function_sizes(const std::vector<fs::path>& files);

}  // namespace flagrace::matrix
