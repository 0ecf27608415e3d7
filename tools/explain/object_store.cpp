#include "tools/explain/object_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "matrix/build/elf.hpp"
#include "matrix/subjects/project/flag_audit.hpp"
#include "support/words.hpp"

namespace flagrace::tools {
namespace {

/// The end of the path of a project's build slot, which is another for each variant.
constexpr const char* slot_pattern = "-[0-9a-f]{20}/[0-9]+";

/// A file may be compiled twice, as for a static and a shared library, so its key covers its
/// definitions too.
constexpr const char* launcher_script = R"sh(#!/usr/bin/env bash
set -e
store={store} words=("$@") call=("$1") compiles='' source='' object='' headers='' key=''
for ((at = 1; at < $#; ++at)); do
  word=${{words[at]}}
  case $word in
    -c) compiles=1 ;;
    -o) object=${{words[++at]}} ;;
    -MF) headers=${{words[++at]}} ;;
    -M[TQ]) ((++at)) ;;
    -MD | -MMD | -MP | -Wp,-M*) ;;
    -include | -imacros) call+=("$word" "${{words[++at]}}") ;;
    ''{varying}) call+=("$word") ;;
    -D* | -fPIC | -fpic) call+=("$word") key+=" $word" ;;
    -*) call+=("$word") ;;
    *.[cChH] | *.cc | *.hh | *.[ch]pp | *.[ch]xx | *.c++) source=$(realpath -ms -- "$word") ;;
    *) call+=("$word") ;;
  esac
done
[[ $compiles && $source ]] || exec "$@"
object=${{object:-$(basename -- "${{source%.*}}").o}}
kept=$store/$(printf %s "$source$key" | sed -E 's|{slot}||g' | sha1sum | cut -c-20)
{action}
)sh";

constexpr const char* keep_action = R"sh("$@"
cp -- "$object" "$kept.o"
printf '%s\0' "$source" "$PWD" "${call[@]}" >"$kept.call")sh";

constexpr const char* hand_action = R"sh([[ -e $kept.o ]] || exec "$@"
cp -- "$kept.o" "$object"
[[ ! $headers ]] || : >"$headers")sh";

fs::path write_launcher(const fs::path& store, const strings& varying, const char* action) {
  std::string patterns;
  for (const std::string& flag : varying) {
    if (starts_with_any(flag, "-D -fPIC -fpic")) patterns += " | " + shell_word(flag);
  }
  write_script(store / "launcher",
               fmt::format(launcher_script, fmt::arg("store", shell_word(store.string())),
                           fmt::arg("varying", patterns), fmt::arg("slot", slot_pattern),
                           fmt::arg("action", action)));
  return store / "launcher";
}

matrix::binary_facts code_of(const compiled_file& file) {
  static const std::regex slot(slot_pattern);
  const std::string line = file.source.string() + file.folder.string();
  std::smatch found;
  return matrix::inspect_binary(file.object,
                                std::regex_search(line, found, slot) ? found.str() : "");
}

}  // namespace

bool compiled_file::is_c() const {
  const auto language = std::find(call.rbegin(), call.rend(), "-x");
  if (language != call.rend() && language != call.rbegin()) return *std::prev(language) == "c";
  return source.extension() == ".c" && !contains(fs::path(call[0]).filename().string(), "++");
}

fs::path keeping_launcher(const fs::path& store, const strings& varying) {
  return write_launcher(store, varying, keep_action);
}

compiled_files kept_files(const fs::path& store) {
  compiled_files files;
  for (const fs::directory_entry& entry : fs::directory_iterator(store)) {
    if (entry.path().extension() != ".call") continue;
    const strings words = split(read_file(entry), {"\0", 1});
    if (words.size() < 3 || std::ranges::any_of(words, matrix::is_configure_test)) continue;
    files[entry.path().stem()] = {words[0], fs::path(entry).replace_extension(".o"), words[1],
                                  strings(words.begin() + 2, words.end())};
  }
  return files;
}

fs::path handing_launcher(const fs::path& store, const strings& varying,
                          const std::map<std::string, fs::path>& objects) {
  fs::create_directories(store);
  for (const auto& [key, object] : objects) fs::create_symlink(object, store / (key + ".o"));
  return write_launcher(store, varying, hand_action);
}

std::size_t changed_functions(const compiled_file& one, const compiled_file& other) {
  const matrix::binary_facts before = code_of(one);
  const matrix::binary_facts after = code_of(other);
  // An object for link-time optimisation holds no code yet.
  const bool is_for_lto = std::ranges::any_of(
      one.call, [](const std::string& word) { return word.starts_with("-flto"); });
  if (!is_for_lto && before.code_hash == after.code_hash) return 0;
  const auto changed = std::ranges::count_if(before.functions, [&](const auto& function) {
    const auto twin = after.functions.find(function.first);
    return twin == after.functions.end() || twin->second.size != function.second.size;
  });
  return std::max<std::size_t>(static_cast<std::size_t>(changed), 1);
}

std::string name_in_project(const fs::path& file, const matrix::matrix_spec& spec) {
  static const std::regex in_slot(fmt::format(".*{}/(source/[^/]+|build|link)/(.*)", slot_pattern));
  std::string text = file.lexically_normal();
  if (std::smatch found; std::regex_match(text, found, in_slot)) return found[2];
  const fs::path real = fs::weakly_canonical(file);
  for (const fs::path& folder : {spec.folder / spec.code.text("source"),
                                 fs::canonical(data_path("kernels")).parent_path()}) {
    const fs::path inside = real.lexically_relative(fs::weakly_canonical(folder));
    if (!inside.empty() && *inside.begin() != "..") return inside;
  }
  return text;
}

}  // namespace flagrace::tools
