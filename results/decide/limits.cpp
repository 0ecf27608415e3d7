#include "results/decide/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"

namespace flagrace::results {
namespace {

/// For a run that did not ask the compiler about its lines, their words must do.
std::string breach_in_words(const limits& allowed, const variant_info& variant,
                            const summary& results) {
  std::string text = variant.flags;
  for (const build_cost& cost : results.builds) {
    if (cost.variant == variant.name) text += ' ' + join(cost.compile_lines, " ");
  }
  const strings own = split(results.context.common_flags + ' ' + variant.flags, " ");
  for (const std::string& word : split(text, " ")) {
    const bool is_judged = contains(own, word) && isa_level(variant.isa) > 0;
    const bool is_unknown_target =
        word.starts_with("-march=")
            ? isa_level(word.substr(7)) == 0 || isa_level(word.substr(7)) > allowed.isa_level
            : word.starts_with("-m") && !is_judged;
    const bool is_fast = starts_with_any(
        word,
        "-Ofast -ffast-math -funsafe-math -ffinite-math -fassociative-math -freciprocal-math");
    if ((allowed.isa_level > 0 && is_unknown_target) || (allowed.is_fp_strict && is_fast)) {
      return "is compiled with " + word;
    }
  }
  return {};
}

std::string breach_in_facts(const limits& allowed, const variant_info& variant) {
  if (allowed.is_fp_strict && variant.is_fast_math) return "gives up strict floating point";
  if (allowed.isa_level == 0) return {};
  if (variant.is_native) return "follows the CPU that builds it";
  const instruction_level highest =
      levels_of(allowed.family).at(static_cast<std::size_t>(allowed.isa_level - 1));
  const std::optional<instruction_level> own = level_named(variant.isa);
  if (own && (own->family != highest.family || own->rank > highest.rank))
    return "needs " + variant.isa;
  strings extensions = variant.extensions.value_or(strings());
  std::erase_if(extensions, [&](const std::string& each) { return level_has(highest, each); });
  if (extensions.empty()) return {};
  constexpr std::size_t most_named = 4;
  const char* more = extensions.size() > most_named ? " and more" : "";
  extensions.resize(std::min(extensions.size(), most_named));
  return fmt::format(
      "may use {}{}, which {}", join(extensions, ", "), more,
      highest.family == architecture::x86_64 ? "no level has" : highest.name + " lacks");
}

}  // namespace

int isa_level(const std::string& name) {
  const std::optional<instruction_level> level = level_named(name);
  return level ? level->rank : 0;
}

limits limits_of(const std::string& max_isa, bool is_fp_strict) {
  if (max_isa.empty()) return {0, is_fp_strict};
  if (const auto level = level_named(max_isa)) return {level->rank, is_fp_strict, level->family};
  strings names;
  for (const architecture family : {architecture::x86_64, architecture::aarch64}) {
    for (const instruction_level& each : levels_of(family)) names.push_back(each.name);
  }
  throw input_error(fmt::format("unknown instruction set level \"{}\"", max_isa),
                    "use one of: " + join(names, ", "));
}

std::string breach_of(const limits& allowed, const variant_info& variant, const summary& results) {
  if (allowed.isa_level == 0 && !allowed.is_fp_strict) return {};
  std::string breach = breach_in_facts(allowed, variant);
  if (breach.empty()) return variant.extensions ? "" : breach_in_words(allowed, variant, results);
  if (variant.project_flags.empty()) return breach;
  return fmt::format("{} (the project adds {})", breach, join(variant.project_flags, " "));
}

}  // namespace flagrace::results
