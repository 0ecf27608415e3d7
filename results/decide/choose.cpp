#include "results/decide/choose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "results/data/names.hpp"
#include "results/decide/handover.hpp"
#include "results/decide/limits.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

/// A speedup that the place of the code in memory can give by itself.
constexpr double layout_luck = 1.05;

struct weighted_ranking {
  const ranking* where = nullptr;
  double weight = 1;
};

/// The rankings that one choice is for.
struct scope {
  const summary& results;
  std::string machine;
  std::vector<weighted_ranking> rankings;

  const row* find(const ranking& where, const std::string& variant) const {
    return results.find(where, where.timer, variant);
  }

  bool is_timed_throughout(const std::string& variant) const {
    return std::all_of(rankings.begin(), rankings.end(), [&](const weighted_ranking& it) {
      const row* found = find(*it.where, variant);
      return found != nullptr && found->speedup && found->against_leader;
    });
  }

  ratio mean(const auto& ratio_in) const {
    std::vector<weighted_ratio> parts;
    parts.reserve(rankings.size());
    for (const weighted_ranking& it : rankings) parts.push_back({ratio_in(*it.where), it.weight});
    return mean_over_workloads(parts);
  }

  /// One variant's speedup over another's, through the baseline or the leader, whichever is
  /// tighter.
  ratio gain(const std::string& reference, const std::string& variant) const {
    return mean([&](const ranking& where) {
      const auto through = [&](std::optional<ratio> row::*link) {
        const ratio a = (find(where, reference)->*link).value_or(ratio{});
        const ratio b = (find(where, variant)->*link).value_or(ratio{});
        return ratio_of(std::log(b.value / a.value),
                        std::hypot(half_width_of(a).value_or(unmeasured),
                                   half_width_of(b).value_or(unmeasured)));
      };
      const ratio by_baseline = through(&row::speedup);
      const ratio by_leader = through(&row::against_leader);
      return half_width_of(by_leader) < half_width_of(by_baseline) ? by_leader : by_baseline;
    });
  }
};

constexpr std::array<const char*, 6> axis_names{"backend",  "precision",       "compiler",
                                                "-O level", "instruction set", "other flags"};
constexpr std::size_t first_flag_axis = 3;
using axes = std::array<std::string, axis_names.size()>;

axes axes_of(const variant_info& variant) {
  strings levels;
  strings targets;
  strings others = split(variant.cuda_flags, " ");
  for (const std::string& flag : split(variant.flags, " ")) {
    const bool is_target = flag.starts_with("-m") && flag != "-mllvm";
    (flag.starts_with("-O") ? levels : is_target ? targets : others).push_back(flag);
  }
  if (variant.pgo) others.emplace_back("pgo");
  if (!variant.revision.empty()) others.push_back('@' + variant.revision);
  return {variant.backend,   variant.precision,  variant.compiler,
          join(levels, " "), join(targets, " "), join(others, " ")};
}

bool is_candidate(const scope& all, const variant_info& variant) {
  const bool is_ever_wrong = std::ranges::any_of(all.results.rows, [&](const row& it) {
    return it.outcome == status::wrong && it.variant == variant.name;
  });
  return !is_ever_wrong && !variant.is_peer && all.is_timed_throughout(variant.name);
}

/// Lower is safer.
auto risk_of(const variant_info& variant, const std::string& baseline) {
  const std::size_t flag_count = split(variant.flags + ' ' + variant.cuda_flags, " ").size();
  return std::tuple(variant.is_fast_math, variant.precision == "float", variant.is_native,
                    isa_level(variant.isa), variant.extensions && !variant.extensions->empty(),
                    variant.pgo, flag_count, variant.name != baseline);
}

std::vector<contribution> contributions(const scope& all, const variant_info& baseline,
                                        const variant_info& chosen) {
  const auto timed_with = [&](const axes& wanted) -> const variant_info* {
    for (const variant_info& it : all.results.context.variants) {
      if (axes_of(it) == wanted && all.is_timed_throughout(it.name)) return &it;
    }
    return nullptr;
  };
  const axes from = axes_of(baseline);
  const axes to = axes_of(chosen);
  // The choice against itself with the axes from `first` up to `end` as the baseline has them.
  const auto undo = [&](std::string name, std::size_t first, std::size_t end) {
    contribution part{std::move(name)};
    axes without = to;
    for (std::size_t axis = first; axis < end; ++axis) {
      without[axis] = from[axis];
      part.from = std::string(trim(part.from + ' ' + from[axis]));
      part.to = std::string(trim(part.to + ' ' + to[axis]));
    }
    if (const variant_info* other = timed_with(without))
      part.gain = all.gain(other->name, chosen.name);
    return part;
  };
  std::vector<contribution> parts;
  std::size_t untimed_flag_axes = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == to[axis]) continue;
    parts.push_back(undo(axis_names[axis], axis, axis + 1));
    untimed_flag_axes += axis >= first_flag_axis && !parts.back().gain ? 1 : 0;
  }
  if (untimed_flag_axes > 1) parts.push_back(undo("all flags", first_flag_axis, from.size()));
  return parts;
}

