#pragma once

// Groups of options that several commands share.

#include "matrix/race/run.hpp"
#include "results/decide/decided.hpp"
#include "support/quantity.hpp"
#include "tools/cli/command.hpp"

namespace flagrace::cli {

/// Adds an option whose value `read(text, name)` turns into `target`. An empty value, as from an
/// unset shell variable, leaves the default.
CLI::Option* add_read(CLI::App& app, const std::string& names, auto& target, auto read,
                      const std::string& help) {
  const auto take = [&target, read, name = split(names, ",").back()](const std::string& text) {
    if (!text.empty()) target = read(text, name);
  };
  return app.add_option_function<std::string>(names, take, help);
}

/// For `add_read`: a whole number from `least` to `most`.
template <class Number>
auto count_between(Number least, Number most) {
  return [=](std::string_view text, std::string_view option) {
    return static_cast<Number>(parse_count(text, option, static_cast<std::uint64_t>(least),
                                           static_cast<std::uint64_t>(most)));
  };
}

/// Makes an option refuse any other value, and suggest the nearest.
CLI::Option* allow_only(const strings& choices, CLI::Option* option);

/// MATRIX and whatever replaces its values.
struct matrix_arguments {
  /// In a bundle, the modules are the bundle's.
  matrix_arguments();

  std::string source;
  matrix::overrides asked;

  void add_to(CLI::App& app);
  bool is_given() const {
    return !source.empty() || !asked.build_line.empty() || !asked.run_lines.empty();
  }
  /// Throws input_error.
  matrix::matrix_spec load() const;
};

/// How to build and start variants, and how much to say about it.
struct build_arguments {
  matrix::run_options options;
  bool quiet = false;
  bool verbose = false;

  void add_to(CLI::App& app);
  verbosity level() const {
    return verbose ? verbosity::verbose : quiet ? verbosity::quiet : verbosity::normal;
  }
};

/// How verdicts are reached.
void add_verdict_options(CLI::App& app, results::summary_options& options);
/// Which variants and workloads of stored results to show, and against which baseline.
void add_selection_options(CLI::App& app, results::summary_options& options, bool has_baseline);

/// The options of a command that races: a matrix, how to build it, where the run is stored, how
/// long it may take, and which tables to write beside the console's.
struct race_arguments {
  matrix_arguments matrix;
  build_arguments build;
  results::summary_options verdict;
  strings meta;
  /// Files by format.
  text_map files;

  void add_to(CLI::App& app);
  /// For `--resume` without MATRIX: gives a command the options that its run began with, calls
  /// `between`, and gives it today's again.
  void recall(command& resumed, const strings& command_line,
              const std::function<void()>& between = {});
  flagrace::matrix::run_options run_options(const strings& command_line) const;
  /// Writes the run folder's tables and the files that were asked for.
  void write_reports(const results::decided_summary& decided, const fs::path& folder) const;
  /// The same, after printing the console table.
  void publish(const results::decided_summary& decided, const fs::path& folder) const;
};

/// Throws input_error for `--fail-if-unsure` without `--fail-if-slower`.
void require_limit_for_doubt(std::optional<double> fail_if_slower, bool fail_if_unsure);

/// Whether any variant is `wrong` or `failed`, and whether any is `ok`.
bool has_fault(const results::summary& tables);
bool has_ok_variant(const results::summary& tables);

}  // namespace flagrace::cli
