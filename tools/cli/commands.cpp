#include <unistd.h>

#include "support/files.hpp"
#include "tools/cli/command.hpp"

namespace flagrace::cli {

const std::vector<command_entry>& commands() {
  static const std::vector<command_entry> all = {
      {"run", "Build, check and race a matrix, and say what won", make_run},
      {"check", "Build a matrix and verify each variant's output, without timing", make_check},
      {"build", "Build a matrix", make_build},
      {"collate", "Print the tables of stored runs, or of other tools' result files", make_collate},
      {"compare", "Print what changed between two results, and gate on it", make_compare},
      {"choose", "Recommend one variant to ship, as text, flags or a CMake preset", make_choose},
      {"profile", "Race a matrix, then show where its baseline and its winner spend their time",
       make_profile},
      {"explain", "Find the flag and the function that make a variant wrong, faster or slower",
       make_explain},
      {"search", "Look for the flags that pay, beyond the matrix's own", make_search},
      {"list", "List the presets, the backends, the kernels' keys, or a matrix's variants",
       make_list},
      {"doctor", "Show the tools, the machine and its noise, and how to mend what is amiss",
       make_doctor},
      {"completion", "Print the completion script for bash, zsh or fish", make_completion},
  };
  return all;
}

void print_results(std::string_view text) { write_all(STDOUT_FILENO, text, "standard output"); }

}  // namespace flagrace::cli
