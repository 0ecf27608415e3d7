#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/benchmark/benchmark_program.hpp"
#include "matrix/subjects/common/check_gate.hpp"
#include "matrix/subjects/common/pgo.hpp"
#include "matrix/subjects/common/revisions.hpp"
#include "matrix/subjects/common/selection.hpp"
#include "matrix/subjects/common/toolchain.hpp"
#include "matrix/subjects/source/source_subject.hpp"
#include "support/error.hpp"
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

std::string filter_of(const source_table& table, const matrix_spec& spec) {
  std::string filter;
  for (const std::string& argument : table.run_args) {
    if (argument.starts_with(filter_option)) filter = argument.substr(filter_option.size());
  }
  return spec.asked.filter.empty() ? filter : spec.asked.filter;
}

class benchmark_subject : public subject {
 public:
  explicit benchmark_subject(const build_context& context)
      : table_(context.spec.source.value()),
        context_(context),
        selection_(filter_of(table_, context.spec), context.spec.asked.workloads) {}

  std::vector<built_module> build(const std::vector<variant>& variants) override {
    const backend_setup library = find_google_benchmark();
    std::vector<module_request> requests;
    std::vector<built_module> unbuilt;
    for (const variant& which : variants) {
      if (!library.missing.empty() && !context_.spec.asked.prebuilt) {
        unbuilt.push_back(skipped_module(module_name, which, library.missing));
      } else if (which.is_gpu() || which.is_peer()) {
        unbuilt.push_back(skipped_module(module_name, which, "it runs no Google Benchmark source"));
      } else {
        requests.push_back({&which, recipe_for(which, library)});
      }
    }
    modules_ = context_.obtain(requests, [&] { return compile(requests); });
    programs_.clear();
    for (std::size_t i = 0; i < requests.size(); ++i) list(*requests[i].which, modules_[i]);
    modules_.insert(modules_.end(), unbuilt.begin(), unbuilt.end());
    gather_workloads(variants);
    return modules_;
  }

  std::vector<workload> workloads() const override { return workloads_; }

  std::string input_hash() const override { return quote_words(table_.run_args); }

  check_result check(const workload& work, const variant& which, const runner_options& options,
                     const fs::path& /*dump*/) override {
    programs_.at(which.name).try_briefly(work, options);
    if (table_.check_command.empty()) return {{.reason = "there is no check_command"}};
    if (context_.spec.asked.prebuilt) return {{.reason = "a bundle does not run check_command"}};
    if (!passes_check_command(which, options)) return {{.reason = "check_command ran no tests"}};
    return {{.checked = true}};
  }

  std::unique_ptr<runner> start(const workload& work, const variant& which,
                                const runner_options& options) override {
    return programs_.at(which.name)
        .start(work, options, module_of(modules_, which).file(options.layout));
  }

  plain_run plain_run_of(const workload& work, const variant& which, int layout,
                         std::optional<double> seconds) override {
    return programs_.at(which.name).run_of(work, seconds, module_of(modules_, which).file(layout));
  }

  strings notes() const override {
    strings all;
    if (is_cxx20_added_) {
      all.emplace_back(
          "the source does not compile to the compiler's default standard, so -std=c++20 was "
          "added");
    }
    for (const auto& [name, each] : programs_) {
      if (each.listing().bad_ending.empty()) continue;
      all.push_back(
          fmt::format("how main ends is not judged, and any benchmarks that it would have run "
                      "later are missing: "
                      "when its benchmarks are only listed, it {}",
                      each.listing().bad_ending));
      break;
    }
    return all;
  }

 private:
  module_recipe recipe_for(const variant& which, const backend_setup& library) const {
    module_recipe recipe = source_recipe("benchmark_harness.cpp", which, context_);
    recipe.name = module_name;
    recipe.is_program = true;
    recipe.needs_cxx20 = which.backend != nullptr;
    if (which.backend == nullptr) {
      recipe.compile_arguments.push_back("-I" + (installation_root() / "include").string());
    }
    append(recipe.compile_arguments, library.compile_arguments);
    append(recipe.compile_arguments,
           {"-include", data_path("kernels/custom/benchmark_hooks.hpp"), "-x", "c++"});
    const auto own = std::find_if(
        table_.link_arguments.begin(), table_.link_arguments.end(),
        [](const fs::path& each) { return each.filename().string().starts_with("libbenchmark."); });
    recipe.harness_libraries =
        own != table_.link_arguments.end() ? strings{*own, "-pthread"} : library.link_arguments;
    for (const char* symbol : wrapped_symbols)
      recipe.harness_libraries.push_back(fmt::format("-Wl,--wrap={}", symbol));
    recipe.shares_harness = !links_statically(context_.flags_of(which)) &&
                            !links_statically(recipe.link_arguments) &&
                            !links_statically(recipe.harness_libraries);
    return recipe;
  }

