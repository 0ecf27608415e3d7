#include "matrix/build/nvcc.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/build/failures.hpp"
#include "matrix/spec/cuda_toolkit.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// Without a GPU or `cuda_arch`: the oldest that toolkits 12 and 13 both build for. The module
/// carries PTX too, from which the driver compiles it for any later card.
constexpr const char* default_cuda_arch = "sm_75";

/// nvcc splits the value of -Xcompiler at commas, takes off one level of backslashes and double
/// quotes, and pastes what is left into a shell's command line.
std::string for_host_compiler(const std::string& flag) {
  std::string text = "-Xcompiler=";
  for (const char letter : quote_words({flag})) {
    if (letter == '\\' || letter == ',' || letter == '"') text += '\\';
    text += letter;
  }
  return text;
}

const std::string* first_starting_with(const strings& flags, std::string_view starts) {
  for (const std::string& flag : flags) {
    if (starts_with_any(flag, starts)) return &flag;
  }
  return nullptr;
}

/// Empty if the toolkit can build nothing that this machine's GPU runs.
std::string choose_architecture(const build_context& context) {
  const std::string& named = context.spec.cuda_arch;
  std::string asked = named.empty() ? "" : parse_cuda_arch(named);
  // Building and running apart may happen beside different cards, and must still agree.
  const bool is_apart = context.options.is_for_elsewhere || context.options.no_build;
  if (is_apart && !asked.empty()) return asked;
  if (!find_gpu().missing.empty()) return asked.empty() ? default_cuda_arch : asked;
  // A card that is newer than the toolkit compiles the PTX of the newest that the toolkit knows.
  const std::vector<int>& known = find_cuda_toolkit().capabilities;
  const auto past = std::upper_bound(known.begin(), known.end(), find_gpu().capability);
  return past == known.begin() ? "" : fmt::format("sm_{}", *std::prev(past));
}

/// Whether nvcc takes this host compiler and these options, asked once for each such line.
nvcc_line try_out(const strings& words, const std::string& compiler, const fs::path& directory) {
  static std::map<std::string, program_result> known;
  strings command = words;
  append(command, {"-E", "/dev/null", "-o", "/dev/null"});
  const auto [entry, is_new] = known.try_emplace(directory.string() + quote_words(command));
  if (is_new)
    entry->second = run_program({command, directory, {{"LC_ALL", "C"}}, std::nullopt, 120});
  const program_result& result = entry->second;
  if (result.is_success()) return {.words = words};

  const std::string log = quote_words(command) + '\n' + result.err;
  if (contains(result.err, "allow-unsupported-compiler") ||
      contains(result.err, "Host compiler targets unsupported")) {
    return {status::skipped,
            fmt::format("nvcc {} does not support this {} as its host compiler (choose another "
                        "with --compiler, or add -allow-unsupported-compiler to cuda_flags)",
                        find_cuda_toolkit().version, compiler),
            log};
  }
  return {status::failed,
          result.err.empty() ? "nvcc " + result.problem : explain_build_failure(result.err), log};
}

}  // namespace

nvcc_line nvcc_line_for(const strings& host_line, const variant& which,
                        const build_context& context) {
  const cuda_toolkit& toolkit = find_cuda_toolkit();
  if (!toolkit.missing.empty()) return {status::skipped, toolkit.missing};
  const strings& cuda_flags = which.cuda_flags;
  if (const std::string* flag = first_starting_with(
          cuda_flags, "-rdc=true --relocatable-device-code=true -dc -dlto --dlink-time-opt")) {
    return {status::failed, *flag + " needs a device link, and modules are built without one"};
  }

  strings words = {toolkit.nvcc, "-ccbin", host_line.at(0), "-x", "cu"};
  if (!first_starting_with(cuda_flags, "-arch --gpu-architecture -gencode --generate-code")) {
    const std::string architecture = choose_architecture(context);
    if (architecture.empty()) {
      return {status::skipped, fmt::format("the CUDA toolkit {} cannot build for this GPU (sm_{})",
                                           toolkit.version, find_gpu().capability)};
    }
    words.push_back("-arch=" + architecture);
  }
  append(words, cuda_flags);
  nvcc_line line = try_out(words, host_line[0], context.spec.folder);
  if (line.outcome != status::ok) return line;

  line.words.emplace_back("--expt-relaxed-constexpr");
  for (std::size_t i = 1; i < host_line.size(); ++i) {
    const std::string& flag = host_line[i];
    if (flag.starts_with("-std=")) {
      // nvcc parses the source too, and knows no GNU dialects.
      line.words.push_back("-std=c++" + flag.substr(flag.find_last_of("+=") + 1));
      if (line.words.back() == flag) continue;
    } else if (flag == "-include" && i + 1 < host_line.size()) {
      // The host compiler would include it again, into source that is already preprocessed.
      append(line.words, {flag, host_line[++i]});
      continue;
    }
    line.words.push_back(for_host_compiler(flag));
  }
  return line;
}

}  // namespace flagrace::matrix
