#include <fmt/core.h>

#include "results/print/handover/files.hpp"
#include "support/words.hpp"

namespace flagrace::results {
namespace {

std::string meson_list(const strings& words) {
  return words.empty() ? "[]" : "['" + join(words, "', '") + "']";
}

}  // namespace

std::string print_meson_file(const choice& made, const std::string& fixed_folder) {
  auto [cxx, c, link, libraries] =
      with_ndebug(flags_of(made, places_in("' + here + '", "' + build + '")), made);
  append(link, libraries);
  std::string text =
      "# The build that flagrace chose: meson setup build --native-file meson.ini\n\n[constants]\n";
  text += fixed_folder.empty() ? "# Meson 1.3 and later replace this. For an older one, write this "
                                 "file's folder.\nhere = '@DIRNAME@'\n"
                               : fmt::format(
                                     "# Correct this if you move the folder. Meson 1.3 and later "
                                     "find it as '@DIRNAME@'.\nhere = '{}'\n",
                                     fixed_folder);
  if (made.handed.is_profile_by_path)
    text += "# Write the whole path of your build folder, for the profile.\nbuild = 'build'\n";
  text += "\n[binaries]\n";
  const text_map names = {{"CC", "c"}, {"CXX", "cpp"}, {"AR", "ar"}, {"RANLIB", "ranlib"}};
  const text_map scripts = compiler_scripts(made);
  for (const auto& [name, tool] : tools_of(made)) {
    text += scripts.contains(name)
                ? fmt::format("{} = here + '{}'\n", names.at(name), scripts.at(name))
                : fmt::format("{} = '{}'\n", names.at(name), tool);
  }
  text += "\n[built-in options]\n";
  // A project that Meson built for the race keeps the build type that it had there.
  if (!contains(made.handed.build_line, "meson")) text += "buildtype = 'plain'\n";
  return text +
         fmt::format("c_args = {0}\ncpp_args = {1}\nc_link_args = {2}\ncpp_link_args = {2}\n",
                     meson_list(c), meson_list(cxx), meson_list(link));
}

}  // namespace flagrace::results
