#include "matrix/spec/cuda_toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backends/cuda/driver.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

program_result ask(const strings& arguments) {
  return run_program({arguments, {}, {{"LC_ALL", "C"}}, std::nullopt, 120});
}

/// The number that `text` starts with, or 0.
int leading_number(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  return digits.size() > 6 ? 0 : static_cast<int>(parse_number(digits).value_or(0));
}

std::optional<fs::path> find_nvcc() {
  if (const std::string named = environment_value("CUDACXX"); !named.empty()) {
    return find_program(named);
  }
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::string root = environment_value(variable);
    if (auto found = find_program(root + "/bin/nvcc"); found && !root.empty()) return found;
  }
  const auto on_path = find_program("nvcc");
  return on_path ? on_path : find_program("/usr/local/cuda/bin/nvcc");
}

/// In the folders that nvcc itself would link from, or where distributions put it.
fs::path find_static_runtime(const fs::path& nvcc) {
  strings folders;
  for (const std::string& line : split(ask({nvcc, "--dryrun", "-E", "none.cu"}).err, "\n")) {
    if (!line.starts_with("#$ LIBRARIES=")) continue;
    for (const std::string& word : split_words(line.substr(line.find('=') + 1), "nvcc")) {
      if (word.starts_with("-L")) folders.push_back(word.substr(2));
    }
  }
  const fs::path root = nvcc.parent_path().parent_path();
  append(folders,
         {root / "lib64", root / "lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"});
  for (const fs::path folder : folders) {
    std::error_code absent;
    fs::path library = fs::canonical(folder / "libcudart_static.a", absent);
    if (!absent) return library;
  }
  return {};
}

cuda_toolkit inspect_toolkit() {
  const auto found = find_nvcc();
  if (!found) {
    return {environment_value("CUDACXX").empty()
                ? "no CUDA toolkit: nvcc is not on PATH or in CUDA_HOME"
                : "no CUDA toolkit: CUDACXX names no program"};
  }
  // nvcc looks for its parts beside the name that it was started by.
  const fs::path resolved = fs::canonical(*found);
  cuda_toolkit toolkit{.nvcc = resolved.filename() == "nvcc" ? resolved : fs::absolute(*found)};
  const std::string banner = ask({toolkit.nvcc, "--version"}).out;
  const std::size_t mark = banner.find(", V");
  if (mark == std::string::npos) {
    return {fmt::format("no CUDA toolkit: {} does not answer as nvcc does", found->string())};
  }
  toolkit.version = banner.substr(mark + 3, banner.find('\n', mark) - mark - 3);
  if (leading_number(toolkit.version) < 12) {
    return {fmt::format("the CUDA toolkit {} is too old: it takes 12 or later", toolkit.version)};
  }
  toolkit.identity = hash_of(banner + toolkit.nvcc.string());
  for (const std::string& code : split(ask({toolkit.nvcc, "--list-gpu-code"}).out, "\n")) {
    if (code.starts_with("sm_")) toolkit.capabilities.push_back(leading_number(code.substr(3)));
  }
  std::sort(toolkit.capabilities.begin(), toolkit.capabilities.end());
  const fs::path runtime = find_static_runtime(toolkit.nvcc);
  if (runtime.empty()) {
    return {fmt::format("the CUDA toolkit {} lacks libcudart_static.a", toolkit.version)};
  }
  toolkit.link_arguments = {runtime, "-ldl", "-lrt", "-pthread"};
  return toolkit;
}

gpu_report inspect_gpu() {
  // The driver starts threads, and can hang: neither belongs in the process that runs the race.
  const program_result answer = ask({worker_path(), "gpu"});
  const strings lines = split(answer.out, "\n");
  if (answer.is_success() && lines.size() == 1) return {lines[0]};
  if (!answer.is_success() || lines.size() != 5) {
    return {"the NVIDIA driver does not answer: the process that asked it " + answer.problem};
  }
  return {"",
          lines[0],
          leading_number(lines[1]),
          parse_number(lines[2]).value_or(0),
          leading_number(lines[3]),
          lines[4]};
}

}  // namespace

const cuda_toolkit& find_cuda_toolkit() {
  static const cuda_toolkit toolkit = inspect_toolkit();
  return toolkit;
}

const gpu_report& find_gpu() {
  static const gpu_report gpu = inspect_gpu();
  return gpu;
}

std::string describe_gpu() {
  const gpu_report& gpu = find_gpu();
  if (!gpu.missing.empty()) return gpu.missing;
  const std::string mismatch =
      cuda::driver_mismatch(gpu.cuda_version, 1000 * leading_number(find_cuda_toolkit().version));
  return fmt::format("{} (sm_{}, {:.0f} GiB), driver {}{}", gpu.name, gpu.capability,
                     gpu.memory_bytes / (1 << 30), cuda::driver_text(gpu.cuda_version),
                     mismatch.empty() ? "" : "; " + mismatch);
}

std::string parse_cuda_arch(std::string_view text) {
  std::string name = lower(trim(text));
  std::erase_if(name, [](char letter) { return letter == '_' || letter == '.'; });
  if (name.starts_with("sm")) name.erase(0, 2);
  const int capability = leading_number(name);
  const std::string number = std::to_string(capability);
  if (capability < 50 || (name != number && name != number + 'a' && name != number + 'f')) {
    throw input_error(fmt::format("cuda_arch: \"{}\" is not a GPU architecture", printable(text)),
                      "give the compute capability, as sm_80 for an A100 or sm_90 for an H100");
  }
  return "sm_" + name;
}

}  // namespace flagrace::matrix
