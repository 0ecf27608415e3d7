#include "tools/cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/build/layouts.hpp"
#include "results/data/names.hpp"
#include "results/print/printers.hpp"
#include "support/error.hpp"
#include "tools/bundle/bundle.hpp"

namespace flagrace::cli {
namespace {

/// The formats that every run folder holds, each as `report.<format>`.
constexpr const char* report_formats[] = {"md", "csv", "json", "txt", "html"};

}  // namespace

CLI::Option* allow_only(const strings& choices, CLI::Option* option) {
  return option->type_name(join(choices, "|"))->each([=](const std::string& value) {
    if (contains(choices, value)) return;
    throw input_error(fmt::format("{}: unknown value \"{}\"", option->get_name(), value),
                      suggest(value, choices));
  });
}

matrix_arguments::matrix_arguments() {
  if (const auto bundle = tools::read_bundle_index(installation_root())) {
    asked.prebuilt = bundle->modules;
  }
}

matrix::matrix_spec matrix_arguments::load() const {
  if (!is_given()) {
    throw input_error(
        "MATRIX is missing",
        "name a preset such as quick, a matrix file or a source file, or give --build and --run");
  }
  matrix::matrix_spec spec = matrix::load_matrix(source, asked);
  // On Arm, a preset's twin for Arm stands in for it.
  const std::string twin = spec.name + "-arm";
  const bool has_twin = spec.file.empty() && spec.kind.is_built_in() &&
                        std::ranges::count(matrix::presets(), twin, &matrix::preset::name) > 0;
  const auto is_for_arm = [&](const std::string& compiler) {
    return (asked.prebuilt ? this_architecture
                           : matrix::probe_compiler(compiler, {}, spec.folder).target) ==
           architecture::aarch64;
  };
  const strings compilers =
      spec.compilers.empty() ? strings{spec.default_compiler()} : spec.compilers;
  return has_twin && std::ranges::all_of(compilers, is_for_arm) ? matrix::load_matrix(twin, asked)
                                                                : spec;
}

void matrix_arguments::add_to(CLI::App& app) {
  app.add_option("MATRIX", source, "A preset's name, a TOML file, or a C or C++ source file")
      ->type_name("");
  app.add_option("--build", asked.build_line,
                 "In place of MATRIX: builds the project in this folder")
      ->type_name("\"LINE\"");
  app.add_option("--run", asked.run_lines, "In place of MATRIX: what to race; repeatable")
      ->type_name("\"LINE\"");
  app.add_option("--backend", asked.backends, "Replaces the backends; repeatable")
      ->type_name("NAME");
  app.add_option("--precision", asked.precisions, "float or double, for a lane kernel; repeatable")
      ->type_name("TYPE");
  app.add_option("--compiler", asked.compilers, "Replaces the compilers; repeatable")
      ->type_name("PROGRAM");
  app.add_option("--flags", asked.flags, "One whole set of flags; repeatable")
      ->type_name("\"FLAGS\"");
  app.add_option("--cuda-flags", asked.cuda_flags, "One whole set of nvcc flags; repeatable")
      ->type_name("\"FLAGS\"");
  app.add_option("--revision", asked.revisions, "A git revision of your code to race; repeatable")
      ->type_name("REVISION");
  app.add_option("--input", asked.inputs,
                 "Events or a model, in place of the workloads; repeatable")
      ->type_name("PATH");
  app.add_option("--set", asked.settings, "Sets a key of the workloads or of your code; repeatable")
      ->type_name("KEY=VALUE");
  app.add_option("--baseline", asked.baseline, "What the others are compared with")
      ->type_name("VARIANT");
  app.add_option("--variant", asked.variants, "Only these variants; repeatable")->type_name("GLOB");
  app.add_option("--workload", asked.workloads, "Only these workloads; repeatable")
      ->type_name("GLOB");
  app.add_option("--filter", asked.filter, "Only these of your benchmarks")->type_name("REGEX");
}

void build_arguments::add_to(CLI::App& app) {
  matrix::build_options& build = options.build;
  add_read(app, "--layouts", build.layouts, count_between(1, matrix::most_layouts),
           "Link each variant in N random layouts, and average over them")
      ->type_name("N");
  add_read(app, "--timeout", options.timeout_seconds, parse_seconds,
           "How long a variant may take to answer (60s)")
      ->type_name("TIME");
  add_read(app, "-j,--jobs", build.jobs, count_between(1, 1024), "Compilers at once (one per CPU)")
      ->type_name("N");
  app.add_option<fs::path, std::string>("--cache", build.cache,
                                        "The build cache (~/.cache/flagrace)")
      ->type_name("DIR");
  add_read(app, "--cache-limit", build.cache_limit_bytes, parse_bytes,
           "The size that the cache is trimmed to (2G)")
      ->type_name("SIZE");
  app.add_flag("--no-build", build.no_build, "Use only what is already built");
  app.add_flag("-q,--quiet", quiet, "Show no progress");
  app.add_flag("-v,--verbose", verbose, "Show compile lines and other details");
}

void add_verdict_options(CLI::App& app, results::summary_options& options) {
  add_read(app, "--margin", options.margin, parse_share,
           "Differences within this count as the same (1%)")
      ->type_name("PERCENT");
  const auto metric = [](const auto& name, const auto&) { return results::metric_named(name); };
  allow_only({"real", "cpu", "gpu"},
             add_read(app, "--metric", options.decided_by, metric, "The time that decides (real)"));
  app.add_option("--timer", options.timer, "The timer that decides (each workload's main one)")
      ->type_name("NAME");
}

void add_selection_options(CLI::App& app, results::summary_options& options, bool has_baseline) {
  if (has_baseline) {
    app.add_option("--baseline", options.baseline, "What the others are compared with")
        ->type_name("VARIANT");
  }
  app.add_option("--variant", options.variants, "Only these variants; repeatable")
      ->type_name("GLOB");
  app.add_option("--workload", options.workloads, "Only these workloads; repeatable")
      ->type_name("GLOB");
  add_verdict_options(app, options);
}

void race_arguments::add_to(CLI::App& app) {
  matrix::run_options& options = build.options;
  matrix.add_to(app);
  app.add_option<fs::path, std::string>("--out", options.out,
                                        "The run folder (flagrace-runs/<time>-<name>)")
      ->type_name("DIR");
  app.add_flag("--resume", options.resume, "Continue the run in --out");
  add_read(app, "--budget", options.budget_seconds, parse_seconds,
           "The most time to spend, as 30s or 5m")
      ->type_name("TIME");
  add_read(app, "--seed", options.seed, count_between(0ULL, 1ULL << 53),
           "Seeds the order of the slices")
      ->type_name("N");
  app.add_option("--meta", meta, "A label to store with the run; repeatable")
      ->type_name("KEY=VALUE");
  for (const std::string format : report_formats) {
    app.add_option("--" + format, files[format],
                   fmt::format("Also write the {} report here", format))
        ->type_name("FILE");
  }
  add_verdict_options(app, verdict);
  build.add_to(app);
}

matrix::run_options race_arguments::run_options(const strings& command_line) const {
  matrix::run_options options = build.options;
  if (options.resume && options.out.empty())
    throw input_error("--resume needs the run's folder", "add --out DIR");
  options.command_line = command_line;
  options.rules.margin = verdict.margin.value_or(options.rules.margin);
  options.rules.decided_by = verdict.decided_by.value_or(options.rules.decided_by);
  options.rules.timer = verdict.timer;
  for (const std::string& label : meta) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw input_error(fmt::format("--meta: \"{}\" is not KEY=VALUE", label),
                        "write it like --meta host=farm3");
    }
    options.meta[label.substr(0, equals)] = label.substr(equals + 1);
  }
  return options;
}

