#pragma once

// The functions of the source that went into an object, and how to keep some from being inlined.

#include <map>
#include <tuple>

#include "support/files.hpp"
#include "support/text.hpp"

namespace flagrace::tools {

/// The file and line at which a function is defined, and its own name without any scope.
struct function_place {
  std::string file;
  int line = 0;
  std::string identifier;

  bool operator==(const function_place&) const = default;
  bool operator<(const function_place& other) const {
    return std::tie(file, line, identifier) < std::tie(other.file, other.line, other.identifier);
  }
};

/// All instances of a template count as one.
struct source_function {
  /// With its scopes, if the compiler tells them, and without arguments.
  std::string name;
  bool is_static = false;
  std::uint64_t inlined_copies = 0;
  /// The bytes that were inlined into each of its callers.
  std::map<function_place, std::uint64_t> callers;

  /// The mean over its inlined copies. A single copy of the smallest wrapper can be large, where
  /// the compiler counts the spills around it as its code.
  std::uint64_t inlined_bytes() const;
};

using source_functions = std::map<function_place, source_function>;

/// Adds what an object's debug information tells.
void read_source_functions(const fs::path& object, source_functions& into);

/// Preprocessed source, with an attribute put on the definitions of some functions. One that cannot
/// be found is left as it is. Relative paths in the source start at `folder`.
std::string with_attributes(const std::string& preprocessed, const fs::path& folder,
                            const std::map<function_place, std::string>& attributes);

}  // namespace flagrace::tools