std::optional<double> worst_error(const scope& all, const std::string& variant) {
  std::optional<double> worst;
  for (const weighted_ranking& it : all.rankings) {
    if (const row* found = all.find(*it.where, variant)) worst = std::max(worst, found->max_error);
  }
  return worst;
}

build_cost cost_of(const summary& results, const std::string& variant) {
  for (const build_cost& cost : results.builds) {
    if (cost.variant == variant) return cost;
  }
  return {variant};
}

void add_warnings(choice& made, const scope& all) {
  strings unchecked;
  const auto warn = [&](bool applies, const std::string& text) {
    if (applies && !contains(made.warnings, text)) made.warnings.push_back(text);
  };
  for (const weighted_ranking& it : all.rankings) {
    const ranking& where = *it.where;
    const bool is_checked = all.find(where, made.variant.name)->checked;
    // A workload's rankings follow each other.
    if (!is_checked && (unchecked.empty() || unchecked.back() != where.workload))
      unchecked.push_back(where.workload);
    const std::string& caveat = all.find(where, made.variant.name)->caveat;
    warn(!caveat.empty(), fmt::format("On {}, {}.", where.workload, caveat));
    warn(!where.is_paired && !all.results.is_imported,
         "Some variants were never interleaved, so a drift of the machine may have decided.");
    warn(where.baseline != made.baseline,
         fmt::format("On {} the gain is over \"{}\".", where.workload, where.baseline));
  }
  warn(!unchecked.empty(),
       fmt::format("It is unchecked: nothing verified its output on {}.",
                   unchecked.size() > 3 ? fmt::format("{} workloads", unchecked.size())
                                        : join(unchecked, ", ")));
  warn(judge(made.worst_gain, all.results.context.rules.margin) == verdict::slower,
       fmt::format("It is slower than the baseline on {}.", made.worst_workload));
  warn(all.results.context.search && all.results.context.rules.layouts <= 1 &&
           made.variant.name != made.baseline && made.gain.value < layout_luck,
       "The last race had one layout, and a gain this small can be luck in where the linker put "
       "the code.");
  warn(made.variant.is_native,
       "It follows the CPU that builds it, and may not run on others; choose --max-isa rules that "
       "out.");
  warn(made.variant.is_fast_math,
       "It gives up strict floating point; choose --strict-fp rules that out.");
  const bool is_tied_blindly = std::ranges::any_of(
      made.tied_with, [&](const std::string& it) { return !all.gain(it, made.variant.name).low; });
  warn(!made.gain.low || is_tied_blindly, "There are too few samples to tell the variants apart.");
  warn(all.results.is_imported, "Imported samples were not interleaved.");
  warn(all.results.is_partial && !all.results.is_imported, "The run is partial.");
}

std::optional<choice> choose_for(const scope& all, const limits& allowed) {
  if (all.rankings.empty()) return std::nullopt;
  const summary& results = all.results;
  std::vector<std::pair<double, const variant_info*>> candidates;
  for (const variant_info& variant : results.context.variants) {
    if (!is_candidate(all, variant) || !breach_of(allowed, variant, results).empty()) continue;
    const ratio score = all.mean([&](const ranking& where) {
      return all.find(where, variant.name)->against_leader.value_or(ratio{});
    });
    candidates.emplace_back(score.value, &variant);
  }
  if (candidates.empty()) return std::nullopt;
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });

  choice made{.machine = all.machine, .baseline = all.rankings[0].where->baseline};
  const std::string& fastest = candidates[0].second->name;
  std::erase_if(candidates, [&](const auto& it) {
    return judge(all.gain(fastest, it.second->name), results.context.rules.margin) ==
           verdict::slower;
  });
  std::stable_sort(candidates.begin(), candidates.end(), [&](const auto& a, const auto& b) {
    return risk_of(*a.second, made.baseline) < risk_of(*b.second, made.baseline);
  });
  made.variant = *candidates[0].second;
  made.handed = handover_of(made.variant, results);
  for (std::size_t at = 1; at < candidates.size(); ++at)
    made.tied_with.push_back(candidates[at].second->name);

  const auto speedup_in = [&](const ranking& where) {
    return all.find(where, made.variant.name)->speedup.value_or(ratio{});
  };
  made.gain = all.mean(speedup_in);
  made.workloads = all.rankings.size();
  const ranking& worst =
      *std::min_element(all.rankings.begin(), all.rankings.end(),
                        [&](const auto& a, const auto& b) {
                          return speedup_in(*a.where).value < speedup_in(*b.where).value;
                        })
           ->where;
  const bool spans_machines = all.machine.empty() && results.context.machines.size() > 1;
  made.worst_workload = worst.workload + (spans_machines ? " on " + worst.machine : "");
  made.worst_gain = speedup_in(worst);
  if (!results.variant(made.baseline).name.empty()) {
    made.contributions = contributions(all, results.variant(made.baseline), made.variant);
  }
  made.cost = cost_of(results, made.variant.name);
  made.baseline_cost = cost_of(results, made.baseline);
  made.max_error = worst_error(all, made.variant.name);
  made.baseline_max_error = worst_error(all, made.baseline);
  add_warnings(made, all);
  const bool has_limits = allowed.is_fp_strict || allowed.isa_level > 0;
  if (has_limits && made.variant.compiler.empty() && made.variant.flags.empty()) {
    made.warnings.emplace_back("Its flags are unknown, so it may be outside the limits.");
  }
  return made;
}

