#include "tools/explain/flag_parts.hpp"

#include <algorithm>

#include "matrix/subjects/project/flag_audit.hpp"
#include "support/words.hpp"
#include "tools/explain/umbrellas.hpp"

namespace flagrace::tools {
namespace {

std::vector<strings> options_in(const strings& flags) {
  std::vector<strings> options;
  bool wants_value = false;
  for (const std::string& word : flags) {
    const bool is_value = !options.empty() && (wants_value || !starts_with_any(word, "- @"));
    wants_value = !is_value && contains(strings{"-mllvm", "-Xclang", "-Xlinker"}, word);
    if (is_value) {
      options.back().push_back(word);
    } else if (word == "-Ofast") {
      options.insert(options.end(), {{"-O3"}, {"-ffast-math"}});
    } else {
      options.push_back({word});
    }
  }
  // Of two that set the same thing, only the later counts.
  std::vector<strings> kept;
  for (const strings& option : options) {
    const std::string setting = option.size() == 1 ? matrix::setting_of(option[0]) : "";
    std::erase_if(kept, [&](const strings& earlier) {
      return !setting.empty() && matrix::setting_of(earlier[0]) == setting;
    });
    kept.push_back(option);
  }
  return kept;
}

strings flattened(const std::vector<strings>& options) {
  strings words;
  for (const strings& option : options) append(words, option);
  return words;
}

/// The options that one variant has and the other lacks, paired where they set the same thing.
std::vector<flag_part> spelled_differences(std::vector<strings> base,
                                           const std::vector<strings>& variant) {
  std::vector<flag_part> parts;
  for (const strings& option : variant) {
    if (std::erase(base, option) > 0) continue;
    flag_part& part = parts.emplace_back(flag_part{.words = option, .in_variant = option});
    const std::string setting = matrix::setting_of(option[0]);
    const auto rival = std::ranges::find_if(base, [&](const strings& each) {
      return !setting.empty() && matrix::setting_of(each[0]) == setting;
    });
    if (rival != base.end()) part.in_base = *rival;
    part.undo = rival != base.end() ? *rival : opposite_of(option);
    if (rival != base.end()) base.erase(rival);
  }
  for (const strings& option : base) {
    strings words = opposite_of(option);
    if (words.empty()) append(words = {"without"}, option);
    parts.push_back({.words = words, .undo = option, .in_base = option});
  }
  return parts;
}

}  // namespace

std::string flag_part::name() const { return join(words, " "); }

matrix::variant with_flags_of(const matrix::variant& other, matrix::variant variant) {
  variant.flags = other.flags;
  variant.pgo = other.pgo;
  variant.name = matrix::variant_name(variant);
  return variant;
}

flag_parts::flag_parts(const matrix::variant& base, matrix::variant variant,
                       const matrix::build_context& context)
    : variant_(std::move(variant)),
      has_base_profile_(base.pgo),
      options_(options_in(variant_.flags)) {
  parts_ = spelled_differences(options_in(base.flags), options_);
  matrix::variant after = variant_;
  after.flags = flattened(options_);
  matrix::variant before = after;
  before.flags = flattened(options_in(base.flags));
  add_known_parts(before, after, context, parts_);
  if (base.pgo != variant_.pgo) {
    const strings words = {variant_.pgo ? "pgo" : "no pgo"};
    parts_.push_back({.words = words, .kind = part_kind::profile, .in_variant = words});
  }
}

const flag_part* flag_parts::find(const std::string& name) const {
  const auto found = std::ranges::find(parts_, name, &flag_part::name);
  return found != parts_.end() ? &*found : nullptr;
}

bool flag_parts::is_on(const flag_part& part, const std::map<std::string, bool>& states,
                       bool is_rest_on) const {
  const auto is_switched_off = [&](const std::string& name) {
    return states.contains(name) && !states.at(name);
  };
  if (std::ranges::any_of(part.needs, is_switched_off)) return false;
  if (states.contains(part.name())) return states.at(part.name());
  const flag_part* umbrella = find(part.umbrella);
  return umbrella != nullptr ? is_on(*umbrella, states, is_rest_on) : is_rest_on || part.is_default;
}

matrix::variant flag_parts::mixed(const std::map<std::string, bool>& states,
                                  bool is_rest_on) const {
  matrix::variant made = variant_;
  std::vector<strings> options = options_;
  strings added;
  // An umbrella must come before its parts.
  for (const flag_part& part : std::vector(parts_.rbegin(), parts_.rend())) {
    const bool wanted = is_on(part, states, is_rest_on);
    if (part.kind == part_kind::profile) {
      if (!wanted) made.pgo = has_base_profile_;
    } else if (!part.is_spelled_out()) {
      const flag_part* umbrella = find(part.umbrella);
      const bool is_implied = umbrella == nullptr || is_on(*umbrella, states, is_rest_on);
      if (wanted != is_implied) append(added, wanted ? part.words : part.undo);
    } else if (!wanted && part.in_variant.empty()) {
      append(added, part.in_base);
    } else if (!wanted) {
      std::ranges::replace(options, part.in_variant, part.in_base);
    }
  }
  // The variant's own spelling is kept for as long as it can be.
  if (options != options_) made.flags = flattened(options);
  append(made.flags, added);
  made.name = matrix::variant_name(made);
  return made;
}

}  // namespace flagrace::tools
