#include "matrix/subjects/source/source_subject.hpp"

#include <algorithm>

#include "matrix/subjects/common/revisions.hpp"
#include "support/system/environment.hpp"

namespace flagrace::matrix {
namespace {

/// The static libraries that `-l` may take from `library_dirs`, and so copy into a module.
std::vector<fs::path> archives_found_by(const strings& link_arguments) {
  std::vector<fs::path> archives;
  for (const std::string& folder : link_arguments) {
    if (!folder.starts_with("-L/")) continue;
    for (const std::string& library : link_arguments) {
      if (!library.starts_with("-l")) continue;
      const fs::path archive = fs::path(folder.substr(2)) / ("lib" + library.substr(2) + ".a");
      if (std::error_code absent; fs::is_regular_file(archive, absent)) archives.push_back(archive);
    }
  }
  return archives;
}

}  // namespace

std::unique_ptr<subject> make_source_subject(const build_context& context) {
  const matrix_spec& spec = context.spec;
  if (!spec.asked.prebuilt) require_revisions(spec.source.value().files[0], context);
  return spec.is_lane_kernel() ? make_lane_subject(context) : make_executable_subject(context);
}

module_recipe source_recipe(const fs::path& shim, const variant& which,
                            const build_context& context) {
  if (context.spec.asked.prebuilt) return {};
  const source_table& table = context.spec.source.value();
  module_recipe recipe{.link_arguments = table.link_arguments,
                       .other_inputs = archives_found_by(table.link_arguments)};
  for (const fs::path& file : table.files) {
    recipe.sources.push_back(checkout_for(which, file, context));
  }
  if (!shim.empty()) recipe.sources.push_back(data_path("kernels/custom") / shim);
  for (const fs::path& folder : table.include_dirs) {
    recipe.compile_arguments.push_back("-I" + checkout_for(which, folder, context).string());
  }
  return recipe;
}

built_module skipped_module(const std::string& module, const variant& which, std::string reason) {
  return {.record = {.module = module,
                     .variant = which.name,
                     .outcome = results::status::skipped,
                     .reason = std::move(reason)}};
}

const built_module& module_of(const std::vector<built_module>& modules, const variant& which) {
  return *std::find_if(modules.begin(), modules.end(),
                       [&](const built_module& each) { return each.record.variant == which.name; });
}

}  // namespace flagrace::matrix
