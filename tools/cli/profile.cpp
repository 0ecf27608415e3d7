#include "tools/profile/profile.hpp"

#include "support/error.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

/// A program's output is judged against the baseline's, so without that a wrong one would pass.
void keep_baseline(matrix::matrix_spec& spec, const matrix::run_options& options) {
  if (spec.asked.variants.empty() || !spec.asked.baseline.empty() || spec.is_kernel()) {
    return;
  }
  matrix::matrix_spec whole = spec;
  whole.asked.variants.clear();
  const std::string name = matrix::baseline_of(whole, matrix::expand_variants(whole));
  const bool is_stored_without = options.resume && results::is_run_folder(options.out) &&
                                 results::read_run_info(options.out).rules.baseline != name;
  if (!is_stored_without) spec.baseline = spec.asked.baseline = name;
}

class profile_command : public command {
 public:
  void add_options(CLI::App& app) override {
    race_.add_to(app);
    allow_only({"dwarf", "fp"}, app.add_option("--call-graph", recording_.call_graph,
                                               "How to unwind; fp adds frame pointers (dwarf)"));
    add_read(app, "--duration", recording_.seconds, parse_seconds,
             "How long to record each variant (2s)")
        ->type_name("TIME");
  }

  int run(const strings& command_line) override {
    matrix::run_options options = race_.run_options(command_line);
    // The race is here only to find the winner.
    if (!options.resume && !options.budget_seconds) options.budget_seconds = 5;
    recording_.workers.timeout_seconds = options.timeout_seconds;
    matrix::matrix_spec spec = race_.matrix.load();
    keep_baseline(spec, options);
    tools::require_perf(tools::needs_gated_perf(spec));

    progress report(race_.build.level());
    matrix::run current(spec, options, report);
    current.build();
    current.check();
    current.race();
    const results::summary raced = results::summarize(results::load_run(current.folder()));
    const tools::stored_profiles found = tools::profile_run(
        current, tools::usual_profiles(current, raced), options.build, recording_, report);
    if (found.profiles.empty()) throw error("nothing could be profiled: " + found.failures.at(0));
    report.say("stored in " + current.folder().string());
    race_.publish(results::decide(results::load_run(current.folder())), current.folder());
    print_results('\n' + found.text);
    return exit_done;
  }

 private:
  race_arguments race_;
  tools::recording_options recording_;
};

}  // namespace

std::unique_ptr<command> make_profile() { return std::make_unique<profile_command>(); }

}  // namespace flagrace::cli
