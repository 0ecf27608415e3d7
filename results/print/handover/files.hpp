#pragma once

// The files of an exported folder. Each finds that folder by itself, so it can be moved.

#include "results/print/handover/flags.hpp"

namespace flagrace::results {

/// The first line of env.sh, by which an export is known.
inline constexpr std::string_view export_mark = "# The build that flagrace chose.";

std::string print_env_sh(const choice& made);
std::string print_train_sh(const choice& made);
std::string print_makefile(const choice& made);
std::string print_cmake_file(const choice& made);
/// Meson before 1.3 cannot find a machine file's folder, and needs it as `fixed_folder`.
std::string print_meson_file(const choice& made, const std::string& fixed_folder);

}  // namespace flagrace::results
