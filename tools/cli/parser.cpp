#include <fmt/core.h>

#include "matrix/spec/spec.hpp"
#include "support/error.hpp"
#include "tools/cli/command.hpp"

namespace flagrace::cli {
namespace {

[[noreturn]] void refuse_extra(const strings& extras, CLI::App& app) {
  strings known;
  for (const CLI::Option* each : app.get_options()) {
    if (each->nonpositional()) known.push_back(each->get_name());
  }
  const bool takes_flags = contains(known, "--flags");
  for (const std::string& extra : extras) {
    if (!extra.starts_with(takes_flags ? "--" : "-")) continue;
    throw input_error("unknown option " + extra, suggest(extra.substr(0, extra.find('=')), known));
  }
  std::string remedy = "quote a value that holds spaces";
  if (takes_flags) {
    remedy += R"(, as in --flags "-O3 -march=native")";
    if (!extras.front().starts_with('-')) remedy += std::string("; ") + matrix::arguments_advice;
  }
  throw input_error(fmt::format("unexpected argument \"{}\"", extras.front()), remedy);
}

}  // namespace

bool parse(const command_entry& entry, command& chosen, const strings& command_line) {
  CLI::App app(entry.summary, "flagrace " + entry.name);
  app.allow_extras()->option_defaults()->take_last();
  chosen.add_options(app);
  // A repeatable option takes one value each time, and leaves what follows to the positions.
  for (CLI::Option* each : app.get_options()) {
    if (each->nonpositional()) each->allow_extra_args(false);
  }
  try {
    app.parse(strings(command_line.rbegin(), command_line.rend() - 2));
  } catch (const CLI::CallForHelp&) {
    print_results(app.help());
    return false;
  } catch (const CLI::ParseError& problem) {
    throw input_error(problem.what(), fmt::format("flagrace {} --help", entry.name));
  }
  strings extras = app.remaining();
  std::erase(extras, "--");
  if (!extras.empty()) refuse_extra(extras, app);
  return true;
}

}  // namespace flagrace::cli
