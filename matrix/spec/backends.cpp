#include "matrix/spec/backends.hpp"

#include <fmt/core.h>

#include "matrix/spec/cuda_toolkit.hpp"
#include "support/system/environment.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// The first of `prefixes`, CMAKE_PREFIX_PATH and the system's prefixes that holds `file` in one of
/// `folders`, tried before the system's at `configured`, where flagrace's own build found it.
fs::path find_folder_of(const fs::path& file, const strings& folders, const char* configured,
                        strings prefixes = {}) {
  for (std::string& prefix : split(environment_value("CMAKE_PREFIX_PATH"), ":;")) {
    prefixes.push_back(std::move(prefix));
  }
  std::vector<fs::path> candidates;
  const auto add_all = [&](const strings& roots) {
    for (const fs::path root : roots) {
      for (const std::string& folder : folders) candidates.push_back(root / folder);
    }
  };
  add_all(prefixes);
  if (*configured != 0) candidates.emplace_back(configured);
  add_all({"/usr/local", "/usr"});
  for (const fs::path& folder : candidates) {
    std::error_code ignored;
    if (fs::exists(folder / file, ignored)) return fs::absolute(folder);
  }
  return {};
}

const strings library_folders = {"lib", "lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"};

strings include_arguments(const fs::path& folder) {
  // Naming the system's own folder would break the standard library's #include_next.
  return folder == "/usr/include" ? strings() : strings{"-isystem", folder};
}

std::string macro_value(const fs::path& header, const std::string& name) {
  for (const std::string& line : split(read_start(header, 1 << 14), "\n")) {
    const strings words = split(line, " \t\"");
    if (words.size() >= 3 && words[0] == "#define" && words[1] == name) return words[2];
  }
  return "?";
}

backend_setup needs_nothing() { return {}; }

backend_setup find_vc() {
  const fs::path include = find_folder_of("Vc/Vc", {"include"}, FLAGRACE_VC_INCLUDE_DIR);
  const fs::path library = find_folder_of("libVc.a", library_folders, FLAGRACE_VC_LIBRARY_DIR);
  if (include.empty() || library.empty()) return {"Vc is not installed (Debian: vc-dev)"};
  return {"",
          include_arguments(include),
          {library / "libVc.a"},
          macro_value(include / "Vc/version.h", "Vc_VERSION_STRING")};
}

backend_setup find_xsimd() {
  const fs::path include =
      find_folder_of("xsimd/xsimd.hpp", {"include"}, FLAGRACE_XSIMD_INCLUDE_DIR);
  if (include.empty()) return {"xsimd is not installed (Debian: libxsimd-dev)"};
  const auto part = [&](const std::string& name) {
    return macro_value(include / "xsimd/config/xsimd_config.hpp", "XSIMD_VERSION_" + name);
  };
  return {
      "", include_arguments(include), {}, join({part("MAJOR"), part("MINOR"), part("PATCH")}, ".")};
}

backend_setup find_highway() {
  const fs::path include =
      find_folder_of("hwy/highway.h", {"include"}, FLAGRACE_HIGHWAY_INCLUDE_DIR);
  if (include.empty()) return {"Highway is not installed (Debian: libhwy-dev)"};
  const auto part = [&](const std::string& name) {
    const std::string old = macro_value(include / "hwy/highway.h", "HWY_" + name);
    return old != "?" ? old : macro_value(include / "hwy/base.h", "HWY_" + name);
  };
  return {
      "", include_arguments(include), {}, join({part("MAJOR"), part("MINOR"), part("PATCH")}, ".")};
}

backend_setup peer_setup(const fs::path& include, const fs::path& library) {
  // A conda package needs the C++ library beside it, which is newer than the system's.
  const fs::path runtime = library.parent_path() / "libstdc++.so.6";
  std::error_code ignored;
  return {"",
          include_arguments(include),
          {library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path()},
          "",
          fs::exists(runtime, ignored) ? runtime.string() : ""};
}

