#include "results/data/file_flags.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include "results/data/encode.hpp"
#include "support/words.hpp"

namespace flagrace::results {

bool file_flags::covers(const fs::path& file) const {
  std::string pattern = "*/";
  for (const char letter : match) pattern += letter == '[' ? "\\[" : std::string(1, letter);
  return ::fnmatch(pattern.c_str(), ('/' + file.lexically_normal().string()).c_str(), 0) == 0;
}

strings flags_for_file(const std::vector<file_flags>& entries, const fs::path& file) {
  strings flags;
  for (const file_flags& entry : entries) {
    if (entry.covers(file)) append(flags, entry.flags);
  }
  return flags;
}

std::string file_flags_toml(const std::vector<file_flags>& entries) {
  strings tables;
  tables.reserve(entries.size());
  for (const file_flags& entry : entries) {
    tables.push_back(fmt::format("[[file_flags]]\nmatch = {}\nflags = {}\n",
                                 json_string(entry.match), json_string(quote_words(entry.flags))));
  }
  return join(tables, "\n");
}

}  // namespace flagrace::results
