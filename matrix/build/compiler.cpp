#include "matrix/build/compiler.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "matrix/build/failures.hpp"
#include "support/hash.hpp"
#include "support/system/process.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// The compiler's macro, without its underscores, and /proc/cpuinfo's name where that differs.
constexpr const char* x86_feature_names =
    "SSE2 SSE3=pni SSSE3 SSE4_1 SSE4_2 SSE4A POPCNT AVX AVX2 FMA FMA4 XOP F16C BMI=bmi1 BMI2 "
    "LZCNT=abm MOVBE GFNI AVXVNNI=avx_vnni AVX512F AVX512CD AVX512BW AVX512DQ AVX512VL AVX512ER "
    "AVX512PF AVX512IFMA AVX512VBMI AVX512VBMI2=avx512_vbmi2 AVX512VNNI=avx512_vnni "
    "AVX512BITALG=avx512_bitalg AVX512VPOPCNTDQ=avx512_vpopcntdq AVX512BF16=avx512_bf16 "
    "AVX512FP16=avx512_fp16";

/// The same for Arm, after `__ARM_FEATURE_`.
constexpr const char* arm_feature_names =
    "CRC32 ATOMICS QRDMX=asimdrdm JCVT=jscvt COMPLEX=fcma RCPC=lrcpc DOTPROD=asimddp FRINT "
    "FP16_SCALAR_ARITHMETIC=fphp FP16_VECTOR_ARITHMETIC=asimdhp FP16_FML=asimdfhm "
    "BF16_VECTOR_ARITHMETIC=bf16 MATMUL_INT8=i8mm AES SHA2 SHA3 SVE SVE2 SVE2_BITPERM=svebitperm "
    "MOPS CSSC SME";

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

bool is_native(const std::string& flag) { return flag.ends_with("=native"); }

void read_macros(const std::string& macros, const strings& flags, compiler_probe& probe) {
  const auto is_on = [&](const std::string& name) {
    return contains(macros, fmt::format("#define __{}__ 1\n", name));
  };
  probe.is_clang = is_on("clang");
  probe.target = is_on("x86_64")    ? architecture::x86_64
                 : is_on("aarch64") ? architecture::aarch64
                                    : architecture::other;
  probe.is_foreign = (is_on("i386") ? architecture::x86_64 : probe.target) != this_architecture;
  // LLVM takes a forced width as leave to reorder sums.
  const bool reorders = any_starts_with(flags, "-force-vector-width=") &&
                        !contains(flags, "-force-vector-width=1") &&
                        !contains(flags, "-hints-allow-reordering=false");
  // Clang has no macro for the parts of -ffast-math.
  probe.is_fast_math =
      is_on("FAST_MATH") || is_on("FINITE_MATH_ONLY") || reorders ||
      any_starts_with(flags,
                      "-funsafe-math-optimizations -fassociative-math -freciprocal-math -mrecip "
                      "-mlow-precision "
                      "-fno-signed-zeros -fapprox-func -fno-honor- -fcx-limited-range");
  const bool is_arm = probe.target == architecture::aarch64;
  for (const std::string& entry : split(is_arm ? arm_feature_names : x86_feature_names, " ")) {
    const strings names = split(entry, "=");
    if (is_arm ? contains(macros, fmt::format("#define __ARM_FEATURE_{} 1\n", names.front()))
               : is_on(names.front())) {
      probe.needs.push_back(lower(names.back()));
    }
  }
  for (const int bits : {128, 256, 512, 1024, 2048}) {
    if (contains(macros, fmt::format("#define __ARM_FEATURE_SVE_BITS {}\n", bits)))
      probe.sve_bits = bits;
  }
  if (std::ranges::any_of(flags, is_native)) probe.native_cpu = cpu_identity();
}

/// Arm lets a CPU have some features before the level that requires them, as SVE before armv9-a.
strings find_arm_extensions(strings needs) {
  const auto level = level_named(level_needed(architecture::aarch64, needs));
  std::erase_if(needs, [&](const std::string& each) { return level && level_has(*level, each); });
  return needs;
}

