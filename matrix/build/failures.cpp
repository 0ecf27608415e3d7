#include "matrix/build/failures.hpp"

#include <algorithm>

#include "support/system/process.hpp"
#include "support/text.hpp"

namespace flagrace::matrix {
namespace {

constexpr std::size_t most_quoted_lines = 3;
/// An error about templates can run to pages. The log has all of it.
constexpr std::size_t longest_quoted_line = 1500;

/// What to try if a cause holds all of the `signs`, which bars separate. The first that fits holds.
struct remedy {
  const char* signs;
  const char* advice;
};

constexpr const char* install_header =
    "install the package that has this header, or name its folder with -I in common_flags";
constexpr const char* install_package =
    "install the package, or let CMAKE_PREFIX_PATH name its folder";
constexpr const char* provide_download =
    "the project downloads a dependency: install that, or pass "
    "-DFETCHCONTENT_SOURCE_DIR_<NAME>=FOLDER";
constexpr const char* configure_first =
    "run its configure step in `build` too, or name its folder with make -C";
constexpr const char* check_path = "install it, or check its path";

constexpr remedy build_remedies[] = {
    {"fatal error|no such file or directory", install_header},
    {"fatal error|file not found", install_header},
    {"catch.hpp|sysconf",
     "this Catch2 is older than the C library: add -DCATCH_CONFIG_NO_POSIX_SIGNALS to "
     "common_flags"},
    {"cannot find -l", "install that library, or name its folder with -L in common_flags"},
    {"undefined reference to `main'", "add the file that has `main`"},
    {"undefined reference", "add the file or the library that defines it"},
    {"undefined symbol", "add the file or the library that defines it"},
    {"file format not recognized", "if the objects were made with -flto, link with $CFLAGS too"},
    {"-werror", "add -Wno-error to common_flags"},
    {"could not find", install_package},
    {"dependency|not found", "install the package, or let PKG_CONFIG_PATH name its folder"},
    {"fetchcontent", provide_download},
    {"failed to clone", provide_download},
    {"does not contain a cmakelists.txt", "git submodule update --init"},
    {"no makefile found", configure_first},
    {"no rule to make target",
     "check the target's name; the copy that is built has no hidden folders"},
    {"not found", check_path},
    {"make|no such file or directory", check_path},
};

constexpr remedy run_remedies[] = {
    {"error while loading shared libraries",
     "let LD_LIBRARY_PATH name its folder, or link with -Wl,-rpath"},
    {": not found", "check the path of the program that the build makes"},
    {"command not found", check_path},
    {"no such file",
     "check the path; a program runs in its matrix file's folder or in a copy of the project, from "
     "which $MATRIX_DIR leads back"},
    {"usage:", "give the program the arguments that it asks for"},
};

std::string with_remedy(const std::string& cause, const auto& remedies) {
  const std::string text = lower(cause);
  for (const remedy& each : remedies) {
    const auto is_there = [&](const std::string& sign) { return contains(text, sign); };
    if (std::ranges::all_of(split(each.signs, "|"), is_there))
      return cause + "; try: " + each.advice;
  }
  return cause;
}

/// The compiler's line that says only that the linker failed.
bool is_link_summary(const std::string& line) {
  return line.starts_with("collect2") || contains(line, "linker command failed");
}

/// The first few distinct lines that hold one of the `signs`, in any letter case.
std::string lines_with(const strings& lines, const strings& signs, std::size_t most) {
  strings found;
  for (const std::string& line : lines) {
    if (found.size() == most) break;
    const auto is_there = [text = lower(line)](const std::string& sign) {
      return contains(text, sign);
    };
    const std::string quoted = line.substr(0, longest_quoted_line);
    if (!is_link_summary(line) && std::ranges::any_of(signs, is_there) && !contains(found, quoted))
      found.push_back(quoted);
  }
  return join(found, " | ");
}

/// CMake's message is the indented text below the place.
std::string cmake_error_in(const std::string& log) {
  const std::size_t start = log.find("CMake Error");
  if (start == std::string::npos) return {};
  std::size_t end = log.find('\n', start);
  while (end < log.size() - 1 && (log[end + 1] == ' ' || log[end + 1] == '\n'))
    end = log.find('\n', end + 1);
  return join(split(log.substr(start, end - start), " \n"), " ").substr(0, longest_quoted_line);
}

std::string build_cause(const std::string& log) {
  if (std::string message = cmake_error_in(log); !message.empty()) return message;
  const strings lines = split(log, "\n");
  // Errors after a compiler's first often follow from it, while each missing symbol is a cause.
  const std::pair<strings, std::size_t> kinds[] = {
      {{"error: "}, 1},
      {{"undefined reference", "cannot find", "multiple definition"}, most_quoted_lines},
      {{": not found", "command not found", "no such file", "stop."}, 1}};
  for (const auto& [signs, most] : kinds) {
    if (std::string cause = lines_with(lines, signs, most); !cause.empty()) return cause;
  }
  // Make's and Ninja's own last lines say only that a step failed.
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [](const std::string& line) {
    return !starts_with_any(line, "make: make[ gmake ninja:") && !is_link_summary(line);
  });
  if (last != lines.rend()) return last->substr(0, longest_quoted_line);
  return lines.empty() ? "the build failed without a message" : lines.back();
}

}  // namespace

std::string explain_build_failure(const std::string& log) {
  for (const char* sign : {"Killed signal terminated", "memory exhausted", "out of memory",
                           "execute command: Killed", "Cannot allocate memory"}) {
    if (contains(log, sign))
      return "the compiler ran out of memory, or was killed (try fewer --jobs)";
  }
  if (contains(log, "No space left on device") || contains(log, "Disk quota exceeded")) {
    return "the disk is full (free some space, or move the cache with --cache)";
  }
  if (contains(log, "timeout: sending signal"))
    return "the compiler took too long, and was stopped";
  return with_remedy(build_cause(log), build_remedies);
}

std::string explain_run_failure(const std::string& out, const std::string& err) {
  static const strings signs = split(
      "error:|fatal|assert|terminate called|what():|cannot |could not|can't |not found|no such "
      "file|failed|usage:|unrecogni|invalid",
      "|");
  const strings complaints = split(last_words(err), "\r\n");
  std::string cause = lines_with(complaints, signs, most_quoted_lines);
  if (cause.empty()) cause = lines_with(split(last_words(out), "\r\n"), signs, most_quoted_lines);
  if (cause.empty() && !complaints.empty())
    cause = complaints.back().substr(0, longest_quoted_line);
  return with_remedy(cause, run_remedies);
}

bool may_be_the_machines(std::string_view reason) {
  static constexpr std::string_view signs[] = {"SIGKILL",
                                               "SIGTERM",
                                               "SIGBUS",
                                               "SIGXCPU",
                                               "SIGXFSZ",
                                               "timed out",
                                               "No space left",
                                               "Disk quota",
                                               "Cannot allocate",
                                               "bad_alloc",
                                               "Too many open files",
                                               "Input/output error",
                                               "Stale file",
                                               "temporarily unavailable",
                                               "cannot open shared object",
                                               "no room for another"};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return contains(reason, sign); });
}

}  // namespace flagrace::matrix
