#pragma once

// A choice's flags as every format spells them, and what no flags can say.

#include "results/decide/choose.hpp"

namespace flagrace::results {

/// The folders that flags name, each as text in the format's own syntax.
struct places {
  std::string headers;
  std::string profile;
  /// Where the compiler runs.
  std::string build;
  /// For words that hold more than letters, digits and harmless signs. Shells, Make, CMake and
  /// Ninja each read quotes and `$` in their own way, and a response file passes them all. Empty:
  /// such words stay as they are.
  std::string responses;
};

/// The places within an exported folder.
places places_in(const std::string& folder, const std::string& build);

/// An empty response file in a profile's folder. GCC passes over a missing profile in silence, and
/// stops if this is missing.
inline constexpr const char* profile_mark = "trained.rsp";

struct spelled_flags {
  strings cxx;
  strings c;
  strings link;
  strings libraries;
};

/// Without the -DNDEBUG of CMake's build type. With `counts`, a folder, they build for training.
spelled_flags flags_of(const choice& made, const places& where, const std::string& counts = {});
/// The same flags, after that -DNDEBUG.
spelled_flags with_ndebug(spelled_flags flags, const choice& made);

/// The contents of the response files, by name.
text_map response_files(const choice& made);

/// `CC`, `CXX`, `AR` and `RANLIB`, as far as they are known.
text_map tools_of(const choice& made);
/// Of those, the compilers that a script stands for, to give files their own flags. The scripts'
/// paths are within the export, and start with a slash.
text_map compiler_scripts(const choice& made);
/// The backend's environment, without any name or value that a shell or Make could not hold.
text_map environment_of(const choice& made);

/// What no format carries, in whole sentences.
strings gaps_of(const choice& made);

}  // namespace flagrace::results
