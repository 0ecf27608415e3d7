#include "tools/explain/speed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/stats/speedups.hpp"
#include "support/error.hpp"
#include "support/words.hpp"
#include "tools/explain/object_store.hpp"
#include "tools/explain/speed_flags.hpp"
#include "tools/profile/profile.hpp"

namespace flagrace::tools {
namespace {

constexpr std::size_t most_functions = 12;
constexpr std::size_t most_loops = 4;

/// Of the workloads on which they surely differ, or else of all: that on which they differ most.
const results::ranking& clearest_workload(const side_race& pair, const results::explanation& told) {
  const results::ranking* best = nullptr;
  std::pair<bool, double> largest;
  for (const results::ranking& where : pair.tables().rankings) {
    const results::row* row = pair.row_of(where.workload, told.variant);
    if (row == nullptr || where.baseline != told.against) continue;
    const std::pair size(
        row->verdict == results::verdict::faster || row->verdict == results::verdict::slower,
        std::abs(std::log(row->speedup.value().value)));
    if (best != nullptr && size <= largest) continue;
    best = &where;
    largest = size;
  }
  if (best != nullptr) return *best;
  const std::string& culprit = pair.fault_of(told.against).empty() ? told.variant : told.against;
  throw error(fmt::format("\"{}\" could not be timed: {}", culprit, pair.fault_of(culprit)),
              "to learn why, name it with --variant, and one that works with --against");
}

std::vector<results::function_times> function_times_of(const hot_spots& against,
                                                       const hot_spots& variant,
                                                       const results::explanation& told) {
  std::map<std::string, results::function_times> by_name;
  for (const auto& [name, tally] : against.functions)
    by_name[name].against_ns = told.against_ns * tally.samples / against.total.samples;
  for (const auto& [name, tally] : variant.functions)
    by_name[name].variant_ns = told.variant_ns * tally.samples / variant.total.samples;
  std::vector<results::function_times> times;
  for (const auto& [name, it] : by_name) {
    const double share = std::max(it.against_ns / told.against_ns, it.variant_ns / told.variant_ns);
    if (share >= 0.005) times.push_back({name, it.against_ns, it.variant_ns});
  }
  std::ranges::stable_sort(times, std::greater(), [&](const results::function_times& it) {
    return std::abs(it.variant_ns - it.against_ns);
  });
  times.resize(std::min(times.size(), most_functions));
  return times;
}

/// Whether a function's change goes the way of the whole, is a good part of that, and is more than
/// the chance in the two counts of samples.
bool is_to_blame(const results::function_times& it, const hot_spots& against,
                 const hot_spots& variant, const results::explanation& told) {
  const auto variance = [](double ns, double whole_ns, const hot_spots& profile) {
    return ns * (whole_ns - ns) / profile.total.samples;
  };
  const double change = it.variant_ns - it.against_ns;
  return change / (told.variant_ns - told.against_ns) >= 0.1 &&
         change * change > 9 * (variance(it.against_ns, told.against_ns, against) +
                                variance(it.variant_ns, told.variant_ns, variant));
}

std::vector<results::loop_pair> loop_pairs_of(const hot_spots& against, const hot_spots& variant,
                                              const results::explanation& told) {
  std::map<std::string, results::loop_pair> by_place;
  for (const results::loop_listing& loop : against.loops) by_place[loop.place].against = loop;
  for (const results::loop_listing& loop : variant.loops) by_place[loop.place].variant = loop;
  std::vector<results::loop_pair> pairs;
  for (auto& [place, pair] : by_place) {
    pair.against.place = pair.variant.place = place;
    pairs.push_back(std::move(pair));
  }
  std::ranges::stable_sort(pairs, std::greater(), [&](const results::loop_pair& it) {
    const double before = it.against.share * told.against_ns;
    const double after = it.variant.share * told.variant_ns;
    return told.is_different ? (after - before) / (told.variant_ns - told.against_ns) : after;
  });
  pairs.resize(std::min(pairs.size(), most_loops));
  return pairs;
}

/// Tries what the remarks on a variant's scalar loops suggest.
void race_advice(const race_setting& setting, const matrix::variant& which,
                 const hot_spots& profile, results::explanation& told) {
  std::vector<matrix::variant> variants = {which};
  for (const results::loop_listing& loop : profile.loops) {
    const strings flags = split_words(loop.advice.flags);
    if (flags.empty() || loop.share < 0.05 || contains(which.flags, flags[0]) ||
        std::ranges::count(told.advice, loop.advice.flags, &results::raced_advice::flags) > 0) {
      continue;
    }
    told.advice.push_back({loop.advice.flags, loop.place, which.name});
    append(variants.emplace_back(which).flags, flags);
    variants.back().name = matrix::variant_name(variants.back());
  }
  if (told.advice.empty()) return;
  setting.report.say("racing the flags that the compiler's remarks suggest");
  const side_race race(setting, variants, false);
  for (std::size_t at = 0; at < told.advice.size(); ++at) {
    const std::string& name = variants[at + 1].name;
    results::raced_advice& advice = told.advice[at];
    advice.fault = race.fault_of(name);
    const results::row* row = race.row_of(told.workload, name);
    if (row == nullptr) continue;
    advice.speedup = row->speedup;
    advice.is_faster = row->verdict == results::verdict::faster;
    advice.is_checked = row->checked;
  }
}

void add_profiles(const race_setting& setting, side_race& pair, const matrix::variant& faster,
                  results::explanation& told) {
  stored_profiles found;
  try {
    require_perf(needs_gated_perf(setting.spec));
    found = profile_run(pair.run(), {{told.workload, told.against}, {told.workload, told.variant}},
                        setting.options.build,
                        {.seconds = std::clamp(setting.seconds / 3, 0.4, 10.0),
                         .workers = {.timeout_seconds = setting.options.timeout_seconds}},
                        setting.report);
  } catch (const error& problem) {
    found.failures = {problem.what() + (problem.remedy().empty() ? "" : "; " + problem.remedy())};
  }
  if (found.profiles.size() < 2) {
    told.notes.push_back("Functions and loops are unknown: " + found.failures.at(0) + '.');
    return;
  }
  const hot_spots& against = found.profiles[0];
  const hot_spots& variant = found.profiles[1];
  told.times = function_times_of(against, variant, told);
  told.loops = loop_pairs_of(against, variant, told);
  for (const results::function_times& it : told.times) {
    if (!told.is_different || !is_to_blame(it, against, variant, told)) continue;
    told.functions.push_back({it.name});
    const hot_spots& holder = against.files.contains(it.name) ? against : variant;
    if (!holder.files.contains(it.name)) continue;
    const std::string file = name_in_project(holder.files.at(it.name), setting.spec);
    if (!contains(told.files, file)) told.files.push_back(file);
  }
  race_advice(setting, faster, faster.name == told.variant ? variant : against, told);
}

}  // namespace

void explain_speed(race_setting setting, side_race& pair, const matrix::variant& against,
                   const matrix::variant& variant, results::explanation& told) {
  const results::ranking& where = clearest_workload(pair, told);
  const results::row& row = *pair.row_of(where.workload, variant.name);
  const results::row& base = *pair.row_of(where.workload, against.name);
  told.workload = where.workload;
  told.item_unit = pair.tables().workload(where.workload).item_unit_of(where.timer);
  told.speedup = row.speedup;
  told.is_different =
      row.verdict == results::verdict::faster || row.verdict == results::verdict::slower;
  told.against_ns = base.time(where.decided_by).value().mean;
  told.variant_ns = told.against_ns / row.speedup.value().value;
  if (row.identical_to == against.name) {
    told.notes.emplace_back("The two have the very same code.");
    told.is_different = false;
  }
  if (pair.tables().rankings.size() > 1) {
    told.notes.push_back(fmt::format(
        "Of {} workloads, this is the one on which they differ most. --workload picks another.",
        pair.tables().rankings.size()));
  }

  setting.spec = setting.spec.narrowed_to(told.workload);
  if (told.is_different) blame_speed_on_flags(setting, against, variant, told);
  add_profiles(setting, pair,
               told.is_different && told.variant_ns > told.against_ns ? against : variant, told);
}

}  // namespace flagrace::tools
