#include <fmt/core.h>

#include "results/print/handover/files.hpp"

namespace flagrace::results {
namespace {

constexpr const char* makefile_start =
    R"make(# The build that flagrace chose. Include this after your own flags, so that these come last.

flagrace_here := $(shell cd '$(dir $(lastword $(MAKEFILE_LIST)))' && pwd)
flagrace_here := $(if $(word 2,$(flagrace_here)),'$(flagrace_here)',$(flagrace_here))

)make";

std::string make_text(std::string_view text) {
  std::string literal;
  for (const char letter : text)
    literal += letter == '$' ? "$$" : letter == '#' ? "\\#" : std::string(1, letter);
  return literal;
}

std::string make_flags(const choice& made, const std::string& counts) {
  const auto [cxx, c, link, libraries] =
      with_ndebug(flags_of(made, places_in("$(flagrace_here)", "$(CURDIR)"), counts), made);
  return fmt::format("CFLAGS += {}\nCXXFLAGS += {}\nLDFLAGS += {}\nLDLIBS += {}\n", join(c, " "),
                     join(cxx, " "), join(link, " "), join(libraries, " "));
}

}  // namespace

std::string print_makefile(const choice& made) {
  std::string text = makefile_start;
  const text_map scripts = compiler_scripts(made);
  for (const auto& [name, tool] : tools_of(made)) {
    text += fmt::format("{} = {}\n", name,
                        scripts.contains(name) ? "$(flagrace_here)" + scripts.at(name)
                                               : make_text(shell_word(tool)));
  }
  for (const auto& [name, value] : environment_of(made))
    text += fmt::format("export {} = {}\n", name, make_text(value));
  if (!made.variant.cuda_flags.empty())
    text += fmt::format("CUDAFLAGS += {}\n", make_text(made.variant.cuda_flags));
  if (!made.variant.pgo) return text + make_flags(made, "");
  return text + fmt::format("ifndef FLAGRACE_TRAIN\n{}else\n{}endif\n", make_flags(made, ""),
                            make_flags(made, "$(FLAGRACE_TRAIN)"));
}

}  // namespace flagrace::results
