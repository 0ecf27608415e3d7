#include "tools/search/search.hpp"

#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

class search_command : public command {
 public:
  void add_options(CLI::App& app) override {
    race_.add_to(app);
    app.add_option("--try", own_, "Search these in place of the curated flags; repeatable")
        ->type_name("\"FLAGS\"");
    app.add_flag("--unsafe-math", space_.unsafe_math, "Also try -ffast-math and its parts");
    // A search picks these itself.
    for (const char* name :
         {"--flags", "--cuda-flags", "--baseline", "--variant", "--layouts", "--no-build"}) {
      app.remove_option(app.get_option(name));
    }
  }

  int run(const strings& command_line) override {
    if (!race_.matrix.is_given()) race_.recall(*this, command_line);
    const matrix::run_options options = race_.run_options(command_line);
    for (const std::string& flags : own_)
      space_.own.push_back({quote_words(split_words(flags, "--try"))});

    progress report(race_.build.level());
    fs::path folder;
    try {
      const std::string text =
          tools::search_flags(race_.matrix.load(), options, space_, report, folder);
      report.say("stored in " + folder.string());
      race_.publish(results::decide(results::load_run(folder)), folder);
      print_results('\n' + text);
      return exit_done;
    } catch (const interrupted&) {
      if (folder.empty()) throw;
      report.warn("interrupted; to continue: " +
                  quote_words({"flagrace", "search", "--resume", "--out", folder}));
      return exit_interrupted;
    }
  }

 private:
  race_arguments race_;
  tools::space_options space_;
  strings own_;
};

}  // namespace

std::unique_ptr<command> make_search() { return std::make_unique<search_command>(); }

}  // namespace flagrace::cli
