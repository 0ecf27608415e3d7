#pragma once

// What the flags of two variants differ in, with umbrella flags such as -ffast-math taken apart,
// and the flags for any mixture of the two.

#include "matrix/build/modules.hpp"

namespace flagrace::tools {

enum class part_kind {
  other,
  /// It lets the compiler change floating-point results.
  floating_point,
  /// It lets the compiler assume that the program has no undefined behaviour of some kind.
  assumption,
  /// The -O level, apart from its passes.
  level,
  /// Something that the level switches on or raises.
  pass,
  /// Profile-guided optimisation, which is no flag of a variant.
  profile
};

struct flag_part {
  /// As it is switched on.
  strings words;
  /// What switches it off after that. Empty if nothing does.
  strings undo;
  part_kind kind = part_kind::other;
  /// How often it is what makes a program wrong.
  double weight = 1;
  /// Whether the compiler does this unasked, in both variants.
  bool is_default = false;
  /// The umbrella flag that it is part of, by name.
  std::string umbrella;
  /// The parts without which it does nothing, by name.
  strings needs;
  /// For one that a variant spells out: what each variant has, which may be nothing.
  strings in_variant;
  strings in_base;

  std::string name() const;
  bool is_spelled_out() const { return !in_variant.empty() || !in_base.empty(); }
};

/// The variant's backend, compiler and revision, with the flags and the profile of `other`.
matrix::variant with_flags_of(const matrix::variant& other, matrix::variant variant);

class flag_parts {
 public:
  /// Only the flags and the profile of `base` count.
  flag_parts(const matrix::variant& base, matrix::variant variant,
             const matrix::build_context& context);

  /// The narrowest first.
  const std::vector<flag_part>& all() const { return parts_; }

  /// The variant, with the parts that are named in `states` on or off. Any other follows its
  /// umbrella. If it has none it is on, unless it is spelled out and `is_rest_on` is false.
  matrix::variant mixed(const std::map<std::string, bool>& states, bool is_rest_on) const;

 private:
  const flag_part* find(const std::string& name) const;
  bool is_on(const flag_part& part, const std::map<std::string, bool>& states,
             bool is_rest_on) const;

  matrix::variant variant_;
  bool has_base_profile_;
  /// The variant's flags, each with its value.
  std::vector<strings> options_;
  std::vector<flag_part> parts_;
};

}  // namespace flagrace::tools