backend_setup find_onnxruntime() {
  const strings roots = split(environment_value("ONNXRUNTIME_ROOT"), ":");
  const fs::path include = find_folder_of(
      "onnxruntime_c_api.h", {"include", "include/onnxruntime", "include/onnxruntime/core/session"},
      "", roots);
  const fs::path library = find_folder_of("libonnxruntime.so", library_folders, "", roots);
  if (include.empty() || library.empty()) {
    return {"ONNX Runtime was not found: name its folder in ONNXRUNTIME_ROOT or CMAKE_PREFIX_PATH"};
  }
  return peer_setup(include, library / "libonnxruntime.so");
}

/// Intel's archive has the first folders, conda-forge the usual ones, and the Python package
/// `libs`.
backend_setup find_openvino() {
  const strings roots = split(environment_value("OPENVINO_ROOT"), ":");
  const fs::path include =
      find_folder_of("openvino/c/openvino.h", {"runtime/include", "include"}, "", roots);
  strings folders = {"lib/intel64", "lib/aarch64", "libs"};
  append(folders, library_folders);
  for (const std::string& folder : include.empty() ? strings() : folders) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(include.parent_path() / folder, ignored)) {
      if (entry.path().filename().string().starts_with("libopenvino_c.so"))
        return peer_setup(include, entry.path());
    }
  }
  return {"OpenVINO was not found: name its folder in OPENVINO_ROOT or CMAKE_PREFIX_PATH"};
}

backend_setup find_cuda() {
  const cuda_toolkit& toolkit = find_cuda_toolkit();
  return {toolkit.missing, {}, toolkit.link_arguments, toolkit.version};
}

}  // namespace

const std::vector<backend>& backends() {
  static const std::vector<backend> all = {
      {"scalar", "one lane of plain C++, which the compiler may still vectorise", needs_nothing},
      {.name = "sse",
       .summary = "a thin wrapper over SSE intrinsics",
       .find = needs_nothing,
       .needs_x86 = true},
      {.name = "vc",
       .summary = "the Vc library, up to 8 lanes",
       .find = find_vc,
       .needs_x86 = true},
      {"xsimd", "the xsimd library, up to 16 lanes", find_xsimd},
      {"highway", "the Highway library, up to 16 lanes", find_highway},
      {"stdsimd", "std::experimental::simd from libstdc++", needs_nothing},
      {.name = "cuda", .summary = "an NVIDIA GPU", .find = find_cuda, .is_gpu = true},
      {.name = "onnxruntime",
       .summary = "ONNX Runtime on one thread, as a peer for models",
       .find = find_onnxruntime,
       .peer_of = "model"},
      {.name = "openvino",
       .summary = "OpenVINO on one thread in float32, as a peer for models",
       .find = find_openvino,
       .peer_of = "model"},
  };
  return all;
}

const backend* find_backend(std::string_view name) {
  for (const backend& each : backends()) {
    if (each.name == name) return &each;
  }
  return nullptr;
}

backend_setup find_google_benchmark() {
  const fs::path include = FLAGRACE_BENCHMARK_INCLUDE_DIR;
  if (std::error_code ignored; !fs::exists(include / "benchmark/benchmark.h", ignored)) {
    return {fmt::format("Google Benchmark's headers are not in {} (Debian: libbenchmark-dev)",
                        include.string())};
  }
  const fs::path library = FLAGRACE_BENCHMARK_LIBRARY_DIR;
  if (std::error_code ignored; !fs::exists(library / "libbenchmark.so", ignored)) {
    return {"", include_arguments(include), {library / "libbenchmark.a", "-pthread"}};
  }
  strings linking = {"-lbenchmark", "-pthread"};
  if (include != "/usr/include") {
    append(linking, {"-L" + library.string(), "-Xlinker", "-rpath", "-Xlinker", library});
  }
  return {"", include_arguments(include), linking};
}

std::string system_compiler() {
  return !find_program("g++") && find_program("clang++") ? "clang++" : "g++";
}

}  // namespace flagrace::matrix
