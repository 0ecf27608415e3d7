#include "matrix/subjects/command/command_subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/command/compare_output.hpp"
#include "matrix/subjects/command/compiler_log.hpp"
#include "matrix/subjects/command/printed_timers.hpp"
#include "matrix/subjects/common/source_tree.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "results/data/names.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

constexpr double training_timeout_seconds = 3600;

class command_subject : public project_subject {
 public:
  explicit command_subject(const build_context& context)
      : project_subject(context, {"name", "build", "run", "check_stdout", "tolerance",
                                  "absolute_tolerance", "ignore_lines", "timer"}),
        name_(table_.find("name") != nullptr ? table_.text("name") : context.spec.name),
        build_line_(table_.text("build")),
        run_line_(table_.require("run").text()),
        checks_stdout_(table_.flag("check_stdout")),
        tolerance_{tolerance("tolerance"), tolerance("absolute_tolerance").value_or(0)},
        timers_(table_) {
    if (trim(run_line_).empty()) table_.require("run").refuse("run is empty", "give a shell line");
    if (!context.spec.asked.filter.empty()) {
      throw input_error("--filter selects among benchmarks, and [command] has none", "drop it");
    }
    if (context.spec.pgo && build_line_.empty()) {
      table_.refuse("pgo needs a `build` line", "add one, or drop pgo");
    }
    require_matches(context.spec.asked.workloads, {name_}, "--workload");
  }

  std::vector<workload> workloads() const override {
    return {{.info = {.name = name_,
                      .kernel = "command",
                      .item_unit = "run",
                      .main_timer = results::total_timer},
             .program = program_traits{.pin = pin_}}};
  }

  std::string input_hash() const override { return hash_of(to_toml(table_)); }

  check_result check(const workload& /*work*/, const variant& which, const runner_options& options,
                     const fs::path& dump) override {
    const project_build& build = build_of(which);
    const std::string out = output_of(build, options);
    if (!dump.empty()) write_file(dump / "stdout.txt", out);
    results::check_record record{.checked = passes_check_command(build, build.source, options)};
    if (checks_stdout_) judge(which, timers_.without_timers(out), options, record);
    return {record};
  }

  plain_run plain_run_of(const workload& /*work*/, const variant& which, int /*layout*/,
                         std::optional<double> /*seconds*/) override {
    return run_of(build_of(which));
  }

 private:
  std::optional<double> tolerance(const char* key) const {
    const node* given = table_.find(key);
    if (given == nullptr) return std::nullopt;
    if (!(given->number() >= 0)) given->refuse(given->key + " must not be negative", "try 1e-5");
    return given->number();
  }

  plain_run run_of(const project_build& build) const {
    return {.call = shell_line(build, run_line_, build.source),
            .description = run_line_,
            .read = [this](const finished_run& run) { return times_of(run); }};
  }

  readings times_of(const finished_run& run) const {
    if (!run.problem.empty()) {
      throw variant_fault(run.problem, fmt::format("{}\n{}{}", run_line_, run.out, run.err));
    }
    readings times = timers_.read(run.out + '\n' + run.err);
    times.insert(times.begin(),
                 {.real_ns = run.real_ns,
                  .cpu_ns = run.cpu_ns,
                  .preempted_ns = preempted_ns(run.waited_ns, run.real_ns, run.cpu_ns),
                  .memory = {.working_set_bytes = run.peak_bytes}});
    return times;
  }

  /// Throws variant_fault unless the run succeeds and prints its timers.
  std::string output_of(const project_build& build, const runner_options& options) const {
    finished_run run = timed_program(run_of(build), options).finish();
    times_of(run);
    return std::move(run.out);
  }

  /// The output of the baseline or, if that fails, of the first variant that does not. It comes
  /// from a run of its own, so the baseline is checked against itself.
  const std::string& reference(const runner_options& options) {
    for (auto build = builds().begin(); !reference_ && build != builds().end(); ++build) {
      try {
        passes_check_command(*build, build->source, options);
        reference_ = timers_.without_timers(output_of(*build, options));
        reference_variant_ = build->which.name;
      } catch (const variant_fault& fault) {
        context_.report.detail(fmt::format("{}: {}", build->which.name, fault.what()));
      }
    }
    if (!reference_) throw variant_fault("it fails when it is run again");
    return *reference_;
  }

