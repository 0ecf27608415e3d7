#include "matrix/subjects/cmake/cmake_subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/cmake/configure.hpp"
#include "matrix/subjects/cmake/injected_script.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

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

 private:
  strings launch_names() const override { return {target_}; }

  variant_launches launches_of(const project_build& build) override {
    program call{{programs_of(build).at(target_)}, build.source, build.which.env};
    append(call.arguments, run_args_);
    const auto line = [&](const char* key) {
      return check_line(build, table_.text(key), build.build_folder());
    };
    return {{{.name = target_,
              .call = call,
              .description = quote_words(call.arguments),
              .direct = call,
              .libraries = commands_of(build, target_).binaries,
              .check_output = line("check_output")}},
            line("check_command")};
  }

  void compile(const project_build& build, const strings& profile_flags) override {
    program step = context_.options.exported
                       ? prepare_exported_configure(build, context_.options.exported->folder)
                       : prepare_configure(build, configure_args_, profile_flags);
    run_build_step(step);
    drop_second_test_target(build);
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

  std::string target_;
  strings configure_args_;
  strings run_args_;
  /// All that is built.
  strings targets_;
};

}  // namespace

std::unique_ptr<subject> make_cmake_subject(const build_context& context) {
  return std::make_unique<cmake_subject>(context);
}

}  // namespace flagrace::matrix