std::vector<level_choice> choices_by_level(const scope& all, const limits& allowed) {
  std::vector<std::pair<std::string, limits>> steps;
  for (const architecture family : {architecture::x86_64, architecture::aarch64}) {
    for (const instruction_level& level : levels_of(family)) {
      if (allowed.isa_level == 0 || (family == allowed.family && level.rank <= allowed.isa_level))
        steps.push_back({level.name, {level.rank, allowed.is_fp_strict, family}});
    }
  }
  if (allowed.isa_level == 0) steps.emplace_back("this CPU", allowed);
  std::vector<level_choice> levels;
  for (const auto& [name, within] : steps) {
    const std::optional<choice> made = choose_for(all, within);
    if (!made || made->variant.isa.empty()) continue;
    if (!levels.empty() && levels.back().variant == made->variant.name) continue;
    level_choice next{name, made->variant.name, made->gain};
    if (!levels.empty()) next.step = all.gain(levels.back().variant, next.variant);
    levels.push_back(std::move(next));
  }
  if (levels.size() == 1) levels.clear();
  return levels;
}

[[noreturn]] void refuse_to_choose(const scope& all, const limits& allowed) {
  for (const variant_info& variant : all.results.context.variants) {
    if (all.rankings.empty() || !is_candidate(all, variant)) continue;
    throw error(
        fmt::format("no variant within those limits is ok and timed on every workload: \"{}\" {}",
                    variant.name, breach_of(allowed, variant, all.results)),
        "relax the limits, or race flags that meet them");
  }
  throw error("no variant is ok and timed on every workload",
              "see why with `flagrace collate`; --weight NAME=0 leaves a workload out");
}

/// By workload. A weight given by name overrides one given by a glob.
std::map<std::string, double> weights_of(const summary& results, const choice_options& options) {
  strings names;
  for (const workload_info& it : results.context.workloads) names.push_back(it.name);
  std::map<std::string, double> weights;
  for (const auto& entry : options.weights) {
    if (!(entry.second >= 0 && std::isfinite(entry.second))) {
      throw input_error(fmt::format("the weight of \"{}\" is {}", entry.first, entry.second),
                        "give a number from 0 up");
    }
    for (const std::string& name : names_matching(entry.first, names, "workload")) {
      if (name == entry.first || !options.weights.contains(name)) weights[name] = entry.second;
    }
  }
  const auto is_left_out = [&](const std::string& name) {
    return weights.contains(name) && weights[name] == 0;
  };
  if (!weights.empty() && std::all_of(names.begin(), names.end(), is_left_out)) {
    throw input_error("every workload has the weight 0", "give at least one a weight above 0");
  }
  return weights;
}

}  // namespace

recommendation choose(const summary& results, const choice_options& options) {
  const limits allowed = limits_of(options.max_isa, options.strict_fp);
  const std::map<std::string, double> weights = weights_of(results, options);
  scope everything{results};
  strings machines;
  strings untimed;
  for (const ranking& where : results.rankings) {
    const double weight = weights.contains(where.workload) ? weights.at(where.workload) : 1;
    if (weight == 0) continue;
    if (where.leaders.empty()) {
      untimed.push_back(where.workload + (where.machine.empty() ? "" : " on " + where.machine));
      continue;
    }
    everything.rankings.push_back({&where, weight});
    if (!contains(machines, where.machine)) machines.push_back(where.machine);
  }

  recommendation advice{.overall = choose_for(everything, allowed),
                        .by_level = choices_by_level(everything, allowed)};
  if (advice.overall && !untimed.empty()) {
    advice.overall->warnings.push_back("Nothing was timed for " + join(untimed, ", ") + '.');
  }
  for (const std::string& machine : machines.size() > 1 ? machines : strings()) {
    scope one{results, machine, everything.rankings};
    std::erase_if(one.rankings, [&](const auto& it) { return it.where->machine != machine; });
    if (auto made = choose_for(one, allowed)) advice.by_machine.push_back(std::move(*made));
  }
  if (!advice.overall && advice.by_machine.empty()) refuse_to_choose(everything, allowed);
  return advice;
}

}  // namespace flagrace::results
