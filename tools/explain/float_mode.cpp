#include "tools/explain/float_mode.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace flagrace::tools {

std::string with_own_float_mode(const std::string& assembly, bool flushes) {
  const strings lines = split(assembly, "\n");
  const auto is_type = [](const std::string& line) { return line.starts_with(".type"); };
  const auto is_vector_code = [](const std::string& line) {
    return contains(line, "%xmm") || contains(line, "%ymm") || contains(line, "%zmm");
  };
  std::string text;
  std::string label;
  std::string set_mode;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (is_type(*line) && line->ends_with("function")) {
      label = split(*line, " \t,").at(1) + ':';
      const bool computes =
          std::any_of(line, std::find_if(line + 1, lines.end(), is_type), is_vector_code);
      set_mode = fmt::format("ldmxcsr .L{}(%rip)\n", flushes && computes ? "flushing" : "exact");
    }
    text += *line + '\n';
    // A callee leaves its own mode behind.
    if (!label.empty() && (line->starts_with(label) || starts_with_any(*line, "call")))
      text += set_mode;
  }
  // MXCSR as a process starts with it, and with flush-to-zero and denormals-are-zero.
  return text + ".section .rodata\n.Lexact:\n.long 0x1f80\n.Lflushing:\n.long 0x9fc0\n";
}

}  // namespace flagrace::tools
