#include <fmt/core.h>

#include <algorithm>

#include "kernels/custom/layout.hpp"
#include "matrix/subjects/common/pgo.hpp"
#include "matrix/subjects/common/selection.hpp"
#include "matrix/subjects/runner/module_runner.hpp"
#include "matrix/subjects/source/lane_output.hpp"
#include "matrix/subjects/source/source_subject.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

constexpr const char* lane_module_name = "kernel";

/// They follow the common flags, and undo whatever those allow.
constexpr const char* strict_flags = "-O1 -fno-fast-math -ffp-contract=off -DFLAGRACE_STRICT";

constexpr const char* no_arrays_on_a_gpu =
    "an array kernel has its own loop, which one thread of a GPU would run alone";

struct prepared_kernel {
  workload work;
  bool is_table = false;
  std::string bytes;
  shared_input input;
};

workload describe(const std::string& name, std::uint64_t items, const std::string& unit,
                  double tolerance) {
  return {.info = {.name = name,
                   .kernel = lane_module_name,
                   .params = {{"tolerance", fmt::format("{:g}", tolerance)}},
                   .item_unit = unit,
                   .main_timer = "total",
                   .items = items},
          .granule = items};
}

class lane_subject : public subject {
 public:
  explicit lane_subject(const build_context& context)
      : table_(context.spec.source.value()),
        context_(context),
        selection_(context.spec.asked.filter, context.spec.asked.workloads) {}

  std::vector<built_module> build(const std::vector<variant>& variants) override {
    build_strict(variants);
    const std::optional<variant_fault> fault = prepare_inputs(strict_of(variants.front()));
    std::vector<module_request> requests;
    modules_.clear();
    for (const variant& which : variants) {
      if (which.is_peer()) {
        modules_.push_back(skipped_module(lane_module_name, which, "it runs no lane kernel"));
      } else if (fault) {
        modules_.push_back(skipped_module(lane_module_name, which, fault->what()));
        modules_.back().record.outcome = fault->outcome;
        modules_.back().log = fault->log;
      } else if (which.is_gpu() && std::ranges::none_of(prepared_, &prepared_kernel::is_table)) {
        modules_.push_back(skipped_module(lane_module_name, which, no_arrays_on_a_gpu));
      } else {
        requests.push_back({&which, recipe_for(which)});
      }
    }
    const std::vector<built_module> built = context_.obtain(requests, [&] {
      return build_trained_modules(requests, context_,
                                   {input_hash(), [&](const training_run& run) { train(run); }});
    });
    modules_.insert(modules_.begin(), built.begin(), built.end());
    return modules_;
  }

  std::vector<workload> workloads() const override {
    // The tables need a workload under which to say why nothing was built.
    if (prepared_.empty()) return {describe(context_.spec.name, 1, "row", table_.tolerance)};
    std::vector<workload> all;
    all.reserve(prepared_.size());
    for (const prepared_kernel& each : prepared_) all.push_back(each.work);
    return all;
  }

  std::string input_hash() const override {
    std::string hashes;
    for (const prepared_kernel& each : prepared_) hashes += hash_of(each.bytes);
    return hash_of(hashes);
  }

  strings notes() const override { return {notes_.begin(), notes_.end()}; }

  check_result check(const workload& work, const variant& which, const runner_options& options,
                     const fs::path& dump) override {
    const prepared_kernel& kernel = find(work);
    if (which.is_gpu() && !kernel.is_table) {
      throw variant_fault(no_arrays_on_a_gpu, "", results::status::skipped);
    }
    const built_module& module = module_of(modules_, which);
    const auto worker = open(module, which, &kernel.input, options);
    const std::string output = worker->output();
    const lane_references& wanted = references_for(kernel, strict_of(which));
    if (!dump.empty()) write_file(dump / "rows.csv", lane_output_csv(kernel.bytes, output, wanted));
    results::check_record record =
        judge_lane_output(output, wanted, table_.tolerance, module.compiler.is_fast_math);
    if (!which.precision.empty() && !has_precision(output, which.precision)) {
      record.caveat += fmt::format("{}the kernel is no template, and is not in {} here",
                                   record.caveat.empty() ? "" : "; ", which.precision);
    }
    return {record, worker->facts()};
  }

  std::unique_ptr<runner> start(const workload& work, const variant& which,
                                const runner_options& options) override {
    return open(module_of(modules_, which), which, &find(work).input, options);
  }

 private:
  /// The build that a variant must agree with. There is one for each revision and `[[backend]]`.
  /// Where precision is an axis it is in double, so that float is chosen only if that is enough.
  variant strict_of(const variant& which) const {
    const bool has_own_backends = !context_.spec.project_backends.empty();
    variant strict{
        .name = fmt::format("{}@{}", has_own_backends ? which.backend_name : "", which.revision),
        .backend_name = "scalar",
        .backend = find_backend("scalar"),
        .compiler = strict_compiler_,
        .flags = split_words(strict_flags),
        .revision = which.revision,
        .defines = which.defines,
        .env = which.env};
    std::erase_if(strict.defines,
                  [](const std::string& define) { return define.starts_with("FLAGRACE_BACKEND"); });
    if (!which.precision.empty()) strict.precision = "double";
    return strict;
  }

  /// The build that gives the precise result.
  static variant widened(variant strict) {
    strict.name += " wide";
    strict.defines.emplace_back("FLAGRACE_WIDE");
    return strict;
  }

