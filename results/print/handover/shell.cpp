#include <fmt/core.h>

#include "results/print/handover/files.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

constexpr const char* find_own_folder = R"sh(
flagrace_here=${BASH_SOURCE:-${ZSH_VERSION:+$0}}
if [ -z "$flagrace_here" ]; then
  # Other shells do not say which file they are reading, but they hold it open.
  read -r flagrace_here _ </proc/self/stat
  flagrace_here=$(readlink "/proc/$flagrace_here/fd/"* | grep '/env\.sh$' | tail -n 1)
fi
flagrace_here=$(CDPATH='' cd -- "$(dirname -- "$flagrace_here")" && pwd)
# Make, CMake and Meson read quotes in flags. A shell line needs `eval` for them.
case $flagrace_here in *[!A-Za-z0-9_@%+=:,./-]*) flagrace_here="'$flagrace_here'" ;; esac
)sh";

constexpr const char* training_script = R"sh(#!/bin/sh
# Trains the profile afresh. Run it in a clean copy of your project:
#   sh train.sh 'LINE THAT BUILDS' 'LINE THAT RUNS TYPICAL WORK'
set -eu
if [ $# -ne 2 ]; then
  echo "usage: sh $0 'LINE THAT BUILDS' 'LINE THAT RUNS TYPICAL WORK'" >&2
  exit 2
fi
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export FLAGRACE_TRAIN="$scratch/counts" BUILD_DIR="$scratch/build" SOURCE_DIR="$PWD"
export FLAGS="$here" MATRIX_DIR="${{MATRIX_DIR:-$PWD}}" JOBS="${{JOBS:-$(nproc)}}"
mkdir "$FLAGRACE_TRAIN" "$BUILD_DIR"
. "$here/env.sh"

sh -ec "$1"
# Programs that the build itself ran have left their counts.
find "$FLAGRACE_TRAIN" -type f -delete
sh -ec "$2"
if [ -z "$(find "$FLAGRACE_TRAIN" -type f -size +0)" ]; then
  echo "error: the run left no counts. Did the first line compile, and with \$CFLAGS or \$CXXFLAGS?" >&2
  exit 1
fi
{merge}touch "$FLAGRACE_TRAIN/{mark}"
rm -rf "$here/profile"
cp -R "$FLAGRACE_TRAIN" "$here/profile"
echo "The profile is new. Now build again from clean."
)sh";

constexpr const char* clang_merge =
    R"sh("$("$CXX" -print-prog-name=llvm-profdata)" merge -o "$FLAGRACE_TRAIN/default.profdata" "$FLAGRACE_TRAIN"/*.profraw
rm "$FLAGRACE_TRAIN"/*.profraw
)sh";

std::string shell_flags(const choice& made, const std::string& counts, std::string_view indent) {
  auto [cxx, c, link, libraries] =
      with_ndebug(flags_of(made, places_in("${flagrace_here}", "${PWD}"), counts), made);
  // Some builds know only LDFLAGS, and others put it before the objects.
  append(link, libraries);
  return fmt::format(
      "{0}export CFLAGS=\"{1}\"\n{0}export CXXFLAGS=\"{2}\"\n{0}export LDFLAGS=\"{3}\"\n"
      "{0}export LDLIBS=\"{4}\"\n",
      indent, join(c, " "), join(cxx, " "), join(link, " "), join(libraries, " "));
}

}  // namespace

std::string print_env_sh(const choice& made) {
  std::string flags =
      made.variant.pgo
          ? fmt::format("if [ -z \"${{FLAGRACE_TRAIN:-}}\" ]; then\n{}else\n{}fi\n",
                        shell_flags(made, "", "  "), shell_flags(made, "${FLAGRACE_TRAIN}", "  "))
          : shell_flags(made, "", "");
  text_map variables = environment_of(made);
  variables.merge(tools_of(made));
  for (const auto& [name, script] : compiler_scripts(made)) {
    variables.erase(name);
    flags += fmt::format("export {}=\"${{flagrace_here}}{}\"\n", name, script);
  }
  if (!made.variant.cuda_flags.empty()) variables["CUDAFLAGS"] = made.variant.cuda_flags;
  if (!made.handed.configure_args.empty())
    variables["CONFIGURE_ARGS"] = quote_words(made.handed.configure_args);

  std::string text = fmt::format("{} Source this file, and then build as usual.\n", export_mark);
  if (contains(flags, "flagrace_here")) text += find_own_folder;
  text += '\n';
  for (const auto& [name, value] : variables)
    text += fmt::format("export {}={}\n", name, shell_word(value));
  return text + flags;
}

std::string print_train_sh(const choice& made) {
  return fmt::format(training_script, fmt::arg("merge", made.handed.is_clang ? clang_merge : ""),
                     fmt::arg("mark", profile_mark));
}

}  // namespace flagrace::results
