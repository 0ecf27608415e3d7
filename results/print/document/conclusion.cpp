#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"

namespace flagrace::results {
namespace {

constexpr std::size_t most_named = 3;

std::string listed(strings names) {
  for (std::string& name : names) name = fmt::format("\"{}\"", name);
  if (names.size() > most_named) {
    const std::size_t others = names.size() - (most_named - 1);
    names.resize(most_named);
    names.back() = fmt::format("{} others", others);
  }
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : join(names, ", ") + " and " + last;
}

std::string outcome(const summary& results, const ranking& where) {
  const std::string names = listed(where.leaders);
  if (results.fastest_first(where).size() == 1) return "only " + names + " was timed";
  const bool has_baseline = contains(where.leaders, where.baseline);
  const std::string gain = fmt::format(
      "at {} the speed of \"{}\"",
      gain_text(results.find(where, where.timer, where.leaders[0])->speedup.value_or(ratio{})),
      where.baseline);
  if (where.leaders.size() == 1) {
    return has_baseline ? "the baseline " + names + " wins" : names + " wins, " + gain;
  }
  if (!where.has_interval) {
    return fmt::format("there are too few samples to tell {} apart", names);
  }
  const std::string no_gain = where.is_settled ? "nothing beats" : "nothing is shown to beat";
  std::string text = has_baseline ? no_gain + " the baseline: " + names + " cannot be told apart"
                                  : names + " lead, " + gain + ", and cannot be told apart";
  if (where.is_settled) {
    text += fmt::format(" (they are within {:g}%)", results.context.rules.margin * 100);
  } else if (where.seconds_to_settle) {
    text +=
        fmt::format(" (about {} more would settle it)", duration_text(*where.seconds_to_settle));
  }
  return text;
}

/// For more rankings than one sentence can go through.
std::string overall_outcome(const summary& results, const std::vector<const ranking*>& rankings) {
  const auto& [best, most, least_gain, most_gain] = results.lead;
  if (std::ranges::none_of(rankings, &ranking::has_interval)) {
    return "no workload has enough samples of two variants to tell them apart";
  }
  const char* noun = results.context.machines.size() > 1 ? "tables" : "workloads";
  if (most < rankings.size()) {
    return fmt::format("no variant leads everywhere: {} {} on {} of {} {}", listed(best),
                       best.size() > 1 ? "each lead" : "leads", most, rankings.size(), noun);
  }
  const auto ties = static_cast<std::size_t>(std::ranges::count_if(
      rankings, [](const ranking* it) { return contains(it->leaders, it->baseline); }));
  std::string everywhere =
      most == 2 ? fmt::format("both {}", noun) : fmt::format("all {} {}", most, noun);
  if (ties > 0 && ties < most) {
    everywhere = fmt::format("{} of {} {}, and on the rest cannot be told from the baseline",
                             most - ties, most, noun);
  }
  const std::string gain = contains(best, rankings[0]->baseline)
                               ? ", where nothing is shown to beat the baseline"
                               : fmt::format(", at {} to {} the baseline's speed",
                                             ratio_text({least_gain}), ratio_text({most_gain}));
  if (best.size() == 1) return fmt::format("{} leads on {}{}", listed(best), everywhere, gain);
  return fmt::format("{} lead on {}{}, and cannot be told apart", listed(best), everywhere, gain);
}

}  // namespace

std::string conclusion(const summary& results) {
  std::vector<const ranking*> rankings;
  for (const ranking& where : results.rankings) {
    if (!where.leaders.empty()) rankings.push_back(&where);
  }
  if (rankings.empty()) return "Nothing was timed, so nothing won.";
  std::string text;
  if (results.context.variants.size() == 1) {
    text = "only " + listed(rankings[0]->leaders) + " is shown, so there is nothing to compare";
  } else if (results.rankings.size() == 1) {
    text = outcome(results, *rankings[0]);
  } else if (rankings.size() > 2 || results.lead.count == 2) {
    text = overall_outcome(results, rankings);
  } else {
    strings clauses;
    for (const ranking* it : rankings) {
      clauses.push_back(fmt::format("on {}, {}", title_of(results, *it), outcome(results, *it)));
    }
    text = join(clauses, "; ");
  }
  if (results.is_partial && !results.is_imported) text = "so far, " + text;
  if (text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text + '.';
}

}  // namespace flagrace::results
