#include "matrix/subjects/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/spec/workloads.hpp"
#include "matrix/subjects/common/pgo.hpp"
#include "matrix/subjects/runner/module_runner.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/signals.hpp"

namespace flagrace::matrix {
namespace {

struct prepared_workload {
  const workload_spec* spec;
  std::unique_ptr<kernels::problem> problem;
  shared_input input;
};

workload describe(const prepared_workload& prepared) {
  const workload_spec& spec = *prepared.spec;
  const kernels::problem_info& facts = prepared.problem->info();
  workload work{.info = {.name = spec.name,
                         .kernel = spec.kernel->name,
                         .input = spec.input,
                         .params = facts.resolved,
                         .item_unit = facts.item_unit,
                         .main_timer = facts.main_timer,
                         .items = facts.items,
                         .work = facts.work},
                .granule = facts.granule,
                .has_phases = facts.has_phases};
  work.info.params.insert(spec.values.given().begin(), spec.values.given().end());
  for (const kernels::layer_info& layer : facts.layers) {
    work.info.layers.push_back({layer.name, layer.holds, layer.flop});
  }
  if (spec.values.is_set("frame_budget")) {
    work.info.frame_budget_ns = 1e9 * spec.values.seconds("frame_budget");
  }
  return work;
}

module_recipe recipe_for(const kernels::kernel& kernel, const backend& target) {
  module_recipe recipe{.name = kernel.name};
  const strings peer_sources = {fmt::format("{}/{}/module.cpp", kernel.name, target.name)};
  for (const std::string& source : !target.peer_of.empty() ? peer_sources
                                   : target.is_gpu         ? kernel.cuda_sources
                                                           : kernel.sources) {
    recipe.sources.push_back(data_path("kernels") / source);
  }
  return recipe;
}

class kernel_subject : public subject {
 public:
  explicit kernel_subject(const build_context& context) : context_(context) {
    const matrix_spec& spec = context.spec;
    if (!spec.revisions.empty() || !spec.asked.filter.empty()) {
      throw input_error(fmt::format("{} is for your own code, and {} races the built-in kernels",
                                    spec.revisions.empty() ? "--filter" : "`revisions`", spec.name),
                        "drop it; --workload selects among workloads");
    }
    for (const workload_spec& each : spec.workloads) {
      context.report.detail("preparing " + each.name);
      std::error_code is_no_file;
      const double megabytes = 1e-6 * static_cast<double>(fs::file_size(each.input, is_no_file));
      if (!is_no_file)
        context.report.begin("reading " + each.input.filename().string(), megabytes, " MB");
      auto problem = each.kernel->prepare(each.input, each.values, [&](double share) {
        throw_if_interrupted();
        context.report.update(megabytes * share);
      });
      shared_input input(problem->input());
      prepared_.push_back({&each, std::move(problem), std::move(input)});
      throw_if_interrupted();
    }
  }

  std::vector<built_module> build(const std::vector<variant>& variants) override {
    std::vector<module_request> requests;
    std::vector<built_module> unbuilt;
    for (const kernels::kernel& kernel : built_in_kernels()) {
      const auto is_its = [&](const prepared_workload& each) {
        return each.spec->kernel == &kernel;
      };
      if (std::none_of(prepared_.begin(), prepared_.end(), is_its)) continue;
      for (const variant& which : variants) {
        const backend& target = *which.backend;
        if (target.peer_of.empty() || target.peer_of == kernel.name) {
          requests.push_back({&which, recipe_for(kernel, target)});
          continue;
        }
        unbuilt.push_back(
            {.record = {.module = kernel.name,
                        .variant = which.name,
                        .outcome = results::status::skipped,
                        .reason = fmt::format("it runs only {} workloads", target.peer_of)}});
      }
    }
    modules_ = context_.obtain(requests, [&] {
      return build_trained_modules(requests, context_,
                                   {input_hash(), [&](const training_run& run) { train(run); }});
    });
    modules_.insert(modules_.end(), unbuilt.begin(), unbuilt.end());
    return modules_;
  }

  std::vector<workload> workloads() const override {
    std::vector<workload> all;
    all.reserve(prepared_.size());
    for (const prepared_workload& each : prepared_) all.push_back(describe(each));
    return all;
  }

  std::string input_hash() const override {
    std::string hashes;
    for (const prepared_workload& each : prepared_)
      hashes += each.spec->name + hash_of(each.problem->input());
    return hash_of(hashes);
  }

  std::vector<fs::path> input_files() const override {
    std::vector<fs::path> all;
    for (const prepared_workload& each : prepared_) {
      const std::vector<fs::path>& files = each.problem->info().files;
      all.insert(all.end(), files.begin(), files.end());
    }
    return all;
  }

  check_result check(const workload& work, const variant& which, const runner_options& options,
                     const fs::path& dump) override {
    module_runner worker(launch(work, which, options));
    worker.open();
    const std::string output = worker.output();
    kernels::problem& problem = *find(work).problem;
    const kernels::judgement verdict = problem.judge(output);
    if (!dump.empty()) problem.dump(output, dump);

    check_result result{{.outcome = verdict.is_right ? results::status::ok : results::status::wrong,
                         .reason = verdict.reason,
                         .checked = verdict.checked,
                         .max_error = verdict.max_error},
                        worker.facts()};
    for (const kernels::finding& each : verdict.findings) {
      result.record.findings.push_back(
          {each.subject, each.figures, each.histogram_of, each.low, each.high, each.counts});
    }
    return result;
  }

  std::unique_ptr<runner> start(const workload& work, const variant& which,
                                const runner_options& options) override {
    auto worker = std::make_unique<module_runner>(launch(work, which, options));
    worker->open();
    return worker;
  }

  readings time_phases(const workload& work, const variant& which,
                       const runner_options& options) override {
    return module_runner(launch(work, which, options)).time_phases();
  }

 private:
  const prepared_workload& find(const workload& work) const {
    return *std::find_if(prepared_.begin(), prepared_.end(), [&](const prepared_workload& each) {
      return each.spec->name == work.info.name;
    });
  }

  void train(const training_run& run) const {
    for (const prepared_workload& each : prepared_) {
      if (each.spec->kernel->name != run.name) continue;
      run.exercise(describe(each), [&] {
        auto worker = std::make_unique<module_runner>(
            module_launch{.module = run.module,
                          .input = &each.input,
                          .options = {.timeout_seconds = context_.options.timeout_seconds},
                          .environment = run.environment});
        worker->open();
        return worker;
      });
    }
  }

  module_launch launch(const workload& work, const variant& which,
                       const runner_options& options) const {
    const built_module& module =
        *std::find_if(modules_.begin(), modules_.end(), [&](const built_module& each) {
          return each.record.variant == which.name && each.record.module == work.info.kernel;
        });
    const prepared_workload& prepared = find(work);
    module_launch result{module.file(options.layout), &prepared.input, options,
                         prepared.spec->values.flag("cold_cache")};
    result.environment = which.env;
    if (const std::string preload = which.is_peer() ? which.backend->find().preload : "";
        !preload.empty()) {
      result.environment["LD_PRELOAD"] = trim(preload + " " + environment_value("LD_PRELOAD"));
    }
    return result;
  }

  const build_context& context_;
  std::vector<prepared_workload> prepared_;
  std::vector<built_module> modules_;
};

}  // namespace

std::unique_ptr<subject> make_kernel_subject(const build_context& context) {
  return std::make_unique<kernel_subject>(context);
}

}  // namespace flagrace::matrix
