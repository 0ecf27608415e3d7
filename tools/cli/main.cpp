#include <fmt/core.h>

#include <cstdio>
#include <new>

#include "support/error.hpp"
#include "support/system/orphans.hpp"
#include "support/system/signals.hpp"
#include "tools/cli/command.hpp"

namespace flagrace::cli {
namespace {

std::string overview() {
  std::string text =
      "flagrace tells you which SIMD backend and compile flags to ship.\n\n"
      "Usage: flagrace COMMAND [--help]\n\n";
  for (const command_entry& entry : commands()) {
    text += fmt::format("  {:<11}{}\n", entry.name, entry.summary);
  }
  return text + "\nStart with: flagrace run quick\n";
}

int dispatch(const strings& command_line) {
  if (command_line.size() < 2) {
    std::fputs(overview().c_str(), stderr);
    return exit_bad_input;
  }
  const std::string& name = command_line[1];
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print_results(name == "--version" ? "flagrace " FLAGRACE_VERSION "\n" : overview());
    return exit_done;
  }
  strings known;
  for (const command_entry& entry : commands()) {
    known.push_back(entry.name);
    if (entry.name != name) continue;
    const auto chosen = entry.make();
    return parse(entry, *chosen, command_line) ? chosen->run(command_line) : exit_done;
  }
  throw input_error(fmt::format("unknown command \"{}\"", name), suggest(name, known));
}

int report(std::string_view message, std::string_view remedy, int status) {
  strings lines;
  for (const std::string& line : split(message, "\n")) lines.push_back(printable(line));
  std::string text = fmt::format("error: {}\n", join(lines, "\n  "));
  if (!remedy.empty()) {
    text += fmt::format("  {}{}\n", remedy.ends_with('?') ? "" : "try: ", printable(remedy));
  }
  std::fputs(text.c_str(), stderr);
  return status;
}

}  // namespace
}  // namespace flagrace::cli

int main(int argc, char** argv) {
  using namespace flagrace;
  try {
    handle_signals();
    adopt_orphans();
    strings command_line(argv, argv + argc);
    command_line.at(0) = "flagrace";
    return cli::dispatch(command_line);
  } catch (const interrupted&) {
    std::fputs("interrupted\n", stderr);
    return cli::exit_interrupted;
  } catch (const input_error& problem) {
    return cli::report(problem.what(), problem.remedy(), cli::exit_bad_input);
  } catch (const error& problem) {
    return cli::report(problem.what(), problem.remedy(), cli::exit_found_fault);
  } catch (const std::bad_alloc&) {
    return cli::report("out of memory", "use a smaller input", cli::exit_found_fault);
  } catch (const std::exception& problem) {
    return cli::report(problem.what(), "", cli::exit_found_fault);
  }
}
