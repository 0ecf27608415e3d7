#include "results/print/printers.hpp"

#include <fmt/core.h>

#include "results/import/import.hpp"
#include "results/print/handover/flags.hpp"
#include "support/error.hpp"
#include "support/words.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/export/export.hpp"

namespace flagrace::cli {
namespace {

/// A workload's name may itself hold `=`, so the weight is what follows the last.
std::map<std::string, double> parse_weights(const strings& pairs) {
  std::map<std::string, double> weights;
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.rfind('=');
    const auto weight =
        equals == std::string::npos ? std::nullopt : parse_number(pair.substr(equals + 1));
    if (!weight) {
      throw input_error(fmt::format("--weight: \"{}\" is not WORKLOAD=NUMBER", pair),
                        "--weight particle=3");
    }
    weights[pair.substr(0, equals)] = *weight;
  }
  return weights;
}

class choose_command : public command {
 public:
  void add_options(CLI::App& app) override {
    app.add_option("RUN", paths_, "A run folder; several are pooled")->required()->type_name("");
    allow_only({"text", "flags", "cmake-preset"}, app.add_option("--emit", emit_, "What to print"));
    app.add_option("--export", export_,
                   "Write all that builds the choice, and prove it by building")
        ->type_name("DIR");
    app.add_option("--weight", weights_, "Its weight in the mean, in place of 1; repeatable")
        ->type_name("WORKLOAD=N");
    app.add_option("--max-isa", limits_.max_isa,
                   "Nothing above this level, such as x86-64-v3 or armv8.2-a, nor -march=native")
        ->type_name("LEVEL");
    app.add_flag("--strict-fp", limits_.strict_fp, "No fast-math");
    add_selection_options(app, selection_, true);
  }

  int run(const strings& /*command_line*/) override {
    limits_.weights = parse_weights(weights_);
    const results::measurements run = results::load_results(paths_);
    const results::summary tables = results::summarize(run, selection_);
    results::recommendation advice = results::choose(tables, limits_);
    if (run.info.search && advice.overall) {
      const auto outcome = results::decide(run, selection_).search;
      if (outcome && outcome->result == results::search_outcome::kind::inconclusive)
        advice.overall->warnings.emplace_back("The search was inconclusive: see its search.txt.");
      append(advice.overall->warnings, run.info.search->notes);
    }
    if (emit_ != "text" || !export_.empty()) require_flags(advice);
    const fs::path headers = installation_root() / "include";
    if (emit_ == "text") {
      print_results(results::emit_text(advice));
    } else {
      print_results(emit_ == "flags" ? results::emit_flags(advice, headers)
                                     : results::emit_cmake_preset(advice, headers));
      fmt::print(stderr, "{}", results::emit_reminders(advice, emit_ != "flags"));
    }
    return export_.empty() ? exit_done : export_choice(advice, run, tables);
  }

 private:
  static void require_flags(const results::recommendation& advice) {
    if (!advice.overall || !advice.overall->variant.compiler.empty() ||
        !advice.overall->variant.flags.empty())
      return;
    throw input_error(fmt::format("the results do not say which flags \"{}\" was built with",
                                  advice.overall->variant.name),
                      "--emit text, or choose from a run folder");
  }

  int export_choice(const results::recommendation& advice, const results::measurements& run,
                    const results::summary& tables) const {
    if (!advice.overall)
      throw error("no one variant is ok on every machine", "name the one to export with --variant");
    const results::choice& made = *advice.overall;
    tools::write_export(made, export_);
    progress report(verbosity::normal);
    const tools::proof proof = tools::prove_export(made, run, export_, report);
    write_file(fs::path(export_) / "README.md", results::emit_readme(made, tables, proof.text));
    strings lines = results::gaps_of(made);
    lines.insert(lines.begin(),
                 fmt::format("Exported to {}. Its README.md says how to build with it.", export_));
    lines.push_back(proof.text);
    for (std::string& line : lines) line = printable(line) + '\n';
    // Flags and presets keep standard output to themselves.
    if (emit_ == "text") {
      print_results('\n' + join(lines, ""));
    } else {
      fmt::print(stderr, "{}", join(lines, ""));
    }
    return proof.has_failed ? exit_found_fault : exit_done;
  }

  strings paths_;
  std::string emit_ = "text";
  std::string export_;
  strings weights_;
  results::choice_options limits_;
  results::summary_options selection_;
};

}  // namespace

std::unique_ptr<command> make_choose() { return std::make_unique<choose_command>(); }

}  // namespace flagrace::cli
