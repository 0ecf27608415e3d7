#include "results/print/printers.hpp"

#include "results/import/import.hpp"
#include "results/import/thread_times.hpp"
#include "support/error.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

class compare_command : public command {
 public:
  void add_options(CLI::App& app) override {
    app.add_option("OLD", old_, "A run folder, a result file or a folder of them")
        ->required()
        ->type_name("");
    app.add_option("NEW", new_, "The same, after the change")->required()->type_name("");
    add_read(app, "--fail-if-slower", options_.fail_if_slower, parse_share,
             "Exit with 1 on a slowdown beyond this, and with 2 if that cannot be decided")
        ->type_name("PERCENT");
    app.add_flag("--fail-if-unsure", options_.fail_if_unsure,
                 "Also exit with 1 if noise could hide such a slowdown");
    allow_only(
        {"console", "md"},
        app.add_option("--format", format_, "By default console, or md if -o's extension says so"));
    app.add_option("-o,--output", file_, "Write here and not to standard output")
        ->type_name("FILE");
    app.add_option("--md", markdown_file_, "Also write Markdown, for a pull request")
        ->type_name("FILE");
    add_selection_options(app, options_.selection, false);
  }

  int run(const strings& /*command_line*/) override {
    require_limit_for_doubt(options_.fail_if_slower, options_.fail_if_unsure);
    const strings outputs{file_, markdown_file_};
    results::measurements old_data = results::load_results({old_}, outputs);
    results::measurements new_data = results::load_results({new_}, outputs);
    const std::string conversion = results::align_thread_times({&old_data, &new_data});
    results::comparison changes = results::compare_runs(old_data, new_data, options_);
    if (!conversion.empty()) changes.warnings.push_back(conversion);
    changes.old_name = old_;
    changes.new_name = new_;

    const results::gate_result result = results::gate(changes);
    const std::string markdown = results::print_comparison_markdown(changes, result);
    const bool is_markdown = format_.empty() ? lower(file_).ends_with(".md") : format_ == "md";
    const std::string text =
        is_markdown ? markdown : results::print_comparison_text(changes, result);
    if (file_.empty()) {
      print_results(text);
    } else {
      write_file(file_, text);
    }
    if (!markdown_file_.empty()) write_file(markdown_file_, markdown);

    if (result.exit_status == exit_bad_input) throw input_error(result.reason);
    return result.exit_status;
  }

 private:
  std::string old_;
  std::string new_;
  std::string format_;
  std::string file_;
  std::string markdown_file_;
  results::compare_options options_;
};

}  // namespace

std::unique_ptr<command> make_compare() { return std::make_unique<compare_command>(); }

}  // namespace flagrace::cli
