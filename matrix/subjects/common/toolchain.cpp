#include "matrix/subjects/common/toolchain.hpp"

#include <algorithm>

#include "results/decide/handover.hpp"
#include "results/print/handover/compiler_script.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// `gcc-12` for `g++-12`: the program whose name has `tool` where the compiler's has `family`.
fs::path sibling_of(const fs::path& compiler, const std::string& family, const std::string& tool) {
  for (const fs::path& path : {compiler, fs::canonical(compiler)}) {
    std::string name = path.filename();
    const std::size_t at = name.find(family);
    if (at == std::string::npos) continue;
    name.replace(at, family.size(), tool);
    if (const auto beside = find_program(path.parent_path() / name)) return *beside;
    if (const auto anywhere = find_program(name)) return *anywhere;
  }
  return find_program(tool).value_or(fs::path());
}

strings with_absolute_paths(strings flags, const fs::path& folder) {
  static const strings options = split("-I -L -isystem -iquote -idirafter -include -imacros", " ");
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const auto option = std::find_if(options.begin(), options.end(), [&](const std::string& each) {
      return flags[i].starts_with(each);
    });
    if (option == options.end()) continue;
    const bool is_apart = flags[i] == *option && i + 1 < flags.size();
    if (is_apart) ++i;
    const std::string prefix = is_apart ? "" : *option;
    const fs::path path = folder / flags[i].substr(prefix.size());
    std::error_code ignored;
    if (fs::exists(path, ignored)) flags[i] = prefix + path.string();
  }
  return flags;
}

}  // namespace

toolchain::toolchain(const variant& which, const build_context& context)
    : is_clang(context.probe(which).is_clang),
      cxx_flags(with_absolute_paths(context.flags_of(which), context.spec.folder)),
      c_flags(flags_for_c(cxx_flags)) {
  const bool is_path = contains(which.compiler, "/");
  cxx = find_program(is_path ? (context.spec.folder / which.compiler).string() : which.compiler)
            .value_or(which.compiler);
  // The variant may name the C compiler itself.
  const std::string c_name = is_clang ? "clang" : "gcc";
  const bool is_c =
      !contains(cxx.filename().string(), "++") && contains(cxx.filename().string(), c_name);
  const std::string family = is_c ? c_name : is_clang ? "clang++" : "g++";
  cc = sibling_of(cxx, family, c_name);
  ar = sibling_of(cxx, family, is_clang ? "llvm-ar" : "gcc-ar");
  ranlib = sibling_of(cxx, family, is_clang ? "llvm-ranlib" : "gcc-ranlib");

  if (which.file_flags.empty() && which.launcher.empty()) return;
  for (const auto& [name, compiler] : {std::pair{"CC", cc}, {"CXX", cxx}}) {
    if (compiler.empty()) continue;
    strings call = {which.launcher, compiler};
    std::erase(call, "");
    const std::string text =
        results::print_compiler_script(call, which.file_flags, !which.launcher.empty());
    const fs::path folder = which.launcher.empty()
                                ? context.cache.entry("script", hash_of(text).substr(0, 20))
                                : which.launcher.parent_path() / name;
    write_script(scripts[name] = folder / compiler.filename(), text);
  }
}

text_map toolchain::variables() const {
  text_map all = scripts;
  all.insert({{"CXX", cxx}, {"CC", cc}, {"AR", ar}, {"RANLIB", ranlib}});
  std::erase_if(all, [](const auto& each) { return each.second.empty(); });
  all.insert({{"CXXFLAGS", quote_words(cxx_flags)}, {"CFLAGS", quote_words(c_flags)}});
  return all;
}

results::handover toolchain::handover() const {
  const auto name_of = [](const fs::path& tool) {
    return !tool.empty() && find_program(tool.filename()) == tool ? tool.filename() : tool;
  };
  return {name_of(cxx), name_of(cc), name_of(ar), name_of(ranlib),
          is_clang,     cxx_flags,   c_flags,     results::flags_for_linking(cxx_flags)};
}

}  // namespace flagrace::matrix
