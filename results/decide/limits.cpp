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
  if (isa_level(variant.isa) > allowed.isa_level) return "needs " + variant.isa;
  strings extensions = variant.extensions.value_or(strings());
  if (extensions.empty()) return {};
  constexpr std::size_t most_named = 4;
  const char* more = extensions.size() > most_named ? " and more" : "";
  extensions.resize(std::min(extensions.size(), most_named));
  return fmt::format("may use {}{}, which no level has", join(extensions, ", "), more);
}

}  // namespace

int isa_level(const std::string& name) {
  if (name == "x86-64") return 1;
  const bool is_level = name.size() == 9 && name.starts_with("x86-64-v");
  return is_level && name[8] >= '1' && name[8] <= '4' ? name[8] - '0' : 0;
}

limits limits_of(const std::string& max_isa, bool is_fp_strict) {
  if (!max_isa.empty() && isa_level(max_isa) == 0) {
    throw input_error(fmt::format("unknown instruction set level \"{}\"", max_isa),
                      "use one of: x86-64, x86-64-v2, x86-64-v3, x86-64-v4");
  }
  return {isa_level(max_isa), is_fp_strict};
}

std::string breach_of(const limits& allowed, const variant_info& variant, const summary& results) {
  if (allowed.isa_level == 0 && !allowed.is_fp_strict) return {};
  std::string breach = breach_in_facts(allowed, variant);
  if (breach.empty()) return variant.extensions ? "" : breach_in_words(allowed, variant, results);
  if (variant.project_flags.empty()) return breach;
  return fmt::format("{} (the project adds {})", breach, join(variant.project_flags, " "));
}

}  // namespace flagrace::results
