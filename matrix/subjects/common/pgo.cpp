#include "matrix/subjects/common/pgo.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/common/source_tree.hpp"
#include "matrix/subjects/common/toolchain.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "results/decide/handover.hpp"
#include "results/print/handover/flags.hpp"
#include "support/hash.hpp"
#include "support/system/process.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// Each workload trains for this long, so that none outweighs the others in the counts,
constexpr double training_seconds = 0.1;
/// and for up to this long to get through its input once.
constexpr double longest_training_seconds = 2;

void exercise(runner& started, const workload& work) {
  constexpr std::uint64_t most_items = 1'000'000'000;
  const double start = now_seconds();
  slice range{.items = work.granule};
  for (double spent = 0; range.first_item < most_items;) {
    const double before = spent;
    started.time(range);
    spent = now_seconds() - start;
    range.first_item += range.items;
    const bool has_seen_input = range.first_item >= work.info.items;
    if (spent > (has_seen_input ? training_seconds : longest_training_seconds)) break;
    range.items *= spent - before < training_seconds ? 2 : 1;
  }
  started.finish();
}

/// Leaves the profile in `folder`, or throws variant_fault.
void train_into(const fs::path& folder, const module_request& request, const built_module& counting,
                const build_context& context, const training& how) {
  if (context.options.no_build) throw variant_fault("not trained yet, and --no-build was given");
  if (const std::string lack = unmet_needs(counting.compiler); !lack.empty()) {
    throw variant_fault("it cannot be trained here: " + lack, "", status::skipped);
  }
  context.report.say("training " + request.which->name);
  const scratch_folder scratch(folder.parent_path());
  const fs::path counts = scratch / "counts";
  fs::create_directory(counts);
  std::optional<variant_fault> last_fault;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const variant_fault& fault) {
      last_fault = fault;
    }
  };
  // Counters can make a program several times as slow.
  const runner_options patient{.timeout_seconds = 10 * context.options.timeout_seconds};
  how.train(
      {*request.which,
       request.recipe.name,
       counting.file(0),
       {{"GCOV_PREFIX", counts},
        {"GCOV_PREFIX_STRIP", "0"},
        {"LLVM_PROFILE_FILE", counts / "%m.profraw"}},
       [&](const workload& work, const auto& start) { attempt([&] { exercise(*start(), work); }); },
       [&](const plain_run& what) { attempt([&] { run_alone(what, patient); }); }});
  // Clang creates its file when the worker starts, and fills it when the worker ends well.
  for (const std::string& file : files_in(counts)) {
    if (fs::is_empty(file)) fs::remove(file);
  }
  if (files_in(counts).empty()) {
    const variant_fault why = last_fault.value_or(variant_fault("no workload ran"));
    throw variant_fault(fmt::format("training left no profile: {}", why.what()), why.log,
                        why.outcome);
  }
  finish_profile(counts, counting.compiler.is_clang, request.which->compiler, context.spec.folder,
                 {request.recipe.sources.begin(), request.recipe.sources.end()});
  fs::rename(counts, folder);
}

/// The folder of the module's profile, from the cache or new. Throws variant_fault.
fs::path profile_of(const module_request& request, const built_module& counting,
                    const build_context& context, const training& how) {
  strings all = {how.identity, counting.sources_hash, counting.compiler.identity};
  append(all, counting.record.compile_lines);
  for (const auto& [name, value] : request.which->env) append(all, {name, value});
  const fs::path entry = context.cache.entry("profile", hash_of(quote_words(all)).substr(0, 20));
  fs::path folder = entry / "counts";
  if (fs::exists(folder)) return folder;
  file_lock lock(entry / "lock");
  lock.lock();
  if (!fs::exists(folder)) train_into(folder, request, counting, context, how);
  return folder;
}

module_request with_counters(module_request request, const build_context& context) {
  request.recipe.compile_arguments.emplace_back("-fprofile-generate");
  request.recipe.link_arguments.emplace_back("-fprofile-generate");
  append(request.recipe.compile_arguments,
         results::flags_to_name_counts(context.probe(*request.which).is_clang, ""));
  return request;
}

