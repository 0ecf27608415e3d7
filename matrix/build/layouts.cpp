#include "matrix/build/layouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <random>

namespace flagrace::matrix {

std::string layout_script(strings functions, std::string_view seed) {
  std::erase_if(functions, [](const std::string& name) {
    return name.empty() || !std::all_of(name.begin(), name.end(), [](unsigned char letter) {
             return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
           });
  });

  std::seed_seq seeds(seed.begin(), seed.end());
  std::mt19937 random(seeds);
  std::shuffle(functions.begin(), functions.end(), random);
  // The first gap moves everything within a page. The others move each function within the
  // decoder's and the cache's lines, and are small enough to leave the code's density alone.
  std::string script =
      fmt::format("SECTIONS {{\n  .text.layout : {{\n    . += {};\n", random() % 256 * 16);
  for (const std::string& name : functions) {
    script += fmt::format("    *(.text.{0} .text.hot.{0}) . += {1};\n", name, random() % 8 * 16);
  }
  return script + "  }\n} INSERT AFTER .text;\n";
}

}  // namespace flagrace::matrix
