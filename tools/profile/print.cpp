#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "results/print/document/explanation.hpp"
#include "results/print/document/numbers.hpp"
#include "tools/profile/hot_spots.hpp"

namespace flagrace::tools {
namespace {

using results::share_text;
using profiles = std::span<const hot_spots>;

std::string label_of(std::size_t position) { return fmt::format("[{}]", position + 1); }

double share_of(int samples, const hot_spots& profile) {
  return static_cast<double>(samples) / std::max(profile.total.samples, 1);
}

std::optional<double> counter_ratio(const hot_spots& profile, const char* part, const char* whole) {
  if (!profile.counters.contains(part) || !profile.counters.contains(whole)) return std::nullopt;
  return profile.counters.at(part) / std::max(profile.counters.at(whole), 1.0);
}

results::table overview(profiles all) {
  results::table made{"",
                      {{"", "", true},
                       {"variant", "", true},
                       {"event", "", true},
                       {"samples"},
                       {"not unwound"},
                       {"width"},
                       {"packed"},
                       {"IPC"},
                       {"branch misses"},
                       {"cache misses"}}};
  for (const hot_spots& each : all) {
    made.rows.push_back({label_of(made.rows.size()), each.variant, each.event,
                         std::to_string(each.total.samples),
                         share_text(share_of(each.cut_stacks, each)), each.total.width(),
                         share_text(each.total.packed_share()),
                         results::significant(counter_ratio(each, "instructions", "cycles")),
                         share_text(counter_ratio(each, "branch-misses", "branches")),
                         share_text(counter_ratio(each, "cache-misses", "cache-references"))});
  }
  return made;
}

/// Those with the largest share in any variant.
strings hottest_functions(profiles all) {
  constexpr std::size_t most = 15;
  std::map<std::string, double> largest;
  for (const hot_spots& each : all) {
    for (const auto& [name, tally] : each.functions)
      largest[name] = std::max(largest[name], share_of(tally.samples, each));
  }
  strings names;
  for (const auto& [name, share] : largest) {
    if (share >= 0.01) names.push_back(name);
  }
  std::stable_sort(names.begin(), names.end(),
                   [&](const auto& a, const auto& b) { return largest[a] > largest[b]; });
  names.resize(std::min(names.size(), most));
  return names;
}

results::table functions(profiles all) {
  results::table made{"Time in each function itself, inlined ones resolved",
                      {{"function", "", true}}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const char* name : {"share", "width", "packed"})
      made.columns.push_back({name, label_of(i)});
  }
  for (const std::string& name : hottest_functions(all)) {
    constexpr std::size_t longest = 56;
    strings& row = made.rows.emplace_back(
        1, name.size() > longest ? "..." + name.substr(name.size() - longest + 3) : name);
    for (const hot_spots& each : all) {
      const sample_tally tally =
          each.functions.contains(name) ? each.functions.at(name) : sample_tally();
      row.insert(row.end(), {tally.samples == 0 ? "" : share_text(share_of(tally.samples, each)),
                             tally.width(), share_text(tally.packed_share())});
    }
  }
  return made;
}

void add_loops(results::document& to, profiles all) {
  constexpr std::size_t most = 5;
  results::facts list;
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::size_t shown = 0;
    for (const results::loop_listing& loop : all[i].loops) {
      if (loop.remark.empty() || ++shown > most) continue;
      list.lines.emplace_back(
          fmt::format("{} {} {}", label_of(i), loop.place, share_text(loop.share)),
          results::advice_text(loop));
    }
  }
  if (list.lines.empty()) return;
  to.emplace_back(
      results::paragraph{"Hot loops that the compiler did not vectorise (`flagrace explain` races "
                         "the flags to try):"});
  to.emplace_back(std::move(list));
}

}  // namespace

std::string print_hot_spots(const std::vector<hot_spots>& all, const strings& notes) {
  results::document text;
  for (auto first = all.begin(), last = first; first != all.end(); first = last) {
    last = std::find_if(first, all.end(),
                        [&](const hot_spots& each) { return each.workload != first->workload; });
    text.emplace_back(results::heading{"profile of " + first->workload});
    for (const auto make : {overview, functions}) {
      if (results::table made = make({first, last}); !made.rows.empty())
        results::add_table(text, std::move(made));
    }
    add_loops(text, {first, last});
  }
  for (const std::string& note : notes) text.emplace_back(results::paragraph{note});
  return results::as_console(text);
}

}  // namespace flagrace::tools
