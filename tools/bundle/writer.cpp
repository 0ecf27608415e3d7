#include "tools/bundle/writer.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "matrix/build/packed_modules.hpp"
#include "support/error.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/bundle/bundle.hpp"
#include "tools/bundle/libraries.hpp"

namespace flagrace::tools {
namespace {

// The loader reads $ORIGIN as the folder of the program that it starts. So the path leads flagrace,
// its worker and the variants to the bundle's libraries, wherever that lies, and other programs to
// nothing.
constexpr const char* launcher = R"sh(#!/bin/sh
# Starts flagrace with this bundle's libraries.
here=$0
if [ -L "$here" ]; then here=$(readlink -f "$here"); fi
case $here in */*) here=${{here%/*}} ;; *) here=. ;; esac
LD_LIBRARY_PATH='$ORIGIN/../bundled-libraries:$ORIGIN/../../bundled-libraries'${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}
export LD_LIBRARY_PATH
if ! complaint=$("$here/bin/flagrace" --version 2>&1); then
  case $complaint in
    *GLIBC_*'not found'*)
      echo "error: this bundle needs glibc {glibc} or newer, and this machine's is older"
      echo "  try: build the bundle on a system as old as this one, or in a container of one" ;;
    *)
      printf 'error: this bundle does not start here: %s\n' "$complaint"
      echo "  try: copy all of it, with its permissions, to {processor} Linux with glibc {glibc} or newer" ;;
  esac >&2
  exit 1
fi
exec "$here/bin/flagrace" "$@"
)sh";

void write_launcher(const fs::path& file, const std::string& glibc) {
  utsname names{};
  ::uname(&names);
  write_file(file, fmt::format(fmt::runtime(launcher), fmt::arg("glibc", glibc),
                               fmt::arg("processor", std::string(names.machine))));
  fs::permissions(file, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

/// Follows links, so that the copy stands by itself.
void copy_in(const fs::path& from, const fs::path& to) {
  throw_if_interrupted();
  std::error_code problem;
  fs::create_directories(to.parent_path(), problem);
  if (!problem) fs::copy_file(from, to, fs::copy_options::skip_existing, problem);
  if (problem) {
    throw error(
        fmt::format("cannot copy {} to {}: {}", from.string(), to.string(), problem.message()),
        "check the free space and the permissions");
  }
}

/// The sources are there to be compared, and the data to be read by the benchmarks.
void add_sources(const matrix::matrix_spec& spec, matrix::prebuilt_modules& index,
                 std::vector<fs::path>& files) {
  const matrix::source_table& table = spec.source.value();
  index.sources_hash = matrix::sources_identity(table, spec);
  index.kind = table.kind;
  index.has_kernel_template = table.has_kernel_template;
  for (const std::string& given : spec.code.texts("files")) {
    index.copies[given] = files.emplace_back(fs::absolute(spec.asked.locate(spec.folder, given)));
  }
  for (const std::string& given : spec.code.texts("data_files")) {
    const fs::path path = spec.folder / given;
    if (!fs::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    for (const auto& entry :
         fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
  }
}

std::map<std::string, fs::path> written_paths(const matrix::matrix_spec& spec) {
  std::map<std::string, fs::path> paths;
  if (!spec.file.empty()) paths[spec.file_as_written] = spec.file;
  for (const matrix::workload_spec& each : spec.workloads) {
    if (!each.input.empty()) paths[each.input_as_written] = each.input;
  }
  return paths;
}

}  // namespace

bundle_writer::bundle_writer(const fs::path& folder, const matrix::matrix_spec& spec)
    : folder_(fs::absolute(folder)) {
  if (spec.kind.builds_itself) {
    throw input_error(fmt::format("cannot bundle {}: there is no telling which files and programs "
                                  "a [{}] matrix uses when it runs",
                                  spec.name, spec.kind.table),
                      "list the benchmark's files under [source], or build on the other machine");
  }
  std::error_code problem;
  if (fs::exists(fs::symlink_status(folder_, problem)) &&
      !(fs::is_directory(folder_, problem) && fs::is_empty(folder_, problem))) {
    throw input_error(fmt::format("{} already exists, and is never overwritten", folder.string()),
                      "name a new or empty folder with --bundle");
  }
  was_created_ = fs::create_directories(folder_, problem);
  if (problem) {
    throw input_error(fmt::format("cannot create {}: {}", folder.string(), problem.message()),
                      "name another folder with --bundle");
  }
}

bundle_writer::~bundle_writer() {
  if (is_finished_) return;
  std::error_code ignored;
  for (const char* part : {"flagrace", "bundle.toml", "bin", "libexec", "share", "modules", "files",
                           "bundled-libraries"}) {
    fs::remove_all(folder_ / part, ignored);
  }
  if (was_created_) fs::remove(folder_, ignored);
}

void bundle_writer::collect_from(matrix::build_options& options) {
  options.is_for_elsewhere = true;
  options.on_module = [this](const matrix::module_request& request,
                             const matrix::build_context& context,
                             const matrix::built_module& module) {
    matrix::pack_module(folder_, request, context, module);
    if (!module.compiler.version.empty() && !module.compiler.is_foreign)
      compilers_.insert(request.which->compiler);
    if (!module.files.empty()) modules_.push_back(module.files.front());
  };
}

std::vector<fs::path> bundle_writer::copy_libraries(const std::vector<fs::path>& programs) const {
  library_map ours;
  for (const fs::path& each : programs) ours.merge(libraries_of(each));
  library_map theirs;
  for (const fs::path& module : modules_) {
    for (const auto& [name, file] : libraries_of(module)) {
      if (name == matrix::shared_harness) continue;
      // A shared module uses the worker's copy of a library that both need, which is loaded first.
      if (module.extension() == ".so" && ours.contains(name)) continue;
      const fs::path& first = theirs.try_emplace(name, file).first->second;
      if (fs::equivalent(first, file)) continue;
      throw input_error(fmt::format("cannot bundle two libraries called {}: {} and {}", name,
                                    first.string(), file.string()),
                        "make a bundle for each, selecting its variants with --variant");
    }
  }
  std::vector<fs::path> files;
  for (const auto& [name, file] : theirs) {
    // A user's program looks in the second folder first, and ours never do.
    const bool is_shared = fs::equivalent(ours.try_emplace(name, file).first->second, file);
    if (!is_shared) copy_in(files.emplace_back(file), folder_ / "modules/bundled-libraries" / name);
  }
  for (const auto& [name, file] : ours)
    copy_in(files.emplace_back(file), folder_ / "bundled-libraries" / name);
  return files;
}

void bundle_writer::finish(matrix::run& built, const strings& command_line) {
  const std::vector<fs::path> programs = {worker_path(), installation_root() / "bin/flagrace"};
  for (const fs::path& each : programs) {
    copy_in(each, folder_ / each.lexically_relative(installation_root()));
  }
  for (const matrix::preset& each : matrix::presets()) {
    copy_in(each.file, folder_ / each.file.lexically_relative(installation_root()));
  }
  const matrix::matrix_spec& spec = built.spec();
  std::vector<fs::path> files = built.raced().input_files();
  if (!spec.file.empty()) files.push_back(spec.file);
  bundle_index index{.modules = {.command = quote_words(command_line),
                                 .default_compiler = spec.default_compiler(),
                                 .compilers = {compilers_.begin(), compilers_.end()},
                                 .copies = written_paths(spec)},
                     .matrix_folder = spec.folder};
  if (spec.source) add_sources(spec, index.modules, files);
  for (const fs::path& file : files) copy_in(file, bundled_copy(folder_, file));
  fs::create_directories(bundled_copy(folder_, spec.folder));

  std::vector<fs::path> binaries = copy_libraries(programs);
  binaries.insert(binaries.end(), programs.begin(), programs.end());
  binaries.insert(binaries.end(), modules_.begin(), modules_.end());
  index.glibc = needed_glibc(binaries);
  write_bundle_index(folder_, index);
  write_launcher(folder_ / "flagrace", index.glibc);
  is_finished_ = true;
}

}  // namespace flagrace::tools