  void judge(const variant& which, const std::string& output, const runner_options& options,
             results::check_record& record) {
    const std::string& expected = reference(options);
    if (output.empty() && expected.empty()) {
      if (!record.checked) record.reason = "it prints nothing to compare";
      return;
    }
    const output_difference difference = compare_output(output, expected, tolerance_);
    record.checked = true;
    record.max_error = difference.max_error;
    if (difference.reason.empty()) return;
    if (which.name == reference_variant_) {
      table_.require("check_stdout")
          .refuse(fmt::format("run twice, {} {}", which.name, difference.reason),
                  "name the lines that vary in ignore_lines, or drop check_stdout");
    }
    record.outcome = results::status::wrong;
    record.reason = difference.reason;
  }

  void compile(const project_build& build, const strings& profile_flags) override {
    if (build_line_.empty()) return;
    program step = shell_line(build, build_line_, build.source);
    log_compiler_calls(build, profile_flags, step);
    if (const auto& exported = context_.options.exported) {
      for (const char* name : {"CC", "CXX", "AR", "RANLIB", "CFLAGS", "CXXFLAGS", "CONFIGURE_ARGS"})
        step.environment.erase(name);
      step.arguments.back().insert(0, quote_words({".", exported->folder / "env.sh"}) + '\n');
    }
    run_build_step(step);
    if (builds_in_copies() || !logged_compiler_calls(build).empty()) return;
    // As after `make && cp app "$BUILD_DIR"`, where the user has run make before.
    const strings files = files_in(build.source);
    const auto product = std::find_if(files.begin(), files.end(), is_build_product);
    if (product != files.end()) {
      throw needs_own_copy{fmt::format("nothing was compiled, and {} is already built", *product)};
    }
  }

  void train(const project_build& build) override {
    output_of(build, {.timeout_seconds = training_timeout_seconds});
  }

  build_facts inspect(const project_build& build) override {
    build_facts facts{logged_compiler_calls(build)};
    if (facts.commands.empty() && !context_.options.exported) {
      if (!build_line_.empty()) add_note("`build` never called $CXX or $CC: flags are not audited");
      return facts;
    }
    for (const fs::path& folder : {build.build_folder(), build.slot / "source"}) {
      for (const std::string& file : files_in(folder)) {
        if (is_linked_binary(file) && !contains(file, "/CMakeFiles/")) {
          facts.binaries.emplace_back(file);
        }
      }
    }
    return facts;
  }

  fs::path working_folder(const project_build& build) const override { return build.source; }

  void hand_over(const project_build& build, const build_facts& facts,
                 results::handover& to) const override {
    to.configure_args = build.which.configure_args;
    to.build_line = build_line_;
    to.run_line = run_line_;
    // A flag such as -ffast-math changes the link too, so it goes only where the race had it.
    for (const strings& line : facts.commands) {
      if (contains(line, "-c")) continue;
      std::erase_if(to.link_flags, [&](const std::string& flag) { return !contains(line, flag); });
    }
  }

  /// The files that the compiler was given, and the sources in its -I folders.
  strings other_inputs(const project_build& build) override {
    std::set<fs::path> named;
    for (const strings& call : logged_compiler_calls(build)) {
      for (std::size_t i = 1; i < call.size(); ++i) {
        if (call[i].starts_with("-I") && call[i].size() > 2) named.insert(call[i].substr(2));
        if (!call[i].starts_with('-')) named.insert(call[i]);
      }
    }
    strings inputs;
    for (const fs::path& each : named) {
      std::error_code ignored;
      const fs::path path = fs::canonical(build.source / each, ignored);
      if (path.empty() || path.string().starts_with("/usr/")) continue;
      for (const std::string& file : files_in(path)) {
        if (file == path || is_source_file(file)) inputs.push_back(file);
      }
    }
    return inputs;
  }

  strings build_settings() const override { return {build_line_}; }
  bool is_incremental() const override { return false; }

  /// A revision's export is shared by later runs, so no line may run there.
  bool seems_to_build_in_source() const override {
    return !context_.spec.revisions.empty() ||
           (!build_line_.empty() && !contains(build_line_ + run_line_, "BUILD_DIR"));
  }

  std::string name_;
  std::string build_line_;
  std::string run_line_;
  bool checks_stdout_;
  output_tolerance tolerance_;
  printed_timers timers_;
  std::optional<std::string> reference_;
  std::string reference_variant_;
};

}  // namespace

std::unique_ptr<subject> make_command_subject(const build_context& context) {
  return std::make_unique<command_subject>(context);
}

}  // namespace flagrace::matrix
