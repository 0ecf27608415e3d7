#include "matrix/subjects/common/source_tree.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "support/error.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {
namespace {

constexpr std::uintmax_t largest_copied_data_bytes = 16 << 20;

bool is_passed_over(const fs::path& folder) {
  if (folder.filename().string().starts_with('.')) return true;
  std::error_code ignored;
  return folder.filename() == "flagrace-runs" || fs::exists(folder / "samples.jsonl", ignored) ||
         fs::exists(folder / "flagrace.lock", ignored) ||
         (fs::exists(folder / "CMakeCache.txt", ignored) &&
          !fs::exists(folder / "CMakeLists.txt", ignored));
}

/// Files, links and folders, each folder before what it holds.
std::vector<fs::directory_entry> entries_in(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code problem;
  fs::recursive_directory_iterator each(folder, fs::directory_options::skip_permission_denied,
                                        problem);
  for (; !problem && each != fs::recursive_directory_iterator(); each.increment(problem)) {
    throw_if_interrupted();
    std::error_code ignored;
    if (each->is_directory(ignored) && is_passed_over(each->path())) {
      each.disable_recursion_pending();
      continue;
    }
    entries.push_back(*each);
    if (entries.size() > most_project_files) {
      throw input_error(fmt::format("{} holds more than the limit of {} files", folder.string(),
                                    most_project_files),
                        "let `source` name the project's own folder");
    }
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

/// A link that stays inside the folder is kept as it is; any other must still reach its target.
fs::path link_target(const fs::path& link, const fs::path& folder) {
  const fs::path written = fs::read_symlink(link);
  const fs::path target = (link.parent_path() / written).lexically_normal();
  return *target.lexically_relative(folder).begin() == ".." ? target : written;
}

}  // namespace

strings files_in(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return {path};
  strings files;
  for (const fs::directory_entry& entry : entries_in(path)) {
    if (entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  return files;
}

bool is_source_file(const fs::path& file) {
  static const strings extensions = split(
      ".c .cc .cpp .cxx .c++ .cppm .ixx .h .hh .hpp .hxx .h++ .icc .inc .inl .ipp .tcc .tpp .def "
      ".cu .cuh .s .asm .ispc .f .f90 .f95 .f03 .rs .go .pyx .py .sh .bash .pl .l .y .proto "
      ".cmake .mk .mak .in .ac .am .m4 .ninja .bzl .bazel",
      " ");
  const std::string name = lower(file.filename().string());
  return contains(extensions, lower(file.extension().string())) || name.starts_with("makefile") ||
         contains(strings{"cmakelists.txt", "gnumakefile", "configure", "meson.build", "sconstruct",
                          "cargo.toml"},
                  name);
}

bool is_build_product(const fs::path& file) {
  const std::string start = read_start(file, 8);
  return start.starts_with(ELFMAG) || start == "!<arch>\n" || start == "!<thin>\n" ||
         contains(strings{".o", ".lo", ".gch", ".pch"}, file.extension().string());
}

bool is_linked_binary(const fs::path& file) {
  const std::string start = read_start(file, EI_NIDENT + 1);
  return start.size() > EI_NIDENT && start.starts_with(ELFMAG) &&
         (start[EI_NIDENT] == ET_EXEC || start[EI_NIDENT] == ET_DYN);
}

tree_state state_of_tree(const fs::path& folder) {
  tree_state state;
  for (const std::string& file : files_in(folder)) {
    std::error_code ignored;
    if (is_source_file(file) || is_build_product(file)) {
      state[file] = fs::last_write_time(file, ignored);
    }
  }
  return state;
}

void copy_tree(const fs::path& folder, const fs::path& copy) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(24 * 365 * 20);
  const std::vector<fs::directory_entry> entries = entries_in(folder);
  fs::create_directories(copy);
  for (const fs::directory_entry& entry : entries) {
    const fs::path& from = entry.path();
    const fs::path to = copy / from.lexically_relative(folder);
    const bool is_there = fs::exists(fs::symlink_status(to));
    if (entry.is_symlink()) {
      if (!is_there) fs::create_symlink(link_target(from, folder), to);
    } else if (entry.is_directory()) {
      fs::create_directories(to);
    } else if (!entry.is_regular_file() || fs::is_symlink(to)) {
      continue;
    } else if (is_build_product(from)) {
      if (is_there) continue;
      fs::copy_file(from, to);
      fs::last_write_time(to, long_ago);
    } else if (!is_there && entry.file_size() > largest_copied_data_bytes) {
      fs::create_symlink(from, to);
    } else if (!is_there || fs::last_write_time(to) < entry.last_write_time()) {
      fs::remove(to);
      fs::copy_file(from, to);
      // Make would otherwise want to generate a shipped file, such as `configure`, again.
      fs::last_write_time(to, entry.last_write_time());
    }
  }
}

}  // namespace flagrace::matrix
