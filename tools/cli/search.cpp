#include "tools/search/search.hpp"

#include "results/print/document/search.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

class search_command : public command {
 public:
  void add_options(CLI::App& app) override {
    race_.add_to(app);
    app.add_option("--try", own_, "Try these flags first; repeatable")->type_name("\"FLAGS\"");
    app.add_flag("--only-own", space_.is_only_own,
                 "Beside those, vary only the -O level and the instruction set");
    app.add_flag("--unsafe-math", space_.unsafe_math,
                 "Also try -ffast-math, its parts and vector maths");
    app.add_flag("--strict-fp", is_fp_strict_, "Not even fused multiply-adds");
    app.add_option("--max-isa", max_isa_,
                   "Nothing above this level, such as x86-64-v3 or armv8.2-a, nor -march=native")
        ->type_name("LEVEL");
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
    space_.allowed = results::limits_of(max_isa_, is_fp_strict_);

    progress report(race_.build.level());
    fs::path folder;
    try {
      tools::search_flags(race_.matrix.load(), options, space_, report, folder);
      report.say("stored in " + folder.string());
      const results::decided_summary decided = results::decide(results::load_run(folder));
      race_.publish(decided, folder);
      write_file(folder / "search.txt", results::search_text(decided, folder, SIZE_MAX));
      constexpr std::size_t most_shown = 4;
      print_results('\n' + results::search_text(decided, folder, most_shown));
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
  std::string max_isa_;
  bool is_fp_strict_ = false;
};

}  // namespace

std::unique_ptr<command> make_search() { return std::make_unique<search_command>(); }

}  // namespace flagrace::cli
