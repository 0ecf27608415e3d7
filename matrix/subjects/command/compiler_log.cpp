#include "matrix/subjects/command/compiler_log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/common/source_tree.hpp"
#include "matrix/subjects/project/flag_audit.hpp"
#include "results/print/handover/compiler_script.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// A file to a call, so that parallel calls cannot mix. PATH is put back because the compiler may
/// itself be a stand-in, as ccache's is, that looks for the next of its name.
constexpr const char* script_text = R"sh(#!/bin/sh
PATH={path}
set -- {compiler} "$@" {profile_flags}
printf '%s\0' "$PWD" "$@" > "$(mktemp {calls}/XXXXXXXX)"
exec {launcher} "$@"
)sh";

/// The names that a Makefile may have written into it, and by which the variant's compiler would
/// be passed over unseen.
const strings common_compilers = {"c++", "g++", "clang++", "cc", "gcc", "clang"};

}  // namespace

void log_compiler_calls(const project_build& build, const strings& profile_flags, program& step) {
  const fs::path scripts = build.slot / "compilers";
  const fs::path calls = build.slot / "calls";
  fs::remove_all(calls);
  fs::create_directories(calls);
  text_map& variables = step.environment;
  const std::string path = variables.try_emplace("PATH", environment_value("PATH")).first->second;

  const std::string launcher = build.which.launcher;
  const std::vector<results::file_flags>& file_flags = build.which.file_flags;
  const bool goes_by_file = !launcher.empty() || !file_flags.empty();
  const auto stand_in_for = [&](const fs::path& compiler) {
    const fs::path script = scripts / compiler.filename();
    const fs::path logger = goes_by_file ? build.slot / "loggers" / compiler.filename() : script;
    write_script(logger,
                 fmt::format(script_text, fmt::arg("path", quote_words({path})),
                             fmt::arg("compiler", quote_words({compiler})),
                             fmt::arg("profile_flags", quote_words(profile_flags)),
                             fmt::arg("calls", quote_words({calls})),
                             fmt::arg("launcher", launcher.empty() ? "" : shell_word(launcher))));
    if (goes_by_file)
      write_script(script, results::print_compiler_script({logger}, file_flags, !launcher.empty()));
    return compiler.filename().string();
  };
  for (const std::string& name : common_compilers) {
    if (const auto compiler = find_program(name)) stand_in_for(*compiler);
  }
  if (!build.tools.cc.empty()) variables["CC"] = stand_in_for(build.tools.cc);
  variables["CXX"] = stand_in_for(build.tools.cxx);
  variables["PATH"] = scripts.string() + ':' + path;
  // A hit in its cache would hide the call, and the profile flags.
  variables["CCACHE_DISABLE"] = "1";
}

std::vector<strings> logged_compiler_calls(const project_build& build) {
  std::vector<strings> calls;
  for (const std::string& file : files_in(build.slot / "calls")) {
    strings words = split(read_file(file), {"\0", 1});
    if (words.size() < 2 || std::any_of(words.begin(), words.end(), is_configure_test)) continue;
    // [[file_flags]] may name the folder in which the compiler ran.
    const strings sources = build.which.file_flags.empty() ? strings() : compiled_files(words);
    for (std::string& word : words) {
      if (contains(sources, word)) word = (fs::path(words[0]) / word).lexically_normal();
    }
    words.erase(words.begin());
    if (contains(words, "-o") || !compiled_files(words).empty()) calls.push_back(std::move(words));
  }
  std::sort(calls.begin(), calls.end());
  return calls;
}

}  // namespace flagrace::matrix
