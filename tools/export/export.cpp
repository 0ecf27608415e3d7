#include "tools/export/export.hpp"

#include <fmt/core.h>

#include <cstring>

#include "results/print/handover/compiler_script.hpp"
#include "results/print/handover/files.hpp"
#include "support/error.hpp"
#include "support/system/process.hpp"

namespace flagrace::tools {
namespace {

void make_room(const fs::path& folder) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  if (!read_start(folder / "env.sh").starts_with(results::export_mark)) {
    throw input_error(fmt::format("--export: {} holds other files", folder.string()),
                      "name a new folder");
  }
  for (const char* part : {"compilers", "flags", "include/flagrace", "profile", "train.sh"})
    fs::remove_all(folder / part);
}

bool has_old_meson() {
  const auto meson = find_program("meson");
  return meson && ::strverscmp(run_program({{*meson, "--version"}}).out.c_str(), "1.3") < 0;
}

void copy_folder(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  fs::copy(from, to, fs::copy_options::recursive);
}

}  // namespace

void write_export(const results::choice& made, const fs::path& folder) {
  const results::handover& handed = made.handed;
  if (!handed.profile.empty() && !fs::exists(handed.profile)) {
    throw input_error(fmt::format("the profile {} is gone", handed.profile),
                      "copy the whole run folder, or race again");
  }
  make_room(folder);
  write_file(folder / "env.sh", results::print_env_sh(made));
  write_file(folder / "flagrace.mk", results::print_makefile(made));
  write_file(folder / "flagrace.cmake", results::print_cmake_file(made));
  write_file(folder / "meson.ini",
             results::print_meson_file(made, has_old_meson() ? fs::canonical(folder) : fs::path()));
  for (const auto& [name, text] : results::response_files(made))
    write_file(folder / "flags" / name, text);
  for (const auto& [name, script] : results::compiler_scripts(made)) {
    write_script(folder.string() + script,
                 results::print_compiler_script({results::tools_of(made).at(name)},
                                                made.variant.file_flags));
  }
  if (handed.needs_lane_headers) {
    copy_folder(installation_root() / "include/flagrace", folder / "include/flagrace");
    fs::remove(folder / "include/flagrace/CMakeLists.txt");
  }
  if (made.variant.pgo) write_file(folder / "train.sh", results::print_train_sh(made));
  if (!handed.profile.empty()) copy_folder(handed.profile, folder / "profile");
}

}  // namespace flagrace::tools
