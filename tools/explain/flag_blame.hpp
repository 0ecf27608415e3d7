#pragma once

// Finds the least flags that cause an effect, be it a fault or a change of speed.

#include "tools/explain/flag_parts.hpp"
#include "tools/explain/inquiry.hpp"

namespace flagrace::tools {

struct blamed_flags {
  /// The base with just these showed the effect.
  std::vector<flag_part> least;
  matrix::variant only;
  /// The variant without these, which are among the least or the compiler's defaults, did not.
  std::vector<flag_part> culprits;
  matrix::variant cured;
  /// What switches the culprits off after the variant's flags. Empty if nothing does.
  strings undo;

  strings words() const;
  bool has(part_kind kind) const;
};

struct flag_question {
  std::function<effect(const matrix::variant&)> trial;
  /// Zero leaves a part as the variants have it.
  std::function<double(const flag_part&)> weight_of;
  /// Whether to take an -O level apart even where it only helps a culprit.
  bool is_thorough = false;
};

/// Nothing if the effect stays without all the parts.
std::optional<blamed_flags> blame_flags(const flag_parts& parts, const flag_question& question);

}  // namespace flagrace::tools
