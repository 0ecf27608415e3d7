#include "tools/profile/remarks.hpp"

#include <cstdlib>

namespace flagrace::tools {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 28;

loop_remarks::key_type loop_at(std::string_view file, const std::string& line) {
  std::string path = fs::path(file).lexically_normal();
  while (path.starts_with("../")) path.erase(0, 3);
  return {path, static_cast<int>(std::strtol(line.c_str(), nullptr, 10))};
}

/// What stands between `start` and the next `end`, without YAML's quotes.
std::string between(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  text = trim(text.substr(0, text.find(end)));
  const bool is_quoted = text.size() >= 2 && text.front() == '\'';
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

}  // namespace

strings remark_flags(const matrix::compiler_probe& compiler, const fs::path& gcc_file) {
  if (compiler.is_clang)
    return {"-fsave-optimization-record", "-foptimization-record-passes=loop-vectorize"};
  return {"-fopt-info-vec-optimized-missed=" + gcc_file.string()};
}

void parse_gcc_remarks(std::string_view text, loop_remarks& remarks) {
  // `FILE:LINE:COLUMN: missed: couldn't vectorize loop`, and the reason on the next line.
  std::string* awaiting_reason = nullptr;
  for (const std::string& line : split(text, "\n")) {
    const bool is_done = contains(line, ": optimized: loop vectorized");
    const std::size_t at = line.find(is_done ? ": optimized: " : ": missed: ");
    if (at == std::string::npos) continue;
    const std::string message = line.substr(line.find(' ', at + 2) + 1);
    const strings place = split(line.substr(0, at), ":");
    if (place.size() >= 3 && (is_done || message.starts_with("couldn't vectorize loop"))) {
      auto [entry, is_new] =
          remarks.try_emplace(loop_at(place[place.size() - 3], place[place.size() - 2]), message);
      if (is_done) entry->second.clear();
      awaiting_reason = is_new && !is_done ? &entry->second : nullptr;
    } else if (awaiting_reason != nullptr) {
      *awaiting_reason = trim(message.substr(0, 200));
      awaiting_reason = nullptr;
    }
  }
}

void parse_clang_remarks(std::string_view yaml, loop_remarks& remarks) {
  std::string reason;
  for (std::size_t start = yaml.find("--- !"), end = 0; start != std::string_view::npos;
       start = end) {
    end = yaml.find("--- !", start + 1);
    const std::string_view entry = yaml.substr(start, end - start);
    const auto loop = loop_at(between(entry, "File:", ","), between(entry, "Line:", ","));
    // The reasons come first, at the offending line; the verdict follows, at the loop's.
    if (entry.starts_with("--- !Analysis")) {
      if (reason.empty())
        reason = between(entry.substr(std::min(entry.rfind("- String:"), entry.size())),
                         "- String:", "\n");
      continue;
    }
    if (entry.starts_with("--- !Passed")) remarks[loop].clear();
    remarks.try_emplace(loop, reason.empty() ? between(entry, "- String:", "\n") : reason);
    reason.clear();
  }
}

loop_remarks read_remarks(const matrix::built_module& module, const fs::path& gcc_file) {
  loop_remarks remarks;
  parse_gcc_remarks(read_start(gcc_file, most_bytes), remarks);
  if (!module.compiler.is_clang || module.files.empty()) return remarks;
  std::error_code ignored;
  for (const auto& file : fs::recursive_directory_iterator(
           matrix::build_cache::entry_holding(module.files[0]), ignored)) {
    if (file.path().string().ends_with(".opt.yaml"))
      parse_clang_remarks(read_start(file.path(), most_bytes), remarks);
  }
  return remarks;
}

}  // namespace flagrace::tools
