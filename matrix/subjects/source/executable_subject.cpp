#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "matrix/subjects/common/pgo.hpp"
#include "matrix/subjects/common/revisions.hpp"
#include "matrix/subjects/common/shell_line.hpp"
#include "matrix/subjects/common/toolchain.hpp"
#include "matrix/subjects/programs/program_subject.hpp"
#include "matrix/subjects/source/source_subject.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

constexpr const char* module_name = "benchmark";

constexpr std::string_view filter_option = "--benchmark_filter=";

/// Those that kernels/custom/benchmark_harness.cpp stands in front of.
constexpr const char* wrapped_symbols[] = {
    "_ZN9benchmark5State16StartKeepRunningEv", "_ZN9benchmark5State17FinishKeepRunningEv",
    "_ZN9benchmark22RunSpecifiedBenchmarksEv",
    "_ZN9benchmark22RunSpecifiedBenchmarksEPNS_17BenchmarkReporterE",
    "_ZN9benchmark23MaybeReenterWithoutASLREiPPc"};

/// Whether a link line takes Google Benchmark or the C++ library in, where a shared harness could
/// not reach them.
bool links_statically(const strings& line) {
  return std::any_of(line.begin(), line.end(), [](const std::string& word) {
    std::error_code absent;
    const auto holds = [&](const char* name) {
      return fs::exists(fs::path(word.substr(2)) / name, absent);
    };
    return word.starts_with("-static") || word == "--static" || word.ends_with("libbenchmark.a") ||
           (word.starts_with("-L") && holds("libbenchmark.a") && !holds("libbenchmark.so"));
  });
}

std::string filter_of(const source_table& table) {
  std::string filter;
  for (const std::string& argument : table.run_args) {
    if (argument.starts_with(filter_option)) filter = argument.substr(filter_option.size());
  }
  return filter;
}

class executable_subject : public program_subject {
 public:
  explicit executable_subject(const build_context& context)
      : program_subject(context, module_name, filter_of(context.spec.source.value())),
        source_(context.spec.source.value()),
        is_google_benchmark_(source_.kind == source_kind::google_benchmark) {}

  std::vector<built_module> build(const std::vector<variant>& variants) override {
    const backend_setup library = is_google_benchmark_ ? find_google_benchmark() : backend_setup();
    std::vector<module_request> requests;
    std::vector<built_module> unbuilt;
    for (const variant& which : variants) {
      if (!library.missing.empty() && !context_.spec.asked.prebuilt) {
        unbuilt.push_back(skipped_module(module_name, which, library.missing));
      } else if (which.is_gpu() || which.is_peer()) {
        unbuilt.push_back(skipped_module(module_name, which,
                                         is_google_benchmark_ ? "it runs no Google Benchmark source"
                                                              : "it runs only lane kernels"));
      } else {
        requests.push_back({&which, recipe_for(which, library)});
      }
    }
    std::vector<built_module> modules =
        context_.obtain(requests, [&] { return compile(requests); });
    open_all(requests, modules, baseline_of(context_.spec, variants));
    modules.insert(modules.end(), unbuilt.begin(), unbuilt.end());
    return modules;
  }

  std::string input_hash() const override { return quote_words(source_.run_args); }

 private:
  module_recipe recipe_for(const variant& which, const backend_setup& library) const {
    module_recipe recipe =
        source_recipe(is_google_benchmark_ ? "benchmark_harness.cpp" : "", which, context_);
    recipe.name = module_name;
    recipe.is_program = true;
    recipe.needs_cxx20 = which.backend != nullptr;
    if (which.backend == nullptr) {
      recipe.compile_arguments.push_back("-I" + (installation_root() / "include").string());
    }
    if (is_google_benchmark_) {
      add_our_harness(which, library, recipe);
      return recipe;
    }
    for (const harness& each : harnesses()) {
      if (each.complete != nullptr) each.complete(source_, recipe);
    }
    const bool is_all_c = std::ranges::all_of(
        source_.files, [](const fs::path& file) { return file.extension() == ".c"; });
    if (is_all_c && !context_.spec.asked.prebuilt && context_.probe(which).outcome == status::ok) {
      recipe.c_linker = toolchain(which, context_).cc;
      recipe.link_arguments.emplace_back("-lm");
    }
    return recipe;
  }

  void add_our_harness(const variant& which, const backend_setup& library,
                       module_recipe& recipe) const {
    recipe.has_harness = true;
    append(recipe.compile_arguments, library.compile_arguments);
    append(recipe.compile_arguments,
           {"-include", data_path("kernels/custom/benchmark_hooks.hpp"), "-x", "c++"});
    const auto own = std::find_if(
        source_.link_arguments.begin(), source_.link_arguments.end(),
        [](const fs::path& each) { return each.filename().string().starts_with("libbenchmark."); });
    recipe.harness_libraries =
        own != source_.link_arguments.end() ? strings{*own, "-pthread"} : library.link_arguments;
    for (const char* symbol : wrapped_symbols)
      recipe.harness_libraries.push_back(fmt::format("-Wl,--wrap={}", symbol));
    recipe.shares_harness = !links_statically(context_.flags_of(which)) &&
                            !links_statically(recipe.link_arguments) &&
                            !links_statically(recipe.harness_libraries);
  }

