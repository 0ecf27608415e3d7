#include "support/system/environment.hpp"

#include <unistd.h>

#include <cstdlib>

namespace flagrace {
namespace {

bool is_ignored(const std::string& name) {
  static const strings names = split(
      "CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CUDAFLAGS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS "
      "CCC_OVERRIDE_OPTIONS CMAKE_BUILD_TYPE DEPENDENCIES_OUTPUT",
      " ");
  return name.starts_with("BENCHMARK_") || contains(names, name);
}

bool is_recorded(const std::string& name) {
  static const strings names = split(
      "CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH COMPILER_PATH GCC_EXEC_PREFIX LD_LIBRARY_PATH "
      "LD_PRELOAD GLIBC_TUNABLES OMP_NUM_THREADS CUDA_VISIBLE_DEVICES",
      " ");
  return contains(names, name);
}

template <class Predicate>
text_map variables_where(Predicate is_wanted) {
  text_map found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    const std::string name(text.substr(0, equals));
    if (equals != std::string_view::npos && is_wanted(name)) found[name] = text.substr(equals + 1);
  }
  return found;
}

}  // namespace

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

text_map ignored_variables() { return variables_where(is_ignored); }

text_map recorded_variables() {
  text_map variables = variables_where(is_recorded);
  // What a bundle's launcher adds is part of flagrace, and no choice of the user's.
  strings folders = split(variables["LD_LIBRARY_PATH"], ":");
  std::erase_if(folders,
                [](const std::string& each) { return each.ends_with("/bundled-libraries"); });
  variables["LD_LIBRARY_PATH"] = join(folders, ":");
  if (folders.empty()) variables.erase("LD_LIBRARY_PATH");
  return variables;
}

strings child_environment(const text_map& changes) {
  text_map variables = changes;
  variables.merge(variables_where([](const std::string& name) { return !is_ignored(name); }));
  strings entries;
  for (const auto& [name, value] : variables) entries.push_back(join({name, value}, "="));
  return entries;
}

std::optional<fs::path> find_program(const std::string& name) {
  const bool has_folder = contains(name, "/");
  for (const fs::path folder : has_folder ? strings{""} : split(environment_value("PATH"), ":")) {
    const fs::path path = folder / name;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0) {
      return fs::absolute(path);
    }
  }
  return std::nullopt;
}

const fs::path& installation_root() {
  static const fs::path root = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return root;
}

fs::path worker_path() { return installation_root() / "libexec/flagrace/flagrace-worker"; }

fs::path data_path(const fs::path& relative) {
  return installation_root() / "share/flagrace" / relative;
}

}  // namespace flagrace
