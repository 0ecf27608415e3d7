#include "matrix/build/compiler.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "matrix/build/failures.hpp"
#include "support/hash.hpp"
#include "support/system/machine.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// The compiler's macro, without its underscores, and /proc/cpuinfo's name where that differs.
constexpr const char* feature_names =
    "SSE2 SSE3=pni SSSE3 SSE4_1 SSE4_2 SSE4A POPCNT AVX AVX2 FMA FMA4 XOP F16C BMI=bmi1 BMI2 "
    "LZCNT=abm MOVBE GFNI AVXVNNI=avx_vnni AVX512F AVX512CD AVX512BW AVX512DQ AVX512VL AVX512ER "
    "AVX512PF AVX512IFMA AVX512VBMI AVX512VBMI2=avx512_vbmi2 AVX512VNNI=avx512_vnni "
    "AVX512BITALG=avx512_bitalg AVX512VPOPCNTDQ=avx512_vpopcntdq AVX512BF16=avx512_bf16 "
    "AVX512FP16=avx512_fp16";

/// The macros of the x86-64 psABI's four levels, and those that only restate them.
constexpr const char* level_macros =
    "SSE3 SSSE3 SSE4_1 SSE4_2 POPCNT LAHF_SAHF CRC32 AVX AVX2 BMI BMI2 F16C FMA LZCNT ABM MOVBE "
    "XSAVE AVX512F AVX512BW AVX512CD AVX512DQ AVX512VL EVEX256 EVEX512";

bool any_starts_with(const strings& flags, std::string_view starts) {
  return std::ranges::any_of(flags,
                             [&](const auto& flag) { return starts_with_any(flag, starts); });
}

program_result list_macros(const std::string& compiler, const strings& flags,
                           const fs::path& directory) {
  program ask{{compiler}, directory, {{"LC_ALL", "C"}}, std::nullopt, 60};
  append(ask.arguments, flags);
  append(ask.arguments, {"-dM", "-E", "-x", "c++", "/dev/null"});
  return run_program(ask);
}

void read_macros(const std::string& macros, const strings& flags, compiler_probe& probe) {
  const auto is_on = [&](const std::string& name) {
    return contains(macros, fmt::format("#define __{}__ 1\n", name));
  };
  probe.is_clang = is_on("clang");
  probe.is_x86 = is_on("x86_64");
  // LLVM takes a forced width as leave to reorder sums.
  const bool reorders = any_starts_with(flags, "-force-vector-width=") &&
                        !contains(flags, "-force-vector-width=1") &&
                        !contains(flags, "-hints-allow-reordering=false");
  // Clang has no macro for the parts of -ffast-math.
  probe.is_fast_math =
      is_on("FAST_MATH") || is_on("FINITE_MATH_ONLY") || reorders ||
      any_starts_with(flags,
                      "-funsafe-math-optimizations -fassociative-math -freciprocal-math -mrecip "
                      "-fno-signed-zeros -fapprox-func -fno-honor- -fcx-limited-range");
  for (const std::string& entry : split(feature_names, " ")) {
    const strings names = split(entry, "=");
    if (is_on(names.front())) probe.needs.push_back(lower(names.back()));
  }
  const auto is_native = [](const std::string& flag) { return flag.ends_with("=native"); };
  if (std::any_of(flags.begin(), flags.end(), is_native)) probe.native_cpu = cpu_identity();
}

/// What the `-m` flags switch on beyond plain x86-64 and its levels.
strings find_extensions(const std::string& compiler, const strings& flags,
                        const fs::path& directory) {
  strings machine = flags;
  std::erase_if(
      machine, [](const std::string& flag) { return !flag.starts_with("-m") || flag == "-mllvm"; });
  const auto macros_of = [&](const strings& asked) -> const strings& {
    static std::map<std::string, strings> known;
    const auto [entry, is_new] = known.try_emplace(compiler + ' ' + quote_words(asked));
    if (is_new) entry->second = split(list_macros(compiler, asked, directory).out, "\n");
    return entry->second;
  };
  constexpr std::string_view before = "#define __";
  constexpr std::string_view after = "__ 1";
  const strings of_levels = split(level_macros, " ");
  strings found;
  for (const std::string& line : macros_of(machine)) {
    if (!line.starts_with(before) || !line.ends_with(after) ||
        contains(macros_of({"-march=x86-64"}), line))
      continue;
    const std::string name = line.substr(before.size(), line.size() - before.size() - after.size());
    // Those in lower case name the CPU.
    if (name != lower(name) && !contains(of_levels, name)) found.push_back(name);
  }
  std::ranges::sort(found);
  return found;
}

strings find_float_startup(const std::string& compiler, const strings& flags,
                           const fs::path& directory) {
  program ask{{compiler}, directory, {{"LC_ALL", "C"}}, std::nullopt, 60};
  append(ask.arguments, flags);
  append(ask.arguments, {"-###", "/dev/null"});
  const strings lines = split(run_program(ask).err, "\n");
  strings objects;
  for (const std::string& line : lines) {
    if (!contains(line, "crtfastmath.o") && !contains(line, "crtprec")) continue;
    for (const fs::path word : split_words(line)) {
      const std::string name = word.filename();
      if (name == "crtfastmath.o" || name.starts_with("crtprec")) objects.push_back(word);
    }
  }
  return objects;
}

