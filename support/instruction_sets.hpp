#pragma once

// The architectures that flagrace knows, their instruction levels, and the flags that belong to
// one of them. Features are spelled as in /proc/cpuinfo.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace flagrace {

enum class architecture { x86_64, aarch64, other };

#if defined(__x86_64__)
inline constexpr architecture this_architecture = architecture::x86_64;
#elif defined(__aarch64__)
inline constexpr architecture this_architecture = architecture::aarch64;
#else
inline constexpr architecture this_architecture = architecture::other;
#endif

/// `x86-64`, `AArch64` or `another architecture`.
std::string architecture_name(architecture which);

struct instruction_level {
  std::string name;
  architecture family;
  /// From 1, within its family.
  int rank;
  /// What a CPU has that runs it, beyond the levels below.
  std::string_view features;
  /// How the features start that no CPU of a lower level has.
  std::string_view signs;
};

/// Lowest first.
std::vector<instruction_level> levels_of(architecture family);
std::optional<instruction_level> level_named(std::string_view name);

/// The highest level that a CPU with these features runs; empty if there is none.
std::string isa_level(const strings& features);
/// The level of code that may use these features; empty on an architecture without levels.
std::string level_needed(architecture family, const strings& features);
/// Whether every CPU of that level has the feature.
bool level_has(const instruction_level& level, std::string_view feature);

/// The only architecture on which a compiler's flag means something, if there is such a one.
std::optional<architecture> architecture_of_flag(std::string_view flag);

}  // namespace flagrace