module_request with_profile(module_request request, const fs::path& profile, bool is_clang) {
  module_recipe& recipe = request.recipe;
  append(recipe.compile_arguments, results::flags_to_use(is_clang, profile, ""));
  for (const std::string& file : files_in(profile)) recipe.other_inputs.emplace_back(file);
  return request;
}

results::handover handover_of(const module_request& request, const built_module& module,
                              const build_context& context) {
  results::handover handed = toolchain(*request.which, context).handover();
  append(handed.cxx_flags, module.added_flags);
  append(handed.c_flags, flags_for_c(module.added_flags));
  handed.libraries = module.added_libraries;
  handed.needs_lane_headers = request.which->backend != nullptr || context.spec.is_lane_kernel();
  return handed;
}

void merge_clang_counts(const std::string& compiler, const fs::path& folder,
                        const fs::path& directory) {
  // The tool must be of the compiler's own version, and the compiler knows where that is.
  const std::string named(
      trim(run_program({{compiler, "-print-prog-name=llvm-profdata"}, directory}).out));
  const auto tool = find_program(named);
  if (!tool) {
    throw variant_fault("PGO with Clang needs llvm-profdata (Debian: llvm)", "", status::skipped);
  }
  const strings counts = files_in(folder);
  const program_result result =
      run_program({{*tool, "merge", "-o", "default.profdata", "."}, folder});
  if (!result.is_success()) throw variant_fault("llvm-profdata " + result.problem, result.err);
  for (const std::string& file : counts) fs::remove(file);
}

}  // namespace

void finish_profile(const fs::path& folder, bool is_clang, const std::string& compiler,
                    const fs::path& directory, const strings& sources) {
  if (files_in(folder).empty()) {
    throw variant_fault("training wrote no profile (does the program end by exit or by return?)");
  }
  if (is_clang) merge_clang_counts(compiler, folder, directory);
  // Make calls the object of fit.c fit.o, and CMake and Meson call it fit.c.o.
  for (const fs::path source : sources) {
    const std::string without = folder / results::stems_folder / source.stem().concat(".gcda");
    const std::string with = folder / results::stems_folder / source.filename().concat(".gcda");
    if (fs::exists(with) == fs::exists(without)) continue;
    fs::copy(fs::exists(with) ? with : without, fs::exists(with) ? without : with);
  }
  write_file(folder / results::profile_mark, "");
}

std::vector<built_module> build_trained_modules(const std::vector<module_request>& requests,
                                                const build_context& context, const training& how) {
  std::vector<module_request> first;
  first.reserve(requests.size());
  for (const module_request& request : requests) {
    first.push_back(request.which->pgo ? with_counters(request, context) : request);
  }
  std::vector<built_module> modules = build_modules(first, context);

  std::vector<module_request> second;
  std::vector<built_module*> replaced;
  std::map<std::size_t, fs::path> profiles;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    built_module& counting = modules[i];
    if (!requests[i].which->pgo || !counting.is_ok()) continue;
    try {
      const fs::path profile = profiles[i] = profile_of(requests[i], counting, context, how);
      second.push_back(with_profile(requests[i], profile, counting.compiler.is_clang));
      replaced.push_back(&counting);
    } catch (const variant_fault& fault) {
      counting.record = {.module = counting.record.module,
                         .variant = counting.record.variant,
                         .outcome = fault.outcome,
                         .reason = fault.what(),
                         .compile_lines = counting.record.compile_lines};
      counting.log = fault.log;
      counting.files.clear();
    }
  }
  std::vector<built_module> guided = build_modules(second, context);
  for (std::size_t i = 0; i < guided.size(); ++i) {
    // What it costs to build is both builds.
    const results::build_record& counting = replaced[i]->record;
    results::build_record& record = guided[i].record;
    if (record.seconds) *record.seconds += counting.seconds.value_or(0);
    record.compile_lines.insert(record.compile_lines.begin(), counting.compile_lines.begin(),
                                counting.compile_lines.end());
    *replaced[i] = std::move(guided[i]);
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!modules[i].is_ok() || requests[i].which->is_peer()) continue;
    results::handover& handed =
        modules[i].handover.emplace(handover_of(requests[i], modules[i], context));
    // A kernel's profile is of our harness, which a program of the user's does not have.
    if (requests[i].recipe.is_program) handed.profile = profiles[i];
  }
  return modules;
}

}  // namespace flagrace::matrix
