#include "matrix/subjects/cmake/cmake_subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/benchmark/benchmark_program.hpp"
#include "matrix/subjects/cmake/configure.hpp"
#include "matrix/subjects/cmake/injected_script.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

constexpr double listing_timeout_seconds = 600;
constexpr double training_timeout_seconds = 3600;

/// CMake puts its message on the lines after the place.
std::string explain_configure_failure(const std::string& log) {
  const std::size_t at = log.find("CMake Error");
  if (at == std::string::npos) return explain_build_failure(log);
  const std::string message = log.substr(at, log.find("\n\n", at) - at);
  return join(split(message, " \n"), " ").substr(0, 300);
}

class cmake_subject : public project_subject {
 public:
  explicit cmake_subject(const build_context& context)
      : project_subject(context, {"target", "configure_args", "run_args", "check_targets"}),
        target_(table_.require("target").text()),
        configure_args_(table_.texts("configure_args")),
        run_args_(table_.texts("run_args")),
        targets_(table_.texts("check_targets")) {
    if (!fs::exists(source_ / "CMakeLists.txt")) {
      table_.refuse(fmt::format("there is no CMakeLists.txt in {}", source_.string()),
                    "let `source` name the project's top folder");
    }
    for (const char* tool : {"cmake", "ninja"}) {
      if (!find_program(tool)) throw error(fmt::format("[cmake] needs {}", tool), "install it");
    }
    require_usable_configure_args(configure_args_, table_.place);
    for (const project_backend& backend : context.spec.project_backends) {
      require_usable_configure_args(backend.configure_args, "[[backend]] " + backend.name);
    }
    if (table_.find("check_targets") == nullptr && !table_.text("check_command").empty()) {
      targets_ = {"all"};
    }
    targets_.push_back(target_);
  }

  std::vector<built_module> build(const std::vector<variant>& variants) override {
    std::vector<built_module> modules = project_subject::build(variants);
    for (const project_build& build : builds()) {
      benchmark_program target = program_of(build);
      try {
        for (const std::string& name : selected_in(target)) {
          if (!contains(names_, name)) names_.push_back(name);
          require_few_benchmarks();
        }
        programs_.insert_or_assign(build.which.name, std::move(target));
      } catch (const variant_fault& fault) {
        listing_faults_.emplace(build.which.name, fault);
      }
    }
    if (programs_.empty()) {
      // The variants need a row to say why they failed.
      names_ = {target_};
    } else if (names_.empty()) {
      refuse_empty_selection();
    } else {
      require_matches(context_.spec.asked.workloads, names_, "--workload");
    }
    return modules;
  }

  std::vector<workload> workloads() const override {
    std::vector<workload> all;
    all.reserve(names_.size());
    for (const std::string& name : names_) all.push_back(workload_named(name));
    return all;
  }

  std::string input_hash() const override { return hash_of(to_toml(table_)); }

  check_result check(const workload& work, const variant& which, const runner_options& options,
                     const fs::path& /*dump*/) override {
    const project_build& build = build_of(which);
    listed_program(which).try_briefly(work, options);
    return {{.checked = passes_check_command(build, build.build_folder(), options)}};
  }

  std::unique_ptr<runner> start(const workload& work, const variant& which,
                                const runner_options& options) override {
    return listed_program(which).start(work, options);
  }

  plain_run plain_run_of(const workload& work, const variant& which, int /*layout*/,
                         std::optional<double> seconds) override {
    return listed_program(which).run_of(work, seconds);
  }

 private:
  workload workload_named(const std::string& name) const {
    workload work = describe_benchmark(name, "cmake", run_args_);
    work.program->pin = pin_;
    return work;
  }

  void compile(const project_build& build, const strings& profile_flags) override {
    program step = context_.options.exported
                       ? prepare_exported_configure(build, context_.options.exported->folder)
                       : prepare_configure(build, configure_args_, profile_flags);
    try {
      run_build_step(step);
    } catch (const variant_fault& fault) {
      throw variant_fault(explain_configure_failure(fault.log), fault.log);
    }
    require_target(build);
    const build_facts planned = commands_of(build, target_);
    for (const fs::path& file : planned.binaries) {
      if (file.string().starts_with(build.slot.string()) &&
          !file.string().starts_with((build.slot / "link").string())) {
        continue;
      }
      const std::string reason = fmt::format("every variant would be linked to {}", file.string());
      if (builds_in_copies()) throw variant_fault(reason);
      throw needs_own_copy{reason};
    }
    audit(build, planned.commands);

    step.arguments = {
        "cmake",   "--build", build.build_folder(), "--parallel", std::to_string(context_.jobs()),
        "--target"};
    append(step.arguments, targets_);
    run_build_step(step);
  }

