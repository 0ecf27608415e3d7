#include "tools/explain/umbrellas.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "matrix/build/gcc_settings.hpp"
#include "matrix/subjects/project/flag_audit.hpp"
#include "support/words.hpp"

namespace flagrace::tools {
namespace {

constexpr const char* fast_math = "-ffast-math";
constexpr const char* unsafe_math = "-funsafe-math-optimizations";

enum class family { both, gcc, clang };

struct known_flag {
  std::string flag;
  part_kind kind;
  double weight;
  /// Empty for what a compiler does unasked, and for the outermost umbrella.
  std::string umbrella;
  strings needs;
  family compilers = family::both;
};

/// A part comes before whatever would switch it off too.
const std::vector<known_flag> known_flags = {
    {"-fassociative-math",
     part_kind::floating_point,
     6,
     unsafe_math,
     {"-fno-signed-zeros", "-fno-trapping-math"}},
    {"-ffinite-math-only", part_kind::floating_point, 6, fast_math},
    {"-ffp-contract=fast", part_kind::floating_point, 5, "", {"-mfma"}},
    {"-fstrict-aliasing", part_kind::assumption, 3},
    {"-fstrict-overflow", part_kind::assumption, 3},
    {"-freciprocal-math", part_kind::floating_point, 0.7, unsafe_math},
    {"-fno-signed-zeros", part_kind::floating_point, 0.3, unsafe_math},
    {"-fno-trapping-math", part_kind::floating_point, 0.1, unsafe_math, {}, family::gcc},
    {"-fapprox-func", part_kind::floating_point, 0.3, unsafe_math, {}, family::clang},
    {"-fcx-limited-range", part_kind::floating_point, 0.1, fast_math, {}, family::gcc},
    {"-fno-math-errno", part_kind::floating_point, 0.1, fast_math},
    {"-fdelete-null-pointer-checks", part_kind::assumption, 0.2},
    {"-flifetime-dse", part_kind::assumption, 0.1, "", {}, family::gcc},
    {unsafe_math, part_kind::floating_point, 2, fast_math},
    // Whatever follows it, it links the code that flushes subnormal numbers to zero.
    {fast_math, part_kind::floating_point, 0.3, "", {unsafe_math}},
};

/// As /proc/cpuinfo spells them, and as a flag does. Each may imply later ones.
const std::pair<std::string, std::string> instruction_sets[] = {
    {"fma", "fma"},       {"avx512f", "avx512f"}, {"avx2", "avx2"},   {"f16c", "f16c"},
    {"avx", "avx"},       {"bmi2", "bmi2"},       {"bmi1", "bmi"},    {"abm", "lzcnt"},
    {"sse4_2", "sse4.2"}, {"sse4_1", "sse4.1"},   {"ssse3", "ssse3"}, {"popcnt", "popcnt"}};

/// -fwrapv is how people say -fno-strict-overflow.
std::string subject_of(const std::string& flag) {
  const std::string setting = matrix::setting_of(flag);
  return setting == "-fwrapv" ? "-fstrict-overflow" : setting;
}

class part_finder {
 public:
  part_finder(const matrix::variant& base, const matrix::variant& variant,
              const matrix::build_context& context, std::vector<flag_part>& parts)
      : base_(base),
        variant_(variant),
        context_(context),
        is_clang_(context.probe(variant).is_clang),
        spelled_(std::exchange(parts, {})),
        parts_(parts) {}

  void run() {
    add_known_flags();
    for (const flag_part& part : spelled_) {
      if (matrix::setting_of(part.words[0]) == "-march") add_instruction_sets(part);
    }
    // The level is the bluntest thing to blame.
    const auto level = std::stable_partition(spelled_.begin(), spelled_.end(), [](auto& part) {
      return !part.words[0].starts_with("-O");
    });
    parts_.insert(parts_.end(), spelled_.begin(), level);
    if (level == spelled_.end()) return;
    level->kind = part_kind::level;
    // At -O0 no pass runs, whatever the flags say.
    if (level->words[0] != "-O0" && level->undo[0] != "-O0")
      is_clang_ ? add_clang_passes(*level) : add_gcc_passes(*level);
    parts_.push_back(*level);
  }

 private:
  bool is_mentioned(const std::string& flag) const {
    return std::ranges::any_of(std::array{&base_, &variant_}, [&](const matrix::variant* which) {
      return std::ranges::any_of(context_.flags_of(*which), [&](const std::string& word) {
        return subject_of(word) == subject_of(flag);
      });
    });
  }

  bool is_spelled(const std::string& flag) const {
    return std::ranges::count(spelled_, strings{flag}, &flag_part::in_variant) > 0;
  }

