#include "tools/bundle/libraries.hpp"

#include <fmt/core.h>
#include <gnu/libc-version.h>

#include <cstring>

#include "matrix/build/elf.hpp"
#include "matrix/spec/spec.hpp"
#include "support/error.hpp"
#include "support/system/process.hpp"

namespace flagrace::tools {
namespace {

bool belongs_to_the_system(const fs::path& library) {
  static const strings patterns = split(
      "ld-linux*.so.* ld64.so.* linux-vdso*.so.* libc.so.* libm.so.* libmvec.so.* libdl.so.* "
      "libpthread.so.* librt.so.* libresolv.so.* libutil.so.* libanl.so.* libnsl.so.1 "
      "libcuda.so* libnvidia-*",
      " ");
  return matrix::matches_any(patterns, library.filename());
}

}  // namespace

library_map libraries_of(const fs::path& binary) {
  // A preloaded library is this shell's choice, and no need of the binary's.
  const program_result listing =
      run_program({{"ldd", binary}, {}, {{"LC_ALL", "C"}, {"LD_PRELOAD", ""}}, std::nullopt, 60});
  if (contains(listing.err + listing.out, "not a dynamic executable")) return {};
  if (!listing.is_success()) {
    throw error(fmt::format("cannot list the libraries of {}: ldd {}: {}", binary.string(),
                            listing.problem, trim(listing.err + listing.out)));
  }
  // Lines read `NAME => FILE (ADDRESS)`, `NAME => not found`, or `FILE (ADDRESS)`.
  library_map found;
  for (const std::string& line : split(listing.out, "\n")) {
    const std::string entry = line.substr(0, line.rfind(" (0x"));
    const std::size_t arrow = entry.find(" => ");
    const std::string name = entry.substr(0, arrow);
    if (belongs_to_the_system(name) || line == "statically linked") continue;
    if (arrow == std::string::npos) {
      throw error(
          fmt::format("cannot bundle {}: it is loaded by its path, since it has no soname", name),
          "link it with -L and -l, or rebuild it with -Wl,-soname");
    }
    if (entry.ends_with("=> not found")) {
      throw error(fmt::format("cannot bundle {}: the loader does not find it", name),
                  "add its folder to LD_LIBRARY_PATH");
    }
    found[name] = entry.substr(arrow + 4);
  }
  return found;
}

std::string needed_glibc(const std::vector<fs::path>& binaries) {
  constexpr std::string_view prefix = "GLIBC_";
  std::string newest = "2.0";
  for (const fs::path& binary : binaries) {
    for (const std::string& name : matrix::inspect_binary(binary).needed_versions) {
      if (!name.starts_with("GLIBC_2.")) continue;
      if (is_older_version(newest, name.substr(prefix.size()))) newest = name.substr(prefix.size());
    }
  }
  return newest;
}

std::string running_glibc() { return ::gnu_get_libc_version(); }

bool is_older_version(const std::string& version, const std::string& other) {
  return ::strverscmp(version.c_str(), other.c_str()) < 0;
}

}  // namespace flagrace::tools
