#include <fmt/core.h>

#include "matrix/spec/backends.hpp"
#include "matrix/spec/workloads.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

std::string list_presets() {
  std::string text;
  for (const matrix::preset& each : matrix::presets()) {
    text += fmt::format("{:<12}{}\n", each.name, each.summary);
  }
  return text;
}

std::string list_backends() {
  std::string text;
  for (const matrix::backend& each : matrix::backends()) {
    const matrix::backend_setup setup = each.find();
    const std::string state = setup.missing.empty() ? setup.version : setup.missing;
    text += fmt::format("{:<13}{}{}\n", each.name, each.summary,
                        state.empty() ? "" : " [" + state + "]");
  }
  return text;
}

std::string list_keys() {
  std::string text;
  const auto add = [&](const std::string& title, const std::vector<kernels::key>& keys) {
    text += title + '\n';
    for (const kernels::key& each : keys) {
      text += fmt::format("  {:<24}{}{}\n", each.name, each.help,
                          each.default_value.empty() ? "" : " (" + each.default_value + ")");
    }
  };
  for (const kernels::kernel& kernel : matrix::built_in_kernels()) add(kernel.name, kernel.keys);
  add("every kernel", matrix::common_keys());
  return text;
}

class list_command : public command {
 public:
  void add_options(CLI::App& app) override {
    allow_only({"presets", "backends", "variants", "keys"},
               app.add_option("WHAT", what_, "What to list")->required());
    matrix_.add_to(app);
  }

  int run(const strings& /*command_line*/) override {
    print_results(what_ == "presets"    ? list_presets()
                  : what_ == "backends" ? list_backends()
                  : what_ == "keys"     ? list_keys()
                                        : list_variants());
    return exit_done;
  }

 private:
  std::string list_variants() const {
    const matrix::matrix_spec spec = matrix_.load();
    const std::vector<matrix::variant> variants = matrix::expand_variants(spec);
    matrix::baseline_of(spec, variants);
    std::string text;
    for (const matrix::variant& each : variants) text += printable(each.name) + '\n';
    return text;
  }

  std::string what_;
  matrix_arguments matrix_;
};

}  // namespace

std::unique_ptr<command> make_list() { return std::make_unique<list_command>(); }

}  // namespace flagrace::cli