/// What the `-m` flags switch on beyond plain x86-64 and its levels.
strings find_x86_extensions(const std::string& compiler, const strings& flags,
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

/// Clang takes many flags of another architecture with only a warning, so it is not left to judge.
std::string find_misplaced_flag(const std::string& compiler, const strings& flags,
                                const fs::path& directory) {
  for (const std::string& flag : flags) {
    const std::optional<architecture> owner = architecture_of_flag(flag);
    if (!owner) continue;
    const compiler_probe& plain = probe_compiler(compiler, target_flags(flags), directory);
    if (plain.outcome != status::ok) break;
    if (*owner == (plain.is_foreign ? plain.target : this_architecture)) continue;
    return fmt::format("{} is a flag for {}, and {} builds for {}", flag, architecture_name(*owner),
                       compiler, architecture_name(plain.target));
  }
  return {};
}

compiler_probe probe_anew(const std::string& compiler, const strings& flags,
                          const fs::path& directory) {
  const auto path =
      find_program(contains(compiler, "/") ? (directory / compiler).string() : compiler);
  if (!path) return {status::skipped, fmt::format("the compiler {} is not installed", compiler)};

  compiler_probe probe;
  std::tie(probe.version, probe.identity) = identify(*path);
  probe.reason = find_misplaced_flag(compiler, flags, directory);
  if (!probe.reason.empty()) {
    probe.outcome = status::skipped;
    return probe;
  }
  const program_result macros = list_macros(*path, flags, directory);
  if (!macros.is_success()) {
    probe.log = fmt::format("{} {}\n{}", compiler, quote_words(flags), macros.err);
    probe.outcome = status::failed;
    probe.reason =
        macros.err.empty() ? compiler + ' ' + macros.problem : explain_build_failure(macros.err);
    return probe;
  }
  read_macros(macros.out, flags, probe);
  if (probe.target == architecture::x86_64)
    probe.extensions = find_x86_extensions(*path, flags, directory);
  if (probe.target == architecture::aarch64) probe.extensions = find_arm_extensions(probe.needs);
  probe.float_startup = find_float_startup(*path, flags, directory);
  if (!probe.is_foreign) {
    probe.newer_library = flags.empty() ? find_newer_library(*path)
                                        : probe_compiler(compiler, {}, directory).newer_library;
  }
  probe.identity = hash_of(probe.identity + macros.out + probe.native_cpu);
  return probe;
}

}  // namespace

void compiler_probe::include(const compiler_probe& line) {
  for (const auto list : {&compiler_probe::needs, &compiler_probe::extensions}) {
    for (const std::string& feature : line.*list) {
      if (!contains(this->*list, feature)) (this->*list).push_back(feature);
    }
  }
  sve_bits = std::max(sve_bits, line.sve_bits);
  is_fast_math = is_fast_math || line.is_fast_math;
  if (native_cpu.empty()) native_cpu = line.native_cpu;
}

void compiler_probe::describe(results::variant_info& variant) const {
  variant.isa = level_needed(target, needs);
  variant.is_emulated = is_foreign;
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

strings with_native_resolved(const std::string& compiler, const strings& flags,
                             const fs::path& directory) {
  if (std::ranges::none_of(flags, is_native) ||
      probe_compiler(compiler, flags, directory).outcome == status::ok) {
    return flags;
  }
  const compiler_probe& plain = probe_compiler(compiler, target_flags(flags), directory);
  strings resolved = flags;
  if (plain.is_foreign) {
    std::erase_if(resolved, is_native);
  } else if (plain.target == architecture::aarch64) {
    std::ranges::replace(resolved, std::string("-march=native"), std::string("-mcpu=native"));
  }
  return resolved;
}

strings target_flags(const strings& flags) {
  strings found;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const bool is_value = i > 0 && (flags[i - 1] == "-target" || flags[i - 1] == "--sysroot");
    if (is_value || starts_with_any(flags[i], "-target --target= --sysroot --gcc-toolchain="))
      found.push_back(flags[i]);
  }
  return found;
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

std::string unmet_needs(const compiler_probe& code, const strings& features, int sve_bits) {
  if (code.is_foreign) return {};
  for (const std::string& feature : code.needs) {
    if (contains(features, feature)) continue;
    const std::string level = isa_level(features);
    return fmt::format("this CPU lacks {}{}", feature,
                       level.empty() ? "" : " (it runs up to -march=" + level + ")");
  }
  if (code.sve_bits == 0 || code.sve_bits == sve_bits) return {};
  return fmt::format("this CPU's SVE registers have {} bits, not {}", sve_bits, code.sve_bits);
}

}  // namespace flagrace::matrix