  module_recipe recipe_for(const variant& which) const {
    module_recipe recipe =
        source_recipe(which.is_gpu() ? "cuda/module.cu" : "module.cpp", which, context_);
    recipe.name = lane_module_name;
    if (which.backend == nullptr) {
      append(recipe.compile_arguments, {"-I" + (installation_root() / "include").string(),
                                        "-I" + data_path("").parent_path().string()});
    }
    // A header would otherwise be precompiled. nvcc is told the language already.
    if (!which.is_gpu()) append(recipe.compile_arguments, {"-x", "c++"});
    return recipe;
  }

  /// The first that is installed. A cross compiler comes last, since its code needs an emulator.
  std::string strict_compiler_among(const std::vector<variant>& variants) const {
    const auto& prebuilt = context_.spec.asked.prebuilt;
    for (const bool may_be_foreign : {false, true}) {
      for (const variant& each : variants) {
        if (each.is_peer()) continue;
        if (prebuilt ? contains(prebuilt->compilers, each.compiler)
                     : !context_.probe(each).version.empty() &&
                           (may_be_foreign || !context_.probe(each).is_foreign))
          return each.compiler;
      }
    }
    return context_.spec.default_compiler();
  }

  void build_strict(const std::vector<variant>& variants) {
    strict_compiler_ = strict_compiler_among(variants);
    std::map<std::string, variant> strict;
    for (const variant& which : variants) {
      for (const variant& each : {strict_of(which), widened(strict_of(which))}) {
        strict.emplace(each.name, each);
      }
    }
    std::vector<module_request> requests;
    requests.reserve(strict.size());
    for (const auto& [name, which] : strict) requests.push_back({&which, recipe_for(which)});
    strict_modules_ = context_.obtain(requests, [&] { return build_modules(requests, context_); });
  }

  std::unique_ptr<module_runner> open(const built_module& module, const variant& which,
                                      const shared_input* input,
                                      const runner_options& options) const {
    auto worker =
        std::make_unique<module_runner>(module_launch{.module = module.file(options.layout),
                                                      .input = input,
                                                      .options = options,
                                                      .directory = context_.spec.folder,
                                                      .environment = which.env});
    worker->open();
    return worker;
  }

  runner_options unpinned() const { return {.timeout_seconds = context_.options.timeout_seconds}; }

  /// Of a strict build. Without an input, the inputs of all its kernels. Throws variant_fault.
  std::string output_of(const variant& strict, const shared_input* input) const {
    const built_module& module = module_of(strict_modules_, strict);
    if (module.is_ok()) return open(module, strict, input, unpinned())->output();
    throw variant_fault(module.record.reason, module.log, module.record.outcome);
  }

  std::string strict_output(const variant& strict, const shared_input* input) const {
    try {
      return output_of(strict, input);
    } catch (const variant_fault& fault) {
      throw variant_fault(fmt::format("in the strict scalar build: {}", fault.what()), fault.log,
                          fault.outcome);
    }
  }

  /// Returns why there are none, if so.
  std::optional<variant_fault> prepare_inputs(const variant& strict) {
    prepared_.clear();
    std::string inputs;
    try {
      inputs = strict_output(strict, nullptr);
    } catch (const variant_fault& fault) {
      return fault;
    }
    if (inputs.empty()) {
      throw input_error(fmt::format("{}: no kernel is registered", table_.files[0].string()),
                        "add FLAGRACE_KERNEL(name); after it");
    }
    std::set<std::string> names;
    std::vector<workload> all;
    for (std::string_view rest = inputs; !rest.empty();) {
      const char* start = rest.data();
      const auto data = custom::kernel_data::take(rest, custom::side::input);
      if (!data) return variant_fault("the input that it made is damaged");
      const custom::kernel_header& header = data->header;
      all.push_back(describe(distinct_name(header.name, names), header.items, header.item_unit,
                             table_.tolerance));
      if (!selection_.has(all.back().info.name)) continue;
      const std::string_view bytes(start, rest.data());
      prepared_.push_back(
          {all.back(), header.is_table != 0, std::string(bytes), shared_input(bytes)});
    }
    selection_.require_some(all);
    return std::nullopt;
  }

  /// Checks go kernel by kernel, so only the current kernel's references are kept.
  const lane_references& references_for(const prepared_kernel& kernel, const variant& strict) {
    if (referenced_ != &kernel) references_.clear();
    referenced_ = &kernel;
    if (references_.contains(strict.name)) return references_[strict.name];
    lane_references made{.reference = strict_output(strict, &kernel.input)};
    try {
      made.precise = output_of(widened(strict), &kernel.input);
    } catch (const variant_fault& fault) {
      notes_.insert(fmt::format("{} has no precise result, since with long double in its lanes: {}",
                                kernel.work.info.name, fault.what()));
    }
    return references_[strict.name] = std::move(made);
  }

  void train(const training_run& run) const {
    variant counting = run.which;
    counting.env.insert(run.environment.begin(), run.environment.end());
    for (const prepared_kernel& each : prepared_) {
      run.exercise(each.work, [&] {
        return open({.files = {run.module}}, counting, &each.input, unpinned());
      });
    }
  }

  const prepared_kernel& find(const workload& work) const {
    return *std::find_if(prepared_.begin(), prepared_.end(), [&](const prepared_kernel& each) {
      return each.work.info.name == work.info.name;
    });
  }

  const source_table& table_;
  const build_context& context_;
  name_selection selection_;
  std::string strict_compiler_;
  std::vector<built_module> strict_modules_;
  std::vector<built_module> modules_;
  std::vector<prepared_kernel> prepared_;
  const prepared_kernel* referenced_ = nullptr;
  /// By strict build.
  std::map<std::string, lane_references> references_;
  std::set<std::string> notes_;
};

}  // namespace

std::unique_ptr<subject> make_lane_subject(const build_context& context) {
  return std::make_unique<lane_subject>(context);
}

}  // namespace flagrace::matrix
