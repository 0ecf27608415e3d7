#include "matrix/build/packed_modules.hpp"

#include <fmt/core.h>

#include "results/data/run_folder.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// Leaves out the recipe's paths and arguments, which depend on what is installed where.
fs::path folder_of(const fs::path& bundle, const module_request& request,
                   const build_context& context) {
  strings all = {request.recipe.name, request.which->name, std::to_string(context.options.layouts)};
  append(all, context.written_flags_of(*request.which));
  if (!request.which->file_flags.empty())
    all.push_back(results::file_flags_toml(request.which->file_flags));
  return bundle / "modules" / hash_of(quote_words(all)).substr(0, 20);
}

node to_node(const built_module& module) {
  const auto of_flag = [](bool value) { return node::of(value ? "true" : "false"); };
  strings files;
  for (const fs::path& file : module.files) files.push_back(file.filename());
  node root;
  root.set("files", node::of(files));
  root.set("library_version", node::of(module.library_version));
  root.set("sources_hash", node::of(module.sources_hash));
  root.set("compiler_version", node::of(printable(module.compiler.version)));
  root.set("compiler_identity", node::of(module.compiler.identity));
  root.set("clang", of_flag(module.compiler.is_clang));
  root.set("native_code", of_flag(module.compiler.target == this_architecture));
  root.set("sve_bits", node::of(std::to_string(module.compiler.sve_bits)));
  root.set("fast_math", of_flag(module.compiler.is_fast_math));
  root.set("native_cpu", node::of(module.compiler.native_cpu));
  root.set("needs", node::of(module.compiler.needs));
  root.set("extensions", node::of(module.compiler.extensions));
  return root;
}

built_module read_module(const fs::path& folder) {
  const fs::path file = folder / "module.toml";
  const node root = parse_toml(read_file(file), file);
  built_module module{
      .log = read_start(folder / "build.log", std::size_t{1} << 20),
      .compiler = {.version = root.text("compiler_version"),
                   .identity = root.text("compiler_identity"),
                   .is_clang = root.flag("clang"),
                   .target = root.flag("native_code") ? this_architecture : architecture::other,
                   .is_fast_math = root.flag("fast_math"),
                   .native_cpu = root.text("native_cpu"),
                   .needs = root.texts("needs"),
                   .extensions = root.texts("extensions"),
                   .sve_bits = static_cast<int>(root.require("sve_bits").number())},
      .library_version = root.text("library_version"),
      .sources_hash = root.text("sources_hash")};
  results::read_records(folder / "build.jsonl", [&](const results::record& entry) {
    if (const auto* build = std::get_if<results::build_record>(&entry)) module.record = *build;
  });
  bool is_whole = !module.record.variant.empty();
  for (const std::string& name : root.texts("files")) {
    is_whole = fs::exists(module.files.emplace_back(folder / name)) && is_whole;
  }
  if (!is_whole) {
    throw input_error(fmt::format("{}: part of the bundle is missing", folder.string()),
                      "copy the whole bundle again");
  }
  return module;
}

built_module unpack_module(const module_request& request, const build_context& context) {
  const prebuilt_modules& prebuilt = context.spec.asked.prebuilt.value();
  const fs::path folder = folder_of(prebuilt.folder, request, context);
  if (!fs::exists(folder)) {
    return {.record = {.module = request.recipe.name,
                       .variant = request.which->name,
                       .outcome = results::status::failed,
                       .reason = "not in this bundle, which was made by: " + prebuilt.command}};
  }
  built_module module = read_module(folder);
  module.record.was_cached = module.is_ok();
  const std::string lack = unmet_needs(module.compiler);
  if (module.is_ok() && !lack.empty() && !context.options.is_for_elsewhere) {
    module.record.outcome = results::status::skipped;
    module.record.reason = lack;
    module.files.clear();
  }
  return module;
}

}  // namespace

void pack_module(const fs::path& bundle, const module_request& request,
                 const build_context& context, const built_module& module) {
  const fs::path folder = folder_of(bundle, request, context);
  if (!fs::create_directories(folder)) return;
  for (const fs::path& file : module.files) fs::copy_file(file, folder / file.filename());
  if (request.recipe.shares_harness && !module.files.empty()) {
    fs::copy_file(module.files[0].parent_path() / shared_harness, folder / shared_harness);
  }
  if (!module.log.empty()) write_file(folder / "build.log", module.log);
  results::sample_log(folder / "build.jsonl").append(module.record);
  write_file(folder / "module.toml", to_toml(to_node(module)));
}

std::vector<built_module> unpack_modules(const std::vector<module_request>& requests,
                                         const build_context& context) {
  std::vector<built_module> modules;
  modules.reserve(requests.size());
  for (const module_request& request : requests) modules.push_back(unpack_module(request, context));
  return modules;
}

}  // namespace flagrace::matrix
