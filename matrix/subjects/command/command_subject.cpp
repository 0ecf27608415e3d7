#include "matrix/subjects/command/command_subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/command/compiler_log.hpp"
#include "matrix/subjects/command/make_line.hpp"
#include "matrix/subjects/common/source_tree.hpp"
#include "results/data/names.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// `run`, or one entry of `[[command.workload]]`.
struct run_entry {
  std::string name;
  std::string line;
  std::string check_output;
  std::string main_timer;
};

std::string run_line_in(const node& table) {
  const node& line = table.require("run");
  if (trim(line.text()).empty()) line.refuse("run is empty", "give a shell line");
  return line.text();
}

std::vector<run_entry> read_runs(const node& table, const std::string& matrix_name) {
  const node* entries = table.find("workload");
  if (entries == nullptr) {
    return {{table.find("name") != nullptr ? table.text("name") : matrix_name, run_line_in(table),
             table.text("check_output")}};
  }
  if (const node* line = table.find("run"))
    line->refuse("[command] has both `run` and [[command.workload]]",
                 "make this line a workload too");
  strings timers = printed_timers(table).names();
  timers.emplace_back(results::total_timer);
  std::vector<run_entry> runs;
  for (const node& entry : entries->tables()) {
    const strings own_keys = {"name", "run", "check_output", "timer"};
    for (const std::string& key : program_keys()) {
      if (const node* shared = entry.find(key); shared != nullptr && !contains(own_keys, key))
        shared->refuse(key + " holds for all workloads", "move it up, under [command]");
    }
    entry.allow_only(own_keys);
    run_entry run{entry.text("name"), run_line_in(entry),
                  (entry.find("check_output") != nullptr ? entry : table).text("check_output"),
                  entry.text("timer")};
    if (run.name.empty()) run.name = trim(run.line);
    if (std::ranges::count(runs, run.name, &run_entry::name) > 0)
      entry.refuse(fmt::format("two workloads are called \"{}\"", run.name),
                   "give each a name of its own");
    if (!run.main_timer.empty() && !contains(timers, run.main_timer))
      entry.require("timer").refuse(fmt::format("there is no timer \"{}\"", run.main_timer),
                                    suggest(run.main_timer, timers));
    runs.push_back(std::move(run));
  }
  if (runs.empty())
    entries->refuse("the list of workloads is empty",
                    "add [[command.workload]], with a `run` line");
  return runs;
}

class command_subject : public project_subject {
 public:
  explicit command_subject(const build_context& context)
      : project_subject(context, {"name", "build", "run", "workload"}),
        build_line_(table_.text("build")),
        runs_(read_runs(table_, context.spec.name)) {
    if (context.spec.pgo && build_line_.empty()) {
      table_.refuse("pgo needs a `build` line", "add one, or drop pgo");
    }
  }

 private:
  strings launch_names() const override {
    strings names;
    for (const run_entry& run : runs_) names.push_back(run.name);
    return names;
  }

  variant_launches launches_of(const project_build& build) override {
    variant_launches all{.check_command =
                             check_line(build, table_.text("check_command"), build.source)};
    for (const run_entry& run : runs_) {
      const program call = shell_line(build, run.line, build.source, pipe_faults::reported);
      all.launches.push_back({.name = run.name,
                              .call = call,
                              .description = run.line,
                              .direct = command_in(call),
                              .main_timer = run.main_timer,
                              .check_output = check_line(build, run.check_output, build.source)});
    }
    return all;
  }

  std::string remedy_for_lost_flags() override {
    const std::string mended = passing_flags_to_make(table_.text("build"), source_);
    if (mended.empty()) {
      return contains(build_line_, "cmake")
                 ? "a matrix with [cmake], which puts your flags last"
                 : "let `build` pass $CFLAGS or $CXXFLAGS, after any flags of the project's";
    }
    if (mended == build_line_)
      return "no variable reaches that rule of the Makefile: let it end with $(CFLAGS) or "
             "$(CXXFLAGS)";
    // The flags would reach the files that are to keep their own, too.
    if (!table_.texts("audit_exempt").empty()) return "build with " + mended;
    build_line_ = mended;
    add_note("the Makefile sets its own flags, so each variant's were added after them: `" +
             mended + '`');
    throw build_again{};
  }

  /// Each as a command of its own.
  std::string all_run_lines() const {
    if (runs_.size() == 1) return runs_[0].line;
    strings lines;
    for (const run_entry& run : runs_) lines.push_back("(" + run.line + "\n)");
    return join(lines, "\n");
  }

  void compile(const project_build& build, const strings& profile_flags) override {
    if (build_line_.empty()) return;
    program step = shell_line(build, build_line_, build.source, pipe_faults::ignored);
    const auto& exported = context_.options.exported;
    project_build logged = build;
    // An export must add these itself.
    if (exported) logged.which.file_flags.clear();
    log_compiler_calls(logged, profile_flags, step);
    if (exported) {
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
    to.run_line = all_run_lines();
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
           (!build_line_.empty() && !contains(build_line_ + all_run_lines(), "BUILD_DIR"));
  }

  std::string build_line_;
  std::vector<run_entry> runs_;
};

}  // namespace

std::unique_ptr<subject> make_command_subject(const build_context& context) {
  return std::make_unique<command_subject>(context);
}

}  // namespace flagrace::matrix