  void add_known_flags() {
    const bool has_fast_math = is_spelled(fast_math);
    const bool has_unsafe_math =
        (has_fast_math && !is_mentioned(unsafe_math)) || is_spelled(unsafe_math);
    for (const known_flag& known : known_flags) {
      if (known.compilers == (is_clang_ ? family::gcc : family::clang)) continue;
      flag_part part{.words = {known.flag}, .undo = opposite_of({known.flag})};
      const auto given = std::ranges::find_if(spelled_, [&](const flag_part& each) {
        return subject_of(each.words[0]) == subject_of(known.flag);
      });
      if (given != spelled_.end()) {
        part = *given;
        spelled_.erase(given);
      } else {
        const bool is_implied = known.umbrella.empty()        ? known.flag != fast_math
                                : known.umbrella == fast_math ? has_fast_math
                                                              : has_unsafe_math;
        if (!is_implied || is_mentioned(known.flag)) continue;
        part.is_default = known.umbrella.empty();
        part.umbrella = known.umbrella;
      }
      if (part.name() == "-fno-wrapv") part.words = {known.flag};
      part.kind = known.kind;
      part.weight = known.weight;
      part.needs = known.needs;
      parts_.push_back(std::move(part));
    }
  }

  void add_part(const strings& words, const strings& undo, const flag_part& umbrella,
                part_kind kind, double weight) {
    const bool is_there = std::ranges::count(parts_, words, &flag_part::words) > 0;
    if (is_there || (!matrix::setting_of(words[0]).empty() && is_mentioned(words[0]))) return;
    parts_.push_back({words, undo, kind, weight, false, umbrella.name()});
  }

  /// The variant, with the base's choice for this one part.
  matrix::variant without(const flag_part& part) const {
    matrix::variant other = variant_;
    append(other.flags, part.undo);
    return other;
  }

  text_map gcc_settings_of(const matrix::variant& which, const std::string& kind) const {
    return matrix::gcc_settings(which.compiler, context_.flags_of(which), kind,
                                context_.spec.folder);
  }

  void add_instruction_sets(const flag_part& march) {
    const strings& before = context_.probe(base_).needs;
    const strings& after = context_.probe(variant_).needs;
    for (const auto& [feature, name] : instruction_sets) {
      if (!contains(after, feature) || contains(before, feature)) continue;
      add_part({"-m" + name}, {"-mno-" + name}, march, part_kind::other,
               name == "fma"             ? 3
               : name.starts_with("avx") ? 0.4
                                         : 0.05);
    }
    if (is_clang_) return;
    const std::string from = gcc_settings_of(base_, "target")["-mtune="];
    const std::string to = gcc_settings_of(variant_, "target")["-mtune="];
    if (from != to && !from.empty() && !to.empty())
      add_part({"-mtune=" + to}, {"-mtune=" + from}, march, part_kind::other, 0.2);
  }

  void add_gcc_passes(const flag_part& level) {
    for (const char* kind : {"optimizers", "params"}) {
      text_map before = gcc_settings_of(without(level), kind);
      for (const auto& [name, value] : gcc_settings_of(variant_, kind)) {
        const std::string on = matrix::gcc_flag_for(name, value);
        const std::string off = matrix::gcc_flag_for(name, before[name]);
        if (on == off || on.empty() || off.empty()) continue;
        add_part({on}, {off}, level, part_kind::pass, contains(name, "vect") ? 8 : 1);
      }
    }
  }

  /// Clang's other passes have no flags.
  void add_clang_passes(const flag_part& level) {
    const auto is_low = [](const strings& words) {
      return contains(strings{"-O1", "-O", "-Og"}, words.at(0));
    };
    if (is_low(level.words) || !is_low(level.undo)) return;
    for (const std::string flag : {"-fvectorize", "-fslp-vectorize", "-funroll-loops"})
      add_part({flag}, opposite_of({flag}), level, part_kind::pass, 1);
  }

  const matrix::variant& base_;
  const matrix::variant& variant_;
  const matrix::build_context& context_;
  bool is_clang_;
  /// Those that have not yet been moved to `parts_`.
  std::vector<flag_part> spelled_;
  std::vector<flag_part>& parts_;
};

}  // namespace

strings opposite_of(const strings& option) {
  const std::string& flag = option.at(0);
  if (option.size() > 1) return {};
  if (flag.starts_with("-O")) return {flag == "-O0" ? "-O2" : "-O0"};
  if (flag.starts_with("-ffp-contract="))
    return {flag.ends_with("=off") ? "-ffp-contract=fast" : "-ffp-contract=off"};
  if (flag.starts_with("-flto=")) return {"-fno-lto"};
  if (flag.starts_with("-D")) return {"-U" + flag.substr(2, flag.find('=') - 2)};
  if (contains(flag, "=") || !starts_with_any(flag, "-f -m")) return {};
  const bool is_negative = flag.substr(2).starts_with("no-");
  return {flag.substr(0, 2) + (is_negative ? flag.substr(5) : "no-" + flag.substr(2))};
}

void add_known_parts(const matrix::variant& base, const matrix::variant& variant,
                     const matrix::build_context& context, std::vector<flag_part>& parts) {
  part_finder(base, variant, context, parts).run();
}

}  // namespace flagrace::tools
