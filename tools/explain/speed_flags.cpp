#include "tools/explain/speed_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/explain/flag_blame.hpp"

namespace flagrace::tools {
namespace {

/// A trial shows the effect if it keeps this much of the difference in time.
constexpr double telling_share = 0.5;
constexpr std::size_t most_compared_parts = 6;

double share_of(const results::ratio& speedup, const results::ratio& whole) {
  return (1 / speedup.value - 1) / (1 / whole.value - 1);
}

/// Short races against the base, which only steer. What they find is raced again.
class speed_trials {
 public:
  speed_trials(const race_setting& setting, const matrix::variant& base,
               const matrix::variant& variant)
      : setting_(setting), base_(base), variant_(variant) {}

  effect operator()(const matrix::variant& which) {
    if (which.name == base_.name) return effect::gone;
    if (which.name == variant_.name) return effect::shown;
    setting_.report.update(++count_, which.name);
    const scratch_folder scratch;
    progress silent;
    matrix::run race(setting_.spec.narrowed_to(base_, {variant_, which}),
                     in_scratch(setting_.options, scratch), silent);
    race.build();
    text_map code;
    for (const matrix::built_module& module : race.modules()) {
      if (!module.is_ok()) return effect::unknown;
      const std::string& hash = module.record.code_hash;
      code[module.record.variant] += hash.empty() ? module.record.variant : hash;
    }
    known_.insert({{code[base_.name], effect::gone}, {code[variant_.name], effect::shown}});
    if (known_.contains(code[which.name])) return known_.at(code[which.name]);

    plan_.entrants = plan_.known_right = {base_.name, variant_.name, which.name};
    const matrix::screening_result found = race.screen(plan_);
    if (!found.methods.empty()) plan_.methods = found.methods;
    if (!found.gains.contains(which.name) || !found.gains.contains(variant_.name))
      return effect::unknown;
    const double share = share_of(found.gains.at(which.name), found.gains.at(variant_.name));
    setting_.report.detail(fmt::format("{}: {:.0f}% of the difference", which.name, 100 * share));
    return known_[code[which.name]] = share >= telling_share ? effect::shown : effect::gone;
  }

 private:
  const race_setting& setting_;
  const matrix::variant& base_;
  const matrix::variant& variant_;
  matrix::screening_plan plan_{.seeks_leader = false,
                               .margin = setting_.options.rules.margin,
                               .seconds = setting_.seconds / 5,
                               .timeout_seconds = setting_.options.timeout_seconds};
  std::map<std::string, effect> known_;
  double count_ = 0;
};

/// One way in which the variants differ, and the builds that tell what it is worth.
struct difference {
  std::string name;
  matrix::variant alone;
  matrix::variant without;
};

std::vector<difference> differences_of(const flag_parts& parts, const matrix::variant& against,
                                       const matrix::variant& base,
                                       const matrix::variant& variant) {
  std::vector<difference> all;
  if (base.name != against.name) {
    all.push_back({with_flags_of({}, variant).name, base, with_flags_of(variant, against)});
  }
  const std::size_t first_flag = all.size();
  for (const flag_part& part : parts.all()) {
    if (!part.is_spelled_out() || all.size() == most_compared_parts) continue;
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(first_flag),
               {part.name(), parts.mixed({{part.name(), true}}, false),
                parts.mixed({{part.name(), false}}, true)});
  }
  return all;
}

bool is_sure(const std::optional<results::time_change>& change) {
  return change && change->share > 0 &&
         (change->speedup.low.value_or(0) > 1 || change->speedup.high.value_or(2) < 1);
}

}  // namespace

void blame_speed_on_flags(const race_setting& setting, const matrix::variant& against,
                          const matrix::variant& variant, results::explanation& told) {
  const matrix::variant base = with_flags_of(against, variant);
  progress silent;
  matrix::build_cache cache = matrix::open_cache(setting.options.build);
  const flag_parts parts(base, variant, {setting.spec, setting.options.build, cache, silent});
  std::vector<difference> differences = differences_of(parts, against, base, variant);

  setting.report.begin("trying flags", 0, " builds");
  speed_trials trial(setting, base, variant);
  const auto weight_of = [](const flag_part& part) {
    return part.is_default ? 0 : part.kind == part_kind::pass ? part.weight : 1;
  };
  const auto blamed = base.name == variant.name
                          ? std::nullopt
                          : blame_flags(parts, {std::ref(trial), weight_of, true});
  setting.report.end("tried the flags");
  if (blamed) {
    const std::string name = join(blamed->words(), " ");
    std::erase_if(differences, [&](const difference& it) { return it.name == name; });
    differences.insert(differences.begin(), {name, blamed->only, blamed->cured});
  }
  if (differences.empty()) return;

  std::vector<matrix::variant> variants = {against, base, variant};
  for (const difference& it : differences) variants.insert(variants.end(), {it.alone, it.without});
  const side_race race(setting, variants, false);
  const auto whole = race.speedup(told.workload, variant.name, against.name);
  const auto change = [&](const matrix::variant& from,
                          const matrix::variant& to) -> std::optional<results::time_change> {
    const auto start = race.speedup(told.workload, from.name, against.name);
    const auto step = race.speedup(told.workload, to.name, from.name);
    if (!whole || !start || !step) return std::nullopt;
    const double share = share_of(*step, *whole) / start->value;
    return results::time_change{*step, share * (told.variant_ns - told.against_ns), share};
  };
  for (const difference& it : differences) {
    told.shares.push_back({it.name, change(it.alone.name == base.name ? against : base, it.alone),
                           change(it.without, variant),
                           race.fault_of(it.alone.name).empty() ? race.fault_of(it.without.name)
                                                                : race.fault_of(it.alone.name)});
  }
  if (!blamed) return;
  if (is_sure(told.shares[0].alone) && is_sure(told.shares[0].last)) {
    told.flags = blamed->words();
  } else {
    told.notes.push_back(fmt::format(
        "Short races pointed to {}, but a longer one did not confirm it. A larger --budget may.",
        told.shares[0].name));
  }
}

}  // namespace flagrace::tools
