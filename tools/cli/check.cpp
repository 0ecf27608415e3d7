#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

class check_command : public command {
 public:
  void add_options(CLI::App& app) override {
    matrix_.add_to(app);
    app.add_option("--dump", dump_, "Write each variant's output under this folder")
        ->type_name("DIR");
    build_.add_to(app);
  }

  int run(const strings& command_line) override {
    matrix::run_options& options = build_.options;
    options.command_line = command_line;
    options.is_temporary = true;
    progress report(build_.level());
    matrix::run current(matrix_.load(), options, report);
    current.build();
    current.check(dump_);

    const results::summary tables = results::summarize(results::load_run(current.folder()));
    print_results(results::print_check(tables));
    if (fs::exists(current.folder() / "logs"))
      report.say("the logs are in " + current.folder().string());
    if (!has_ok_variant(tables) && !has_fault(tables)) {
      throw error("nothing could be checked", "see the reasons above");
    }
    return has_fault(tables) ? exit_found_fault : exit_done;
  }

 private:
  matrix_arguments matrix_;
  build_arguments build_;
  std::string dump_;
};

}  // namespace

std::unique_ptr<command> make_check() { return std::make_unique<check_command>(); }

}  // namespace flagrace::cli
