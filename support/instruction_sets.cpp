#include "support/instruction_sets.hpp"

#include <algorithm>

namespace flagrace {
namespace {

using enum architecture;

/// Of Arm's many versions, those that divide its servers: Neoverse N1 and A64FX are armv8.2-a, V1
/// is armv8.4-a, and N2 and V2 are armv9-a.
const std::vector<instruction_level>& all_levels() {
  static const std::vector<instruction_level> all = {
      {"x86-64-v1", x86_64, 1, "sse2", ""},
      {"x86-64-v2", x86_64, 2, "sse4_2 popcnt ssse3", "pni ssse3 sse4 popcnt"},
      {"x86-64-v3", x86_64, 3, "avx2 fma bmi2 movbe", "avx fma f16c bmi abm movbe"},
      {"x86-64-v4", x86_64, 4, "avx512f avx512bw avx512dq avx512vl", "avx512"},
      {"armv8-a", aarch64, 1, "asimd", ""},
      {"armv8.2-a", aarch64, 2, "crc32 atomics asimdrdm dcpop", "atomics asimdrdm"},
      {"armv8.4-a", aarch64, 3, "jscvt fcma lrcpc asimddp flagm", "jscvt fcma"},
      {"armv9-a", aarch64, 4, "frint fphp asimdhp asimdfhm sve sve2", "sve2"}};
  return all;
}

constexpr std::string_view x86_flags =
    "-msse -mssse -mavx -mfma -mf16c -mbmi -mpopcnt -mlzcnt -mmovbe -mmmx -maes -mpclmul -mxop "
    "-mno-sse -mno-avx -mno-fma -mno-mmx -mno-vzeroupper -mno-red-zone -mfpmath= -m32 -m64 -mrecip "
    "-mprefer-vector-width -mbranches-within -x86-";
constexpr std::string_view x86_cpus =
    "x86-64 nocona core nehalem westmere sandybridge ivybridge haswell broadwell skylake "
    "cascadelake cooperlake icelake tigerlake rocketlake alderlake raptorlake meteorlake "
    "sapphirerapids emeraldrapids graniterapids knl intel k8 bdver znver";
constexpr std::string_view arm_flags =
    "-msve -moutline-atomics -mno-outline-atomics -mlow-precision -mbranch-protection -aarch64- "
    "--param=aarch64-";
constexpr std::string_view arm_cpus = "armv cortex neoverse a64fx ampere apple grace thunderx";

}  // namespace

std::string architecture_name(architecture which) {
  return which == x86_64 ? "x86-64" : which == aarch64 ? "AArch64" : "another architecture";
}

std::vector<instruction_level> levels_of(architecture family) {
  std::vector<instruction_level> levels = all_levels();
  std::erase_if(levels, [&](const instruction_level& each) { return each.family != family; });
  return levels;
}

std::optional<instruction_level> level_named(std::string_view name) {
  if (name == "x86-64") name = "x86-64-v1";
  const auto found = std::ranges::find(all_levels(), name, &instruction_level::name);
  return found != all_levels().end() ? std::optional(*found) : std::nullopt;
}

std::string isa_level(const strings& features) {
  const auto is_there = [&](const std::string& each) { return contains(features, each); };
  std::string name;
  for (const instruction_level& level : levels_of(is_there("asimd") ? aarch64 : x86_64)) {
    if (!std::ranges::all_of(split(level.features, " "), is_there)) break;
    name = level.name;
  }
  return name;
}

std::string level_needed(architecture family, const strings& features) {
  std::string name;
  for (const instruction_level& level : levels_of(family)) {
    const auto is_sign = [&](const std::string& each) {
      return starts_with_any(each, level.signs);
    };
    if (level.rank == 1 || std::ranges::any_of(features, is_sign)) name = level.name;
  }
  return name;
}

bool level_has(const instruction_level& level, std::string_view feature) {
  return std::ranges::any_of(levels_of(level.family), [&](const instruction_level& each) {
    return each.rank <= level.rank && contains(split(each.features, " "), feature);
  });
}

std::optional<architecture> architecture_of_flag(std::string_view flag) {
  if (!flag.starts_with('-')) return std::nullopt;
  const bool names_cpu = starts_with_any(flag, "-march= -mtune= -mcpu=");
  if (names_cpu) flag.remove_prefix(flag.find('=') + 1);
  if (starts_with_any(flag, names_cpu ? x86_cpus : x86_flags)) return x86_64;
  if (starts_with_any(flag, names_cpu ? arm_cpus : arm_flags)) return aarch64;
  return std::nullopt;
}

}  // namespace flagrace