  /// To the compiler's default standard. A source that needs C++20, and does not say so, gets it.
  std::vector<built_module> compile(std::vector<module_request> requests) {
    const training how{quote_words({input_hash(), selection_.identity()}),
                       [&](const training_run& run) { train(run); }};
    // Failures are not cached, so what was learnt from one is.
    const std::string source = sources_identity(table_, context_.spec).substr(0, 20);
    const fs::path mark = context_.cache.entry("standard", source) / "c++20";
    if (!fs::exists(mark)) {
      std::vector<built_module> modules = build_trained_modules(requests, context_, how);
      if (!is_mended_by_cxx20(requests, modules)) return modules;
      write_file(mark, "");
    }
    is_cxx20_added_ = true;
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

  workload workload_named(const std::string& name) const {
    workload work = describe_benchmark(name, module_name, table_.run_args);
    work.program->has_harness = true;
    return work;
  }

  /// The filter is ours to apply, since --filter may replace it.
  benchmark_program program_of(const variant& which, const fs::path& file,
                               text_map environment = {}) const {
    environment.insert(which.env.begin(), which.env.end());
    program call{
        {file}, context_.spec.folder, environment, std::nullopt, context_.options.timeout_seconds};
    append(call.arguments, table_.run_args);
    std::erase_if(call.arguments,
                  [](const std::string& each) { return each.starts_with(filter_option); });
    return {std::move(call), true};
  }

  bool passes_check_command(const variant& which, const runner_options& options) {
    const scratch_folder scratch(context_.cache.entry("check", "commands"));
    const toolchain tools(which, context_);
    strings flags = tools.cxx_flags;
    // The lane headers need it, and a line may count on it.
    const auto is_standard = [](const std::string& flag) { return flag.starts_with("-std="); };
    if (std::none_of(flags.begin(), flags.end(), is_standard)) flags.emplace_back("-std=c++20");
    for (const std::string& define : table_.defines) flags.push_back("-D" + define);
    // In CXXFLAGS, the shell would split a folder's name at its spaces.
    strings includes;
    for (const fs::path& folder : table_.include_dirs) {
      includes.push_back(checkout_for(which, folder, context_));
    }
    append(includes, split(environment_value("CPATH"), ":"));
    program check{{"/bin/sh", "-e", "-c", table_.check_command}, context_.spec.folder, which.env};
    check.environment.insert({{"CXX", tools.cxx},
                              {"CXXFLAGS", quote_words(flags)},
                              {"CPATH", join(includes, ":")},
                              {"BUILD_DIR", scratch.path()},
                              {"MATRIX_DIR", context_.spec.folder}});
    check.directory = checkout_for(which, context_.spec.folder, context_);
    return gate_.passes(which, check, options.timeout_seconds);
  }

  void train(const training_run& run) const {
    benchmark_program counting = program_of(run.which, run.module, run.environment);
    for (const benchmark_id& each : counting.list().benchmarks) {
      if (selection_.has(each.workload)) run.run(counting.run_of(workload_named(each.workload)));
    }
  }

  /// A program that cannot even list its benchmarks has failed to build, on every workload alike.
  void list(const variant& which, built_module& module) {
    if (!module.is_ok() || !unmet_needs(module.compiler.needs).empty()) return;
    try {
      benchmark_program built = program_of(which, module.file(0));
      built.list();
      programs_.emplace(which.name, std::move(built));
    } catch (const variant_fault& fault) {
      module.record.outcome = fault.outcome;
      module.record.reason = fault.what();
      module.log = fault.log;
    }
  }

  /// Flags and definitions may decide which benchmarks there are: the workloads are their union.
  void gather_workloads(const std::vector<variant>& variants) {
    workloads_.clear();
    std::set<std::string> names;
    bool has_listing = false;
    for (const variant& which : variants) {
      if (!programs_.contains(which.name)) continue;
      has_listing = true;
      for (const benchmark_id& each : programs_.at(which.name).listing().benchmarks) {
        if (names.insert(each.workload).second) workloads_.push_back(workload_named(each.workload));
      }
    }
    if (!has_listing) {
      // The tables need a workload under which to say why nothing was built.
      workloads_ = {workload_named(context_.spec.name)};
    } else if (workloads_.empty()) {
      throw input_error(fmt::format("{}: no benchmark is registered", table_.files[0].string()),
                        "add BENCHMARK(name); for a program with its own timing, use [command]");
    } else {
      selection_.require_some(workloads_);
      std::erase_if(workloads_,
                    [&](const workload& work) { return !selection_.has(work.info.name); });
    }
  }

  const source_table& table_;
  const build_context& context_;
  name_selection selection_;
  check_gate gate_;
  std::vector<built_module> modules_;
  /// By variant.
  std::map<std::string, benchmark_program> programs_;
  std::vector<workload> workloads_;
  bool is_cxx20_added_ = false;
};

}  // namespace

std::unique_ptr<subject> make_benchmark_subject(const build_context& context) {
  return std::make_unique<benchmark_subject>(context);
}

}  // namespace flagrace::matrix
