#include "tools/profile/instructions.hpp"

#include "support/text.hpp"

namespace flagrace::tools {

int arithmetic_bits(std::string_view instruction) {
  constexpr std::string_view floating =
      "add sub mul div sqrt min max fmadd fmsub fnmadd fnmsub rcp rsqrt cmp comi ucomi round "
      "rndscale hadd";
  constexpr std::string_view integer = "padd psub pmul pmadd pmin pmax pcmpgt psll psrl psra psad";
  constexpr std::string_view arm =
      "fadd fsub fmul fdiv fsqrt fmin fmax fmla fmls fmadd fmsub fnm fcm";
  std::string_view name = instruction.substr(0, instruction.find_first_of(" \t"));
  const std::string_view operands = instruction.substr(name.size());

  if (!contains(operands, "%")) {
    const bool is_packed = contains(operands, ".4s") || contains(operands, ".2d");
    return !starts_with_any(name, arm) ? 0 : is_packed ? 128 : scalar_bits;
  }
  if (!contains(operands, "mm")) return 0;
  if (name.starts_with('v')) name.remove_prefix(1);
  const bool is_floating = starts_with_any(name, floating);
  if (is_floating && (name.ends_with("ss") || name.ends_with("sd"))) return scalar_bits;
  if (!is_floating && !starts_with_any(name, integer)) return 0;
  return contains(operands, "%zmm") ? 512 : contains(operands, "%ymm") ? 256 : 128;
}

}  // namespace flagrace::tools
