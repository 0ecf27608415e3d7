#include "tools/bundle/bundle.hpp"

#include <fmt/core.h>

#include <optional>

#include "support/error.hpp"
#include "tools/bundle/libraries.hpp"

namespace flagrace::tools {

constexpr const char* index_file = "bundle.toml";

std::optional<bundle_index> read_bundle_index(const fs::path& bundle) {
  const fs::path file = bundle / index_file;
  std::error_code absent;
  if (!fs::exists(file, absent)) return std::nullopt;
  const matrix::node root = matrix::parse_toml(decode_text(read_file(file)), file);
  bundle_index index{.modules = {.folder = bundle,
                                 .command = root.require("command").text(),
                                 .default_compiler = root.require("default_compiler").text(),
                                 .compilers = root.texts("compilers"),
                                 .sources_hash = root.text("sources_hash"),
                                 .kind = static_cast<matrix::source_kind>(
                                     static_cast<int>(root.require("source_kind").number())),
                                 .has_kernel_template = root.flag("kernel_template")},
                     .glibc = root.require("glibc").text(),
                     .matrix_folder = root.require("matrix_folder").text()};
  for (const auto& [written, original] : root.require("paths").pairs()) {
    index.modules.copies[written] = bundled_copy(bundle, original);
  }
  if (is_older_version(running_glibc(), index.glibc)) {
    throw error(fmt::format("this bundle needs glibc {} or newer, and this machine has {}",
                            index.glibc, running_glibc()),
                "build the bundle on a system as old as this one, or in a container of one");
  }
  return index;
}

void write_bundle_index(const fs::path& bundle, const bundle_index& index) {
  matrix::node paths;
  for (const auto& [given, original] : index.modules.copies)
    paths.set(given, matrix::node::of(original.string()));
  matrix::node root;
  root.set("command", matrix::node::of(printable(index.modules.command)));
  root.set("glibc", matrix::node::of(index.glibc));
  root.set("default_compiler", matrix::node::of(index.modules.default_compiler));
  root.set("compilers", matrix::node::of(index.modules.compilers));
  root.set("matrix_folder", matrix::node::of(index.matrix_folder.string()));
  root.set("sources_hash", matrix::node::of(index.modules.sources_hash));
  root.set("source_kind", matrix::node::of(std::to_string(static_cast<int>(index.modules.kind))));
  if (index.modules.has_kernel_template) root.set("kernel_template", matrix::node::of("true"));
  root.set("paths", std::move(paths));
  write_file(bundle / index_file, matrix::to_toml(root));
}

fs::path bundled_copy(const fs::path& bundle, const fs::path& original) {
  return bundle / "files" / original.lexically_normal().relative_path();
}

}  // namespace flagrace::tools
