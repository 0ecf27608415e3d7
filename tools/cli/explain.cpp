#include "tools/explain/explain.hpp"

#include <utility>

#include "results/print/document/explanation.hpp"
#include "results/print/printers.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

class explain_command : public command {
 public:
  void add_options(CLI::App& app) override {
    race_.add_to(app);
    for (const char* name : {"--variant", "--baseline", "--cuda-flags", "--resume", "--no-build"})
      app.remove_option(app.get_option(name));
    app.add_option("--variant", request_.variant, "The variant to explain, or its flags")
        ->required()
        ->type_name("VARIANT");
    app.add_option("--against", request_.against, "What to compare it with (the baseline)")
        ->type_name("VARIANT");
    app.get_option("--budget")->description("The time for each of its races (6s)");
    app.get_option("--json")->description("Write the explanation here, as JSON");
  }

  int run(const strings& command_line) override {
    progress report(race_.build.level());
    const fs::path folder =
        tools::explain(race_.matrix.load(), request_, race_.run_options(command_line), report);
    report.say("stored in " + folder.string());
    const results::decided_summary decided = results::decide(results::load_run(folder));
    const results::explanation& told = decided.context.explanation.value();
    const std::string json_file = std::exchange(race_.files["json"], "");
    race_.write_reports(decided, folder);
    for (const fs::path& file : {folder / "explain.json", fs::path(json_file)}) {
      if (!file.empty()) write_file(file, results::print_explanation_json(told));
    }
    const std::string text = results::explanation_text(told, folder);
    write_file(folder / "explain.txt", text);
    print_results(text);
    return exit_done;
  }

 private:
  race_arguments race_;
  tools::explain_request request_;
};

}  // namespace

std::unique_ptr<command> make_explain() { return std::make_unique<explain_command>(); }

}  // namespace flagrace::cli