fs::path find_newer_library(const fs::path& compiler) {
  std::error_code absent;
  const std::string named = run_program({{compiler, "-print-file-name=libstdc++.so.6"}}).out;
  const fs::path theirs = fs::canonical(trim(named), absent);
  Dl_info loaded{};
  ::dladdr(reinterpret_cast<void*>(&std::terminate), &loaded);
  const fs::path ours = fs::canonical(loaded.dli_fname, absent);
  return ::strverscmp(theirs.filename().c_str(), ours.filename().c_str()) > 0 ? theirs : fs::path();
}

/// Tells a program file from the one that replaces it.
std::string stamp_of(const fs::path& program) {
  std::error_code ignored;
  return fmt::format("{} {} {}", program.string(), fs::file_size(program, ignored),
                     fs::last_write_time(program, ignored).time_since_epoch().count());
}

/// The compiler's own description, and what identifies its program file.
std::pair<std::string, std::string> identify(const fs::path& compiler) {
  static std::map<std::string, std::pair<std::string, std::string>> known;
  auto& entry = known[stamp_of(compiler)];
  if (entry.second.empty()) {
    const std::string text =
        run_program({{compiler, "--version"}, {}, {{"LC_ALL", "C"}}, std::nullopt, 60}).out;
    entry = {text.substr(0, text.find('\n')), hash_of(text + read_file(compiler))};
  }
  return entry;
}

compiler_probe probe_anew(const std::string& compiler, const strings& flags,
                          const fs::path& directory) {
  const auto path =
      find_program(contains(compiler, "/") ? (directory / compiler).string() : compiler);
  if (!path) return {status::skipped, fmt::format("the compiler {} is not installed", compiler)};

  compiler_probe probe;
  std::tie(probe.version, probe.identity) = identify(*path);
  const program_result macros = list_macros(*path, flags, directory);
  if (macros.is_success()) {
    read_macros(macros.out, flags, probe);
    if (probe.is_x86) probe.extensions = find_extensions(*path, flags, directory);
    probe.float_startup = find_float_startup(*path, flags, directory);
    probe.newer_library = flags.empty() ? find_newer_library(*path)
                                        : probe_compiler(compiler, {}, directory).newer_library;
    probe.identity = hash_of(probe.identity + macros.out + probe.native_cpu);
    return probe;
  }
  probe.log = fmt::format("{} {}\n{}", compiler, quote_words(flags), macros.err);
  const bool is_for_x86 = any_starts_with(
      flags,
      "-msse -mssse -mavx -mfma -mf16c -mbmi -mpopcnt -mno-sse -mno-avx -march=x86-64 "
      "-mprefer-vector-width -march=haswell -march=skylake -march=znver");
  if (is_for_x86 && !flags.empty() && !probe_compiler(compiler, {}, directory).is_x86) {
    probe.outcome = status::skipped;
    probe.reason = fmt::format("these are x86 flags, and {} builds for another CPU", compiler);
  } else {
    probe.outcome = status::failed;
    probe.reason =
        macros.err.empty() ? compiler + ' ' + macros.problem : explain_build_failure(macros.err);
  }
  return probe;
}

}  // namespace

void compiler_probe::include(const compiler_probe& line) {
  for (const auto list : {&compiler_probe::needs, &compiler_probe::extensions}) {
    for (const std::string& feature : line.*list) {
      if (!contains(this->*list, feature)) (this->*list).push_back(feature);
    }
  }
  is_fast_math = is_fast_math || line.is_fast_math;
  if (native_cpu.empty()) native_cpu = line.native_cpu;
}

void compiler_probe::describe(results::variant_info& variant) const {
  // The level is the lowest that has every feature used, so one feature of a level is enough.
  const auto has = [&](std::string_view starts) { return any_starts_with(needs, starts); };
  const int level = has("avx512")                       ? 4
                    : has("avx fma f16c bmi abm movbe") ? 3
                    : has("pni ssse3 sse4 popcnt")      ? 2
                                                        : 1;
  variant.isa = is_x86 ? fmt::format("x86-64-v{}", level) : "";
  variant.extensions = extensions;
  variant.is_native = !native_cpu.empty();
  variant.is_fast_math = is_fast_math || contains(variant.cuda_flags, "use_fast_math");
}

const compiler_probe& probe_compiler(const std::string& compiler, const strings& flags,
                                     const fs::path& directory) {
  static std::map<std::string, compiler_probe> known;
  const std::string key =
      quote_words({directory, stamp_of(directory / compiler), quote_words(flags)});
  if (const auto found = known.find(key); found != known.end()) return found->second;
  return known.emplace(key, probe_anew(compiler, flags, directory)).first->second;
}

strings flags_for_c(strings flags) {
  static const strings parts = split(
      "-std=c++ -std=gnu++ -stdlib= rtti inlines-hidden threadsafe-statics permissive coroutines "
      "concepts template constexpr sized-deallocation aligned-new",
      " ");
  std::erase_if(flags, [](const std::string& flag) {
    return (flag.starts_with("-f") || flag.starts_with("-std")) &&
           std::any_of(parts.begin(), parts.end(),
                       [&](const std::string& part) { return contains(flag, part); });
  });
  return flags;
}

std::string unmet_needs(const strings& needs) {
  strings lacking;
  for (const std::string& feature : needs) {
    if (!contains(cpu_features(), feature)) lacking.push_back(feature);
  }
  if (lacking.empty()) return {};
  const std::string level = isa_level(cpu_features());
  return fmt::format("this CPU lacks {}{}", lacking[0],
                     level.empty() ? "" : " (it runs up to -march=" + level + ")");
}

}  // namespace flagrace::matrix