  void train(const project_build& build) override {
    benchmark_program target = program_of(build);
    for (const std::string& name : selected_in(target)) {
      try {
        run_alone(target.run_of(workload_named(name)),
                  {.timeout_seconds = training_timeout_seconds});
      } catch (const variant_fault& fault) {
        // The check meets it again, and then it costs that benchmark alone.
        context_.report.detail(fmt::format("training on {}: {}", name, fault.what()));
      }
    }
  }

  fs::path working_folder(const project_build& build) const override {
    return build.build_folder();
  }

  void hand_over(const project_build& build, const build_facts& facts,
                 results::handover& to) const override {
    to.configure_args = configure_args_;
    append(to.configure_args, build.which.configure_args);
    to.has_ndebug = std::ranges::any_of(
        facts.commands, [](const strings& line) { return contains(line, "-DNDEBUG"); });
    const fs::path file =
        fs::path(programs_of(build).at(target_)).lexically_relative(build.build_folder());
    to.build_line = fmt::format(
        R"(cmake -C "$FLAGS/flagrace.cmake" -B "$BUILD_DIR" && cmake --build "$BUILD_DIR" --target {})",
        shell_word(target_));
    to.run_line = trim(
        fmt::format(R"("$BUILD_DIR"/{} {})", shell_word(file.string()), quote_words(run_args_)));
  }

  build_facts inspect(const project_build& build) override { return commands_of(build, target_); }
  strings other_inputs(const project_build& build) override { return inputs_of(build, target_); }
  bool is_incremental() const override { return true; }
  bool seems_to_build_in_source() const override { return scripts_write_to_source(source_); }

  strings build_settings() const override {
    return {quote_words(configure_args_), quote_words(targets_), injected_script(),
            environment_value("CMAKE_PREFIX_PATH"), environment_value("CMAKE_TOOLCHAIN_FILE")};
  }

  void require_target(const project_build& build) const {
    strings known;
    for (const auto& each : programs_of(build)) known.push_back(each.first);
    if (contains(known, target_)) return;
    const std::string problem = fmt::format("the project has no program \"{}\"", target_);
    // Another backend or revision may have it.
    if (!build.which.backend_name.empty() || !build.which.revision.empty())
      throw variant_fault(problem);
    table_.require("target").refuse(
        problem, suggest(target_, known) + " (an option in configure_args may switch it on)");
  }

  benchmark_program program_of(const project_build& build) const {
    program call{{programs_of(build).at(target_)},
                 build.source,
                 build.which.env,
                 std::nullopt,
                 listing_timeout_seconds};
    append(call.arguments, run_args_);
    return {std::move(call), false};
  }

  strings selected_in(benchmark_program& target) const {
    const overrides& asked = context_.spec.asked;
    strings names;
    for (const benchmark_id& each : target.list(asked.filter).benchmarks) {
      if (asked.workloads.empty() || matches_any(asked.workloads, each.workload))
        names.push_back(each.workload);
    }
    return names;
  }

  const benchmark_program& listed_program(const variant& which) const {
    const auto fault = listing_faults_.find(which.name);
    if (fault != listing_faults_.end()) throw variant_fault(fault->second);
    return programs_.at(build_of(which).which.name);
  }

  void require_few_benchmarks() const {
    if (names_.size() <= most_workloads) return;
    throw input_error(
        fmt::format("{} has more than the limit of {} benchmarks", target_, most_workloads),
        "select some with --filter");
  }

  [[noreturn]] void refuse_empty_selection() const {
    const overrides& asked = context_.spec.asked;
    strings all;
    benchmark_program target = program_of(builds()[0]);
    for (const benchmark_id& each : target.list(".").benchmarks) all.push_back(each.workload);
    if (all.empty()) {
      table_.require("target").refuse(target_ + " lists no benchmarks",
                                      "name a Google Benchmark program, or use [command]");
    }
    require_matches(asked.workloads, all, "--workload");
    throw input_error(
        fmt::format("{} matches no benchmark of {}",
                    asked.filter.empty() ? "the filter in run_args" : "--filter " + asked.filter,
                    target_),
        suggest(asked.filter, all));
  }

  std::string target_;
  strings configure_args_;
  strings run_args_;
  /// All that is built.
  strings targets_;

  strings names_;
  /// Each by variant.
  std::map<std::string, benchmark_program> programs_;
  std::map<std::string, variant_fault> listing_faults_;
};

}  // namespace

std::unique_ptr<subject> make_cmake_subject(const build_context& context) {
  return std::make_unique<cmake_subject>(context);
}

}  // namespace flagrace::matrix
