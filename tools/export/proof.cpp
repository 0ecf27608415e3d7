#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "matrix/build/elf.hpp"
#include "matrix/subjects/subjects.hpp"
#include "support/error.hpp"
#include "support/words.hpp"
#include "tools/export/export.hpp"

namespace flagrace::tools {
namespace {

using matrix::built_module;
using modules = std::vector<built_module>;

std::string obstacle_to_proof(const results::choice& made, const results::measurements& run) {
  if (!made.variant.handover) return "the run does not say all of how it was built";
  if (made.variant.is_gpu()) return "the export does not call nvcc";
  if (made.variant.pgo && made.handed.profile.empty()) return "its profile is still to be trained";
  if (!fs::exists(run.info.matrix_folder))
    return "the sources are no longer in " + run.info.matrix_folder;
  const bool has_code = std::ranges::any_of(run.builds, [&](const results::build_record& each) {
    return each.variant == made.variant.name && !each.code_hash.empty();
  });
  return has_code ? "" : "the race saw no program being built";
}

matrix::variant variant_of(const results::choice& made) {
  const results::variant_info& it = made.variant;
  return {.name = it.name,
          .backend_name = it.backend,
          .backend = made.handed.needs_lane_headers ? matrix::find_backend(it.backend) : nullptr,
          .precision = it.precision,
          .compiler = it.compiler,
          .flags = split_words(it.flags),
          .revision = it.commit,
          .pgo = it.pgo,
          .defines = it.defines,
          .configure_args = it.configure_args,
          .env = it.env,
          .file_flags = it.file_flags};
}

text_map variables_of(const fs::path& env_sh) {
  const program_result shell = run_program({{"/bin/sh", "-ec", R"(. "$0"; exec env -0)", env_sh}});
  if (!shell.is_success()) throw error("env.sh " + shell.problem + ": " + shell.err);
  text_map variables = {{"CC", "cc"}};
  for (const std::string& entry : split(shell.out, {"\0", 1})) {
    variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  }
  return variables;
}

std::string first_failure(const modules& built) {
  const auto failed = std::ranges::find_if_not(built, &built_module::is_ok);
  return failed == built.end() ? "" : failed->record.reason;
}

bool is_raced_code(const modules& built, const results::measurements& run) {
  return std::ranges::all_of(built, [&](const built_module& module) {
    return module.is_ok() &&
           std::ranges::any_of(run.builds, [&](const results::build_record& raced) {
             return raced.variant == module.record.variant &&
                    raced.module == module.record.module &&
                    raced.code_hash == module.record.code_hash;
           });
  });
}

auto function_sizes(const modules& built) {
  std::set<std::pair<std::string, std::uint64_t>> sizes;
  for (const built_module& module : built) sizes.merge(matrix::function_sizes(module.files));
  return sizes;
}

std::string difference_between(const modules& raced, const modules& exported) {
  const auto before = function_sizes(raced);
  const auto after = function_sizes(exported);
  std::vector<std::pair<std::string, std::uint64_t>> changed;
  std::ranges::set_symmetric_difference(before, after, std::back_inserter(changed));
  strings names;
  for (const auto& [name, size] : changed) {
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  if (names.empty()) {
    return fmt::format(
        "All {} functions keep their sizes, so constants or addresses differ, as they do with "
        "__TIME__ or a path.",
        before.size());
  }
  constexpr std::size_t most_named = 5;
  const std::size_t count = names.size();
  names.resize(std::min(count, most_named));
  return fmt::format("Of {} functions, {} differ in size: {}{}.", before.size(), count,
                     join(names, ", "), count > most_named ? " and more" : "");
}

proof build_and_compare(const results::choice& made, const results::measurements& run,
                        const fs::path& folder, progress& report) {
  matrix::variant which = variant_of(made);
  matrix::matrix_spec spec = matrix::load_matrix(run.info);
  spec.baseline_place.clear();
  // The race may have had to change the line, to get the flags in.
  if (spec.code.find("build") != nullptr)
    spec.code.set("build", matrix::node::of(made.handed.build_line));
  if (!spec.revisions.empty()) spec.revisions = {which.revision};
  matrix::build_cache cache(fs::exists(run.info.cache_folder) ? fs::path(run.info.cache_folder)
                                                              : matrix::default_cache_folder());
  // Layouts change how the code is compiled, and their number does not.
  const matrix::build_context as_raced{
      spec, {.layouts = std::min(run.info.rules.layouts, 2)}, cache, report};

  const scratch_folder moved;
  fs::copy(folder, moved.path(), fs::copy_options::recursive);
  matrix::build_context through_export = as_raced;
  const text_map& variables =
      through_export.options.exported
          .emplace(matrix::exported_build{which.name, moved.path(), variables_of(moved / "env.sh")})
          .variables;
  matrix::variant handed = which;
  handed.pgo = false;
  for (auto& [name, value] : handed.env) value = variables.contains(name) ? variables.at(name) : "";
  const modules exported = matrix::make_subject(through_export)->build({handed});

  proof result{false,
               "Proved: a fresh build through this export has the very code that was raced."};
  if (!is_raced_code(exported, run)) {
    const modules raced = matrix::make_subject(as_raced)->build({which});
    const std::string failure = first_failure(exported);
    const std::string& compiler = raced.at(0).compiler.version;
    if (is_raced_code(raced, run)) {
      result = {true, failure.empty()
                          ? "A build through this export differs from the raced code. " +
                                difference_between(raced, exported)
                          : "A build through this export fails: " + failure};
    } else if (!first_failure(raced).empty()) {
      result.text = "Not proved: the variant no longer builds here: " + first_failure(raced);
    } else if (const auto was = run.info.compilers.find(which.compiler);
               was != run.info.compilers.end() && was->second != compiler) {
      result.text =
          fmt::format("Not proved: the code differs, since the race had {} and this is {}.",
                      was->second, compiler);
    } else {
      result.text =
          "Not proved: the code differs from the raced code without the export too, so the sources "
          "or the machine have changed since the race.";
    }
  }
  for (const built_module& module : exported) {
    if (!module.files.empty()) fs::remove_all(matrix::build_cache::entry_holding(module.files[0]));
  }
  return result;
}

}  // namespace

proof prove_export(const results::choice& made, const results::measurements& run,
                   const fs::path& folder, progress& report) {
  try {
    const std::string obstacle = obstacle_to_proof(made, run);
    return obstacle.empty() ? build_and_compare(made, run, folder, report)
                            : proof{false, "Not proved: " + obstacle + '.'};
  } catch (const error& problem) {
    return {false, fmt::format("Not proved: {}.", problem.what())};
  }
}

}  // namespace flagrace::tools
