#include "results/print/document/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/data/names.hpp"
#include "results/print/document/numbers.hpp"

namespace flagrace::results {
namespace {

std::string rival_line(const search_rival& rival, const summary& results,
                       const variant_info& chosen) {
  const variant_info& other = results.variant(rival.variant);
  const bool is_kin = other.compiler == chosen.compiler && other.backend == chosen.backend;
  const std::string& name = is_kin && !other.pgo ? other.flags : other.name;
  if (!rival.fault.empty()) return fmt::format("  {} does not work: {}", name, rival.fault);
  if (!rival.gain) return fmt::format("  the same code as {}", name);
  const double margin = results.context.rules.margin;
  const verdict found = judge(*rival.gain, margin);
  const bool is_no_slower = found == verdict::unsure && rival.gain->low >= 1 / (1 + margin);
  return fmt::format("  {} the speed of {}: {}", gain_text(*rival.gain), name,
                     is_no_slower ? "no slower" : name_of(found));
}

std::string headline(const search_outcome& outcome, const std::string& chosen) {
  const bool is_bounded = outcome.possible_gain && std::isfinite(*outcome.possible_gain);
  const std::string lead = is_bounded ? "up to " + share_text(outcome.possible_gain) + ' ' : "";
  const std::string doubt = outcome.threat.empty()
                                ? "it is not shown to beat the baseline"
                                : fmt::format("\"{}\" may be {}faster", outcome.threat, lead);
  switch (outcome.result) {
    case search_outcome::kind::ship:
      return fmt::format("Ship \"{}\".", chosen);
    case search_outcome::kind::nothing:
      return fmt::format("Nothing beat the baseline: keep \"{}\".{}", chosen,
                         is_bounded ? " A gain of " + lead + "could have been missed." : "");
    default:
      return fmt::format("The search is inconclusive: \"{}\" is the safest choice, but {}.", chosen,
                         doubt);
  }
}

void add_up_to(std::size_t most, strings more, std::string_view rest, strings& lines) {
  const std::size_t count = more.size();
  more.resize(std::min(count, most));
  lines.insert(lines.end(), more.begin(), more.end());
  if (count > most) lines.push_back(fmt::format("{} {} more: see search.txt", rest, count - most));
}

}  // namespace

std::string worth_text(const flag_worth& worth) {
  const std::string change = worth.instead.empty() ? "without it" : "with " + worth.instead;
  if (worth.speedup)
    return fmt::format("{}, {} the speed", change,
                       gain_text({*worth.speedup, worth.low, worth.high}));
  return worth.is_tested ? change + ", " + worth.reason : "there was no time to test it alone";
}

std::string effort_text(const search_info& search) {
  return fmt::format("built {} variants in {}, of which {} had code of their own", search.built,
                     duration_text(search.seconds), search.timed);
}

strings outcome_lines(const decided_summary& results, const std::string& folder) {
  if (!results.search || !results.advice.overall)
    return {"The search is inconclusive: " + results.refusal + '.'};
  const choice& made = *results.advice.overall;
  const int layouts = results.context.rules.layouts;
  strings lines = {
      fmt::format("{} On fresh samples{}:", headline(*results.search, made.variant.name),
                  layouts > 1 ? fmt::format(" and {} layouts", layouts) : "")};
  for (const search_rival& rival : results.search->rivals)
    lines.push_back(rival_line(rival, results, made.variant));
  if (results.search->result != search_outcome::kind::inconclusive) return lines;

  double seconds = 0;
  for (const ranking& where : results.rankings)
    seconds += where.seconds_to_settle.value_or(3 * where.seconds);
  const double budget = results.context.search.value().seconds + std::max(1.5 * seconds, 10.0);
  lines.push_back(fmt::format(
      "A longer last race may settle it: flagrace search --resume --out {} --budget {:.0f}s",
      shell_word(folder), 10 * std::ceil(budget / 10)));
  return lines;
}

std::string search_text(const decided_summary& results, const std::string& folder,
                        std::size_t most) {
  const search_info& search = results.context.search.value();
  strings lines = {effort_text(search)};
  strings rejected;
  for (const auto& [name, reason] : search.rejected)
    rejected.push_back(fmt::format("rejected {}: {}", name, reason));
  add_up_to(most, rejected, "rejected", lines);
  strings dropped;
  strings kept;
  for (const flag_worth& it : search.flags) {
    (it.is_kept ? kept : dropped)
        .push_back(
            fmt::format("{} {}: {}", it.is_kept ? "kept" : "dropped", it.flags, worth_text(it)));
  }
  add_up_to(most, dropped, "dropped", lines);
  lines.insert(lines.end(), kept.begin(), kept.end());
  lines.emplace_back();
  for (const std::string& line : outcome_lines(results, folder)) lines.push_back(line);
  for (const std::string& note : search.notes) lines.push_back("warning: " + note);
  if (results.advice.overall) {
    for (const std::string& warning : results.advice.overall->warnings)
      lines.push_back("warning: " + warning);
  }
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text;
}

}  // namespace flagrace::results
