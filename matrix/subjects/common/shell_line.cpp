#include "matrix/subjects/common/shell_line.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/runner/timed_program.hpp"
#include "support/error.hpp"

namespace flagrace::matrix {
namespace {

/// Before each command, looks at how the last pipe went. `pipefail` would not do: it turns a
/// deliberate `| head && ...` into a failure.
constexpr const char* pipe_watch = R"sh(flagrace_pipe() {{
  local status
  for status in "${{@:1:$#-1}}"; do
    case $status in
      0 | 141) ;;
      12[6-9] | 1[3-8]? | 19[0-2]) exit "$status" ;;
      *) {on_error} ;;
    esac
  done
}}
set -T
trap 'flagrace_pipe "${{PIPESTATUS[@]}}"' DEBUG
eval "shift; $1
exit \$?")sh";

/// The line with blanks in place of all that is quoted or escaped.
std::string unquoted_part(std::string line) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\' && quote != '\'' && at + 1 < line.size()) line[++at] = ' ';
    if (quote != 0) line[at] = ' ';
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    }
  }
  return line;
}

bool has_pipe(const std::string& line) {
  const std::string bare = unquoted_part(line);
  for (std::size_t at = bare.find('|'); at != std::string::npos; at = bare.find('|', at + 2)) {
    if (bare.substr(at, 2) != "||") return true;
  }
  return false;
}

}  // namespace

program shell_call(const std::string& line, pipe_faults rule, fs::path folder, text_map variables) {
  program call{{"/bin/sh", "-e", "-c", line}, std::move(folder), std::move(variables)};
  if (rule == pipe_faults::ignored || !has_pipe(line)) return call;
  const auto bash = find_program("bash");
  if (!bash)
    throw error("a line with a pipe needs bash, to see each command's status", "install it");
  // A program that ignores SIGPIPE ends with an error of its own when `head` has had enough.
  const std::string on_error = contains(split(line, " \t\n|"), "head") ? ":"
                               : rule == pipe_faults::fatal
                                   ? "exit \"$status\""
                                   : fmt::format("echo \"$status\" >>{}", report_path);
  // As near to this system's sh as bash comes.
  const char* echo = fs::equivalent("/bin/sh", *bash) ? "+O" : "-O";
  call.arguments = {*bash,
                    "+B",
                    echo,
                    "xpg_echo",
                    "-e",
                    "-c",
                    fmt::format(pipe_watch, fmt::arg("on_error", on_error)),
                    "sh",
                    line};
  return call;
}

std::optional<program> command_in(const program& call) {
  constexpr std::string_view operators = "|&;<>()`\n";
  const std::string line(trim(call.arguments.back()));
  const std::string bare = unquoted_part(line);
  std::size_t start = line.starts_with("cd ") ? bare.find_first_of(operators) : 0;
  if (start == std::string::npos) return std::nullopt;
  if (start > 0)
    start += bare.substr(start, 2) == "&&" ? 2U : contains(";\n", bare.substr(start, 1)) ? 1U : 0U;
  if (bare.find_first_of(operators, start) != std::string::npos) return std::nullopt;

  program expand = call;
  expand.arguments = {
      "/bin/sh", "-e", "-c",
      fmt::format("{} printf '%s\\0' \"$PWD\" {}", line.substr(0, start), line.substr(start))};
  const program_result expanded = run_program(expand);
  if (!expanded.is_success()) return std::nullopt;
  program command{.environment = call.environment};
  for (std::string_view rest = expanded.out; !rest.empty();) {
    const std::string word(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    const std::size_t equals = word.find_first_of("=/");
    if (command.directory.empty()) {
      command.directory = word;
    } else if (!command.arguments.empty()) {
      command.arguments.push_back(word);
    } else if (equals != std::string::npos && word[equals] == '=') {
      command.environment[word.substr(0, equals)] = word.substr(equals + 1);
    } else if (word != "exec" && word != "env") {
      // One that PATH finds is not what the variant built.
      if (!contains(word, "/")) return std::nullopt;
      command.arguments.push_back((command.directory / word).lexically_normal());
    }
  }
  return command.arguments.empty() ? std::nullopt : std::optional(command);
}

}  // namespace flagrace::matrix
