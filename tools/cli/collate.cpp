#include "results/import/import.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

class collate_command : public command {
 public:
  void add_options(CLI::App& app) override {
    strings formats;
    for (const results::printer& each : results::printers()) formats.emplace_back(each.name);
    app.add_option("PATH", paths_, "Run folders or result files, each also as LABEL=PATH")
        ->required()
        ->type_name("");
    allow_only(formats, app.add_option("--format", format_,
                                       "By default console, or what -o's extension says"));
    app.add_option("-o,--output", file_, "Write here and not to standard output")
        ->type_name("FILE");
    app.add_flag("--append", append_, "Add rows to the file, under its one header");
    add_selection_options(app, selection_, true);
  }

  int run(const strings& /*command_line*/) override {
    if (append_ && file_.empty()) throw input_error("--append needs a file", "add -o FILE");
    const results::printer& format = results::printer_named(format_name());
    const results::decided_summary tables =
        results::decide(results::load_results(paths_, {file_}), selection_);
    if (append_) {
      results::append_to_file(format, tables, file_);
    } else if (file_.empty()) {
      print_results(format.print(tables));
    } else {
      write_file(file_, format.print(tables));
    }
    return exit_done;
  }

 private:
  std::string format_name() const {
    if (!format_.empty()) return format_;
    for (const results::printer& each : results::printers()) {
      if (lower(fs::path(file_).extension().string()) == '.' + std::string(each.name))
        return std::string(each.name);
    }
    return "console";
  }

  strings paths_;
  std::string format_;
  std::string file_;
  bool append_ = false;
  results::summary_options selection_;
};

}  // namespace

std::unique_ptr<command> make_collate() { return std::make_unique<collate_command>(); }

}  // namespace flagrace::cli