void race_arguments::publish(const results::decided_summary& decided,
                             const fs::path& folder) const {
  print_results(results::printer_named("console").print(decided));
  write_reports(decided, folder);
}

void race_arguments::write_reports(const results::decided_summary& decided,
                                   const fs::path& folder) const {
  write_file(folder / "console.txt", results::printer_named("console").print(decided));
  text_map texts;
  for (const auto& [name, file] : files) {
    write_file(folder / ("report." + name),
               texts[name] = results::printer_named(name).print(decided));
  }
  for (const auto& [name, file] : files) {
    if (!file.empty()) write_file(file, texts[name]);
  }
}

void race_arguments::recall(command& resumed, const strings& command_line,
                            const std::function<void()>& between) {
  const command_entry entry{command_line.at(1)};
  matrix::run_options& options = build.options;
  if (!options.resume || options.out.empty()) {
    throw input_error(
        "MATRIX is missing",
        fmt::format("flagrace {0} quick, or flagrace {0} --resume --out DIR", entry.name));
  }
  const results::run_info stored = results::read_run_info(options.out);
  if (stored.command_line.size() < 3 || stored.command_line[1] != entry.name) {
    throw input_error(
        fmt::format("{} was not written by `flagrace {}`", options.out.string(), entry.name),
        "resume it with the command that began it");
  }
  parse(entry, resumed, stored.command_line);
  const fs::path directory = stored.working_directory;
  matrix.asked.directory = directory;
  if (!options.build.cache.empty()) options.build.cache = directory / options.build.cache;
  for (auto& [format, file] : files) {
    if (!file.empty()) file = directory / file;
  }
  options.budget_seconds.reset();
  if (between) between();
  parse(entry, resumed, command_line);
}

void require_limit_for_doubt(std::optional<double> fail_if_slower, bool fail_if_unsure) {
  if (fail_if_slower || !fail_if_unsure) return;
  throw input_error("--fail-if-unsure needs a limit to be unsure of", "add --fail-if-slower 3%");
}

bool has_fault(const results::summary& tables) {
  return std::any_of(tables.rows.begin(), tables.rows.end(), [](const results::row& row) {
    return row.outcome == results::status::wrong || row.outcome == results::status::failed;
  });
}

bool has_ok_variant(const results::summary& tables) {
  return std::any_of(tables.rows.begin(), tables.rows.end(),
                     [](const results::row& row) { return row.outcome == results::status::ok; });
}

}  // namespace flagrace::cli
