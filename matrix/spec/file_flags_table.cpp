#include "matrix/spec/file_flags_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// A line that checks may compile any source file of the project.
bool is_for_a_check(const results::file_flags& entry, const matrix_spec& spec) {
  if (!spec.has_check_line()) return false;
  return std::ranges::any_of(
      fs::recursive_directory_iterator(spec.folder / spec.code_with_settings().text("source"),
                                       fs::directory_options::skip_permission_denied),
      [&](const fs::path& file) {
        return lower(file.extension().string()).starts_with(".c") && entry.covers(file);
      });
}

}  // namespace

void read_file_flags(const node& entries, matrix_spec& spec) {
  if (spec.kind.is_built_in()) {
    entries.refuse("[[file_flags]] is for your own code, and a built-in kernel is one file",
                   "put these flags in `flags`");
  }
  for (const node& entry : entries.tables()) {
    entry.allow_only({"match", "flags"});
    const node& given = entry.require("flags");
    const strings flags = split_words(join(given.texts(), " "), given.place);
    if (flags.empty()) given.refuse("flags is empty", "give these files' flags, or drop the entry");
    for (std::string match : entry.require("match").texts()) {
      std::ranges::replace(match, '\\', '/');
      match = fs::path(trim(match)).lexically_normal();
      while (starts_with_any(match, "/ ../")) match.erase(0, match.find('/') + 1);
      if (match.empty() || printable(match) != match)
        entry.require("match").refuse("match names no file", R"(write it like "src/sum*.cpp")");
      spec.file_flags.push_back({match, flags});
      spec.file_flags_places.push_back(entry.require("match").place);
    }
  }
  if (spec.source && !spec.asked.prebuilt)
    require_covered_files(spec, {spec.source->files.begin(), spec.source->files.end()});
}

void require_covered_files(const matrix_spec& spec, const strings& compiled) {
  for (std::size_t at = 0; at < spec.file_flags_places.size(); ++at) {
    const results::file_flags& entry = spec.file_flags[at];
    if (std::ranges::any_of(compiled, [&](const std::string& file) { return entry.covers(file); }))
      continue;
    if (is_for_a_check(entry, spec)) continue;
    strings names;
    for (const fs::path file : compiled) {
      if (!contains(names, file.filename().string())) names.push_back(file.filename());
    }
    const fs::path pattern = entry.match;
    throw input_error(fmt::format("{}: no file that is compiled matches \"{}\"",
                                  spec.file_flags_places[at], entry.match),
                      lower(pattern.extension().string()).starts_with(".h")
                          ? "a header gets the flags of the files that include it, so match those"
                          : suggest(pattern.filename().string(), names));
  }
}

}  // namespace flagrace::matrix
