#include "matrix/build/ninja.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/system/process.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

std::string escaped(const std::string& line) {
  if (line.find_first_of("\r\n") != std::string::npos) {
    throw input_error("a path or flag holds a line break: " + line, "rename it");
  }
  std::string text;
  for (const char letter : line) text += letter == '$' ? "$$" : std::string(1, letter);
  return text;
}

/// Ninja logs each step that succeeded: start and end in ms, a time stamp, its target.
std::vector<std::optional<double>> read_durations(const fs::path& log, std::size_t steps) {
  std::vector<std::optional<double>> seconds(steps);
  for (const std::string& line : split(read_start(log, std::size_t{1} << 26), "\n")) {
    const strings fields = split(line, "\t");
    if (fields.size() != 5) continue;
    seconds.at(std::stoul(fields[3])) = 1e-3 * (std::stod(fields[1]) - std::stod(fields[0]));
  }
  return seconds;
}

}  // namespace

std::string ninja_text(const std::vector<build_step>& steps) {
  std::string text = "rule run\n  command = $line\n  description = step\n";
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const build_step& step = steps[i];
    text += fmt::format("\nbuild {}: run", i);
    for (const std::size_t before : step.after) text += fmt::format(" {}", before);
    text += "\n  line = " +
            escaped(fmt::format("exec >{} 2>&1 && cd {} && exec timeout --verbose -k 10 {:.1f} {}",
                                quote_words({step.log}), quote_words({step.directory}),
                                step.timeout_seconds, quote_words(step.command))) +
            '\n';
  }
  return text;
}

std::vector<std::optional<double>> run_steps(const std::vector<build_step>& steps,
                                             const fs::path& folder, int jobs,
                                             const std::function<void()>& on_step_done) {
  if (steps.empty()) return {};
  if (!find_program("ninja")) {
    throw error("building needs Ninja, which is not installed", "install ninja-build");
  }
  write_file(folder / "build.ninja", ninja_text(steps));
  try {
    const program ninja{{"ninja", "-j", std::to_string(jobs), "-k", "0"},
                        folder,
                        {{"NINJA_STATUS", "\x01"}, {"LC_ALL", "C"}, {"MAKEFLAGS", ""}}};
    const program_result result = run_program(ninja, [&](std::string_view news) {
      for (auto done = std::count(news.begin(), news.end(), '\x01'); done > 0; --done)
        on_step_done();
    });
    if (!result.is_success() && !contains(result.out, "FAILED: ")) {
      throw error(fmt::format("ninja {}: {}", result.problem, trim(result.err + result.out)),
                  "check that the cache's disk has free space");
    }
  } catch (const interrupted&) {  // NOLINT(bugprone-empty-catch): the next wait throws again.
  }
  return read_durations(folder / ".ninja_log", steps.size());
}

}  // namespace flagrace::matrix
