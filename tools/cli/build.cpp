#include <fmt/core.h>

#include <algorithm>

#include "tools/bundle/writer.hpp"
#include "tools/cli/arguments.hpp"

namespace flagrace::cli {
namespace {

std::string describe(const results::build_record& record, const fs::path& folder) {
  if (record.outcome == results::status::ok) {
    return fmt::format(
        "ok{}{}{}", record.seconds ? fmt::format(", {:.1f} s", *record.seconds) : "",
        record.code_bytes ? fmt::format(", {} bytes of code", *record.code_bytes) : "",
        record.was_cached ? " (cached)" : "");
  }
  return fmt::format("{}: {}{}", record.outcome == results::status::skipped ? "skipped" : "failed",
                     record.reason,
                     record.log.empty() ? "" : " (" + (folder / record.log).string() + ")");
}

class build_command : public command {
 public:
  void add_options(CLI::App& app) override {
    matrix_.add_to(app);
    app.add_option("--bundle", bundle_, "Make a folder that runs on another machine")
        ->type_name("DIR");
    build_.add_to(app);
  }

  int run(const strings& command_line) override {
    matrix::run_options& options = build_.options;
    options.command_line = command_line;
    options.is_temporary = true;
    options.build.is_for_elsewhere = true;
    progress report(build_.level());
    const matrix::matrix_spec spec = matrix_.load();
    std::optional<tools::bundle_writer> bundle;
    if (!bundle_.empty()) bundle.emplace(bundle_, spec).collect_from(options.build);
    matrix::run current(spec, options, report);
    current.build();

    std::size_t module_width = 0;
    std::size_t variant_width = 0;
    for (const matrix::built_module& module : current.modules()) {
      module_width = std::max(module_width, module.record.module.size());
      variant_width = std::max(variant_width, module.record.variant.size());
    }
    bool is_any_ok = false;
    for (const matrix::built_module& module : current.modules()) {
      const auto& record = *current.store().build_of(module.record.module, module.record.variant);
      print_results(
          printable(fmt::format("{:<{}}  {:<{}}  {}", record.module, module_width, record.variant,
                                variant_width, describe(record, current.folder()))) +
          '\n');
      is_any_ok = is_any_ok || module.is_ok();
    }
    if (bundle && is_any_ok) {
      bundle->finish(current, command_line);
      report.say(
          fmt::format("bundled in {}: copy it anywhere, and give the same matrix and "
                      "options to its `flagrace run --no-build`",
                      bundle_));
    } else if (bundle) {
      report.warn("no bundle was made, since nothing could be built");
    }
    return is_any_ok ? exit_done : exit_found_fault;
  }

 private:
  matrix_arguments matrix_;
  build_arguments build_;
  std::string bundle_;
};

}  // namespace

std::unique_ptr<command> make_build() { return std::make_unique<build_command>(); }

}  // namespace flagrace::cli
