#include "tools/explain/compiler_calls.hpp"

#include <utility>

#include "support/system/signals.hpp"
#include "support/words.hpp"

namespace flagrace::tools {

void compiler_calls::add(const compiled_file& file, const strings& words,
                         const std::string& output) {
  constexpr double longest_seconds = 1800;
  strings command = file.call;
  append(command, {"-w", "-fno-lto"});
  append(command, words);
  append(command, {"-o", output});
  steps_.push_back({std::move(command), file.folder, output + ".log", longest_seconds});
}

bool compiler_calls::run() {
  const auto steps = std::exchange(steps_, {});
  const auto seconds =
      matrix::run_steps(steps, session_.new_folder(), session_.context().jobs(), [] {});
  throw_if_interrupted();
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (seconds[at]) continue;
    session_.report().detail(quote_words(steps[at].command) + '\n' + read_start(steps[at].log));
    return false;
  }
  return true;
}

}  // namespace flagrace::tools
