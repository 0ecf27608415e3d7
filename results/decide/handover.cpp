#include "results/decide/handover.hpp"

#include <fmt/core.h>

#include "support/words.hpp"

namespace flagrace::results {
namespace {

std::string c_compiler_beside(std::string compiler) {
  for (const auto& [cxx, cc] : {std::pair{"clang++", "clang"}, {"g++", "gcc"}, {"c++", "cc"}}) {
    const std::size_t at = compiler.rfind(cxx);
    if (at != std::string::npos) return compiler.replace(at, std::string_view(cxx).size(), cc);
  }
  return {};
}

/// What flagrace added to the variant's flags for its backend.
void add_backend(const variant_info& variant, const std::string& line, handover& to) {
  const std::string definition = "-DFLAGRACE_BACKEND=" + variant.backend;
  const strings words = split(line, " ");
  if (contains(words, definition) && !to.needs_lane_headers) {
    to.needs_lane_headers = true;
    if (contains(words, "-std=c++20")) to.cxx_flags.emplace_back("-std=c++20");
    to.cxx_flags.push_back(definition);
  }
  for (const std::string& word : words) {
    if (word.ends_with("/libVc.a") && !contains(to.libraries, word)) to.libraries.push_back(word);
  }
}

}  // namespace

handover handover_of(const variant_info& variant, const summary& results) {
  if (variant.handover) return *variant.handover;
  handover guess{.cxx = variant.compiler,
                 .cc = c_compiler_beside(variant.compiler),
                 .is_clang = contains(variant.compiler, "clang"),
                 .configure_args = variant.configure_args};
  // A log's flags are whatever it printed, and need not be words of a shell.
  const std::string flags = results.context.common_flags + ' ' + variant.flags;
  guess.cxx_flags = results.is_imported ? split(flags, " ") : split_words(flags);
  for (const std::string& define : variant.defines) guess.cxx_flags.push_back("-D" + define);
  guess.c_flags = guess.cxx_flags;
  std::erase_if(guess.c_flags, [](const std::string& flag) {
    return flag.starts_with("-std=") && contains(flag, "++");
  });
  guess.link_flags = flags_for_linking(guess.c_flags);
  for (const workload_info& workload : results.context.workloads) {
    guess.has_ndebug = guess.has_ndebug || workload.kernel == "cmake";
  }
  for (const build_cost& cost : results.builds) {
    if (cost.variant != variant.name) continue;
    for (const std::string& line : cost.compile_lines) add_backend(variant, line, guess);
  }
  return guess;
}

strings flags_to_name_counts(bool is_clang, const std::string& build_folder) {
  // Both would otherwise know a static function by the whole path of its source.
  if (is_clang) return {"-mllvm", "-static-func-full-module-prefix=false", "-Qunused-arguments"};
  strings flags = {"--param=profile-func-internal-id=1"};
  // GCC puts the profile's folder before this path, so nothing is written there.
  append(flags, build_folder.empty() ? strings{"-dumpdir", fmt::format("/{}/", stems_folder)}
                                     : strings{"-fprofile-prefix-path=" + build_folder});
  return flags;
}

strings flags_to_train(bool is_clang, const std::string& profile, const std::string& build_folder) {
  strings flags = {"-fprofile-generate=" + profile, "-fprofile-update=atomic"};
  append(flags, flags_to_name_counts(is_clang, build_folder));
  return flags;
}

strings flags_to_use(bool is_clang, const std::string& profile, const std::string& build_folder) {
  strings flags = {"-fprofile-use=" + profile};
  append(flags, flags_to_name_counts(is_clang, build_folder));
  // Code that training did not reach, or that has moved, must not stop a build with -Werror.
  // Threads lose some of each other's counts, and GCC would reject what does not add up.
  append(flags, is_clang ? strings{"-Wno-profile-instr-unprofiled",
                                   "-Wno-profile-instr-out-of-date", "-Wno-backend-plugin"}
                         : strings{"-Wno-missing-profile", "-Wno-coverage-mismatch",
                                   "-fprofile-correction"});
  return flags;
}

strings flags_for_linking(const strings& flags) {
  static const strings with_value =
      split("-mllvm -D -U -I -isystem -iquote -idirafter -include -imacros", " ");
  strings kept;
  for (std::size_t at = 0; at < flags.size(); ++at) {
    if (contains(with_value, flags[at])) {
      ++at;
    } else if (!starts_with_any(flags[at], "-D -U -I -isystem -std=")) {
      kept.push_back(flags[at]);
    }
  }
  return kept;
}

}  // namespace flagrace::results
