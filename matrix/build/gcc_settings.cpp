#include "matrix/build/gcc_settings.hpp"

#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {

text_map gcc_settings(const std::string& compiler, const strings& flags, const std::string& kind,
                      const fs::path& directory) {
  program call{{compiler}, directory, {{"LC_ALL", "C"}}};
  append(call.arguments, flags);
  append(call.arguments, {"-Q", "--help=" + kind});
  text_map settings;
  for (const std::string& line : split(run_program(call).out, "\n")) {
    const strings words = split(line, " \t");
    if (words.size() != 2 || !words[0].starts_with('-')) continue;
    // The choices follow the name, as in `-fvect-cost-model=[unlimited|dynamic]`.
    settings[words[0].substr(0, words[0].find_first_of("[<"))] = words[1];
  }
  return settings;
}

std::string gcc_flag_for(const std::string& name, const std::string& value) {
  if (value.empty()) return {};
  if (name.ends_with('=')) return value.starts_with('[') ? "" : name + value;
  if (value == "[enabled]") return name;
  return value == "[disabled]" ? name.substr(0, 2) + "no-" + name.substr(2) : "";
}

}  // namespace flagrace::matrix
