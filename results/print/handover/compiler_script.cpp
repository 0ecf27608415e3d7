#include "results/print/handover/compiler_script.hpp"

#include <fmt/core.h>

#include "support/words.hpp"

namespace flagrace::results {
namespace {

constexpr const char* compiler_script = R"sh(#!/usr/bin/env bash
# Stands for the compiler, and gives some files flags of their own.
set -e
compiler=({compiler})

find_own_flags() {{
  own=() file=$(realpath -ms -- "$1")
{cases}}}

words=("$@") sources=() options=() links=1 splits={splits}
for ((at = 0; at < $#; ++at)); do
  word=${{words[at]}}
  case $word in
    -o | -l | -L | -T | -u | -z | -Xlinker) ((++at)) ;;
    -x) options+=(-x "${{words[++at]}}") && words[at]=none ;;
    -D | -I | -M[FTQ] | -include | -imacros | -mllvm) options+=("$word" "${{words[++at]}}") ;;
    -c | -S | -E | -M | -MM | -fsyntax-only) links='' options+=("$word") ;;
    -[lL]* | -Wl,* | -shared | -static* | -rdynamic | -pie | -no-pie | -s | -fuse-ld=*) ;;
    -*) options+=("$word") ;;
    *.[cC] | *.cc | *.cpp | *.cxx | *.c++)
      sources+=("$at")
      find_own_flags "$word"
      [[ ${{#own[@]}} == 0 ]] || splits=1
      ;;
    *.[oasS] | *.so | *.so.*) ;;
    *) options+=("$word") ;;
  esac
done
[[ $splits && ${{#sources[@]}} != 0 ]] || exec "${{compiler[@]}}" "$@"
[[ $links || ${{#sources[@]}} != 1 ]] || exec "${{compiler[@]}}" "$@" "${{own[@]}}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for at in "${{sources[@]}}"; do
  source=${{words[at]}} output=()
  find_own_flags "$source"
  if [[ $links ]]; then
    mkdir "$scratch/$at"
    words[at]=$scratch/$at/$(basename -- "${{source%.*}}").o
    output=(-c -o "${{words[at]}}")
  fi
  "${{compiler[@]}}" "${{options[@]}}" "$source" "${{output[@]}}" "${{own[@]}}"
done
[[ ! $links ]] || "${{compiler[@]}}" "${{words[@]}}"
)sh";

/// Quotes all but the glob's own signs.
std::string shell_pattern(const std::string& match) {
  std::string pattern = "*/";
  for (std::size_t at = 0; at < match.size();) {
    const std::size_t sign = std::min(match.find_first_of("*?", at), match.size());
    if (sign > at) pattern += shell_word(match.substr(at, sign - at));
    pattern += match.substr(sign, 1);
    at = sign + 1;
  }
  return pattern;
}

}  // namespace

std::string print_compiler_script(const strings& compiler, const std::vector<file_flags>& entries,
                                  bool always_splits) {
  std::string cases;
  for (const file_flags& entry : entries) {
    cases += fmt::format("  case $file in {}) own+=({}) ;; esac\n", shell_pattern(entry.match),
                         quote_words(entry.flags));
  }
  return fmt::format(compiler_script, fmt::arg("compiler", quote_words(compiler)),
                     fmt::arg("cases", cases), fmt::arg("splits", always_splits ? "1" : ""));
}

}  // namespace flagrace::results