  /// To the compiler's default standard. A source that needs C++20, and does not say so, gets it.
  std::vector<built_module> compile(std::vector<module_request> requests) {
    const training how{quote_words({input_hash(), selection_identity()}),
                       [&](const training_run& run) {
                         exercise({{launch_for(run.which, run.module, run.environment)}}, run.run);
                       }};
    // Failures are not cached, so what was learnt from one is.
    const std::string source = sources_identity(source_, context_.spec).substr(0, 20);
    const fs::path mark = context_.cache.entry("standard", source) / "c++20";
    if (!fs::exists(mark)) {
      std::vector<built_module> modules = build_trained_modules(requests, context_, how);
      if (!is_mended_by_cxx20(requests, modules)) return modules;
      write_file(mark, "");
    }
    add_note(
        "the source does not compile to the compiler's default standard, so -std=c++20 was added");
    for (module_request& each : requests) each.recipe.needs_cxx20 = true;
    return build_trained_modules(requests, context_, how);
  }

  /// A build that fails either way keeps its errors as C++20, which hold no complaint about that.
  bool is_mended_by_cxx20(const std::vector<module_request>& requests,
                          std::vector<built_module>& modules) const {
    std::vector<module_request> again;
    std::vector<built_module*> failed;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (modules[i].record.outcome != status::failed || !contains(modules[i].log, " -c "))
        continue;
      if (contains(modules[i].record.compile_lines.at(0), " -std=")) continue;
      again.emplace_back(requests[i]).recipe.needs_cxx20 = true;
      failed.push_back(&modules[i]);
    }
    const std::vector<built_module> rebuilt = build_modules(again, context_);
    for (std::size_t i = 0; i < rebuilt.size(); ++i) {
      if (rebuilt[i].is_ok()) return true;
      *failed[i] = rebuilt[i];
    }
    return false;
  }

  launch launch_for(const variant& which, const fs::path& file, text_map environment = {}) const {
    environment.insert(which.env.begin(), which.env.end());
    program call{{file}, context_.spec.folder, environment};
    append(call.arguments, source_.run_args);
    // The filter is ours to apply, since --filter may replace it.
    std::erase_if(call.arguments,
                  [](const std::string& each) { return each.starts_with(filter_option); });
    return {.name = context_.spec.name,
            .call = call,
            .description = quote_words(call.arguments),
            .direct = call,
            .has_our_harness = is_google_benchmark_};
  }

  /// A line that checks gets all that the variant was built with.
  std::optional<program> check_line(const char* key, const variant& which,
                                    const built_module& module) {
    const std::string line = table_.text(key);
    if (line.empty() || context_.spec.asked.prebuilt) return std::nullopt;
    toolchain tools(which, context_);
    append(tools.cxx_flags, module.added_flags);
    append(tools.c_flags, flags_for_c(module.added_flags));
    // The lane headers need it, and a line may count on it.
    const auto is_standard = [](const std::string& flag) { return flag.starts_with("-std="); };
    if (std::ranges::none_of(tools.cxx_flags, is_standard))
      tools.cxx_flags.emplace_back("-std=c++20");
    // In CXXFLAGS, the shell would split a folder's name at its spaces.
    strings includes = {installation_root() / "include"};
    for (const fs::path& folder : source_.include_dirs)
      includes.push_back(checkout_for(which, folder, context_));
    append(includes, split(environment_value("CPATH"), ":"));
    text_map variables = which.env;
    variables.merge(tools.variables());
    variables.insert(
        {{"CPATH", join(includes, ":")},
         {"LDLIBS", quote_words(module.added_libraries)},
         {"PROGRAM", module.file(0)},
         {"BUILD_DIR", scratch_.emplace_back(context_.cache.entry("check", "commands")).path()},
         {"MATRIX_DIR", context_.spec.folder}});
    return shell_call(line, pipe_faults::fatal, checkout_for(which, context_.spec.folder, context_),
                      variables);
  }

  void open_all(const std::vector<module_request>& requests, std::vector<built_module>& modules,
                const std::string& baseline) {
    const bool has_line =
        !table_.text("check_command").empty() || !table_.text("check_output").empty();
    const auto can_run = [](const built_module& module) {
      return module.is_ok() && unmet_needs(module.compiler).empty();
    };
    std::vector<std::pair<variant, variant_launches>> built;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const variant& which = *requests[i].which;
      if (!can_run(modules[i])) continue;
      variant_launches programs{
          {launch_for(which, modules[i].file(0))},
          check_line("check_command", which, modules[i]),
          has_line ? "a bundle does not run check_command" : "there is no check_command",
          modules[i].files};
      programs.launches[0].check_output = check_line("check_output", which, modules[i]);
      built.emplace(which.name == baseline ? built.begin() : built.end(), which,
                    std::move(programs));
    }
    open_programs(built, {context_.spec.name});
    // A program that cannot even list its benchmarks has failed to build, on every workload alike.
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const auto fault = can_run(modules[i]) ? fault_of(*requests[i].which) : std::nullopt;
      if (!fault) continue;
      modules[i].record.outcome = fault->outcome;
      modules[i].record.reason = fault->what();
      modules[i].log = fault->log;
    }
  }

  const source_table& source_;
  bool is_google_benchmark_;
  std::list<scratch_folder> scratch_;
};

}  // namespace

std::unique_ptr<subject> make_executable_subject(const build_context& context) {
  return std::make_unique<executable_subject>(context);
}

}  // namespace flagrace::matrix
