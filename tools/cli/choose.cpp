#include "results/print/printers.hpp"

#include <fmt/core.h>

#include "results/import/import.hpp"
#include "support/error.hpp"
#include "tools/cli/arguments.hpp"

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
    app.add_option("--weight", weights_, "Its weight in the mean, in place of 1; repeatable")
        ->type_name("WORKLOAD=N");
    app.add_option("--max-isa", limits_.max_isa,
                   "Nothing above this level, such as x86-64-v3, nor -march=native")
        ->type_name("LEVEL");
    app.add_flag("--strict-fp", limits_.strict_fp, "No fast-math");
    add_selection_options(app, selection_, true);
  }

  int run(const strings& /*command_line*/) override {
    limits_.weights = parse_weights(weights_);
    const results::recommendation advice =
        results::choose(results::summarize(results::load_results(paths_), selection_), limits_);
    if (emit_ == "text") {
      print_results(results::emit_text(advice));
      return exit_done;
    }
    if (advice.overall && advice.overall->variant.compiler.empty() &&
        advice.overall->variant.flags.empty()) {
      throw input_error(fmt::format("the results do not say which flags \"{}\" was built with",
                                    advice.overall->variant.name),
                        "--emit text, or choose from a run folder");
    }
    print_results(emit_ == "flags" ? results::emit_flags(advice)
                                   : results::emit_cmake_preset(advice));
    fmt::print(stderr, "{}", results::emit_reminders(advice));
    return exit_done;
  }

 private:
  strings paths_;
  std::string emit_ = "text";
  strings weights_;
  results::choice_options limits_;
  results::summary_options selection_;
};

}  // namespace

std::unique_ptr<command> make_choose() { return std::make_unique<choose_command>(); }

}  // namespace flagrace::cli
