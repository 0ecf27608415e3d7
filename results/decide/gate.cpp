#include <fmt/core.h>

#include <algorithm>

#include "results/decide/compare.hpp"

namespace flagrace::results {

gate_result gate(const comparison& changes) {
  const auto count = [&](change_kind kind) {
    return std::ranges::count(changes.changes, kind, &change::kind);
  };
  const auto timed = count(change_kind::slower) + count(change_kind::too_few_samples) +
                     count(change_kind::faster) + count(change_kind::unsure) +
                     count(change_kind::same);
  const auto lost = changes.names_workloads ? count(change_kind::vanished) : 0;
  if (timed + lost + count(change_kind::broken) == 0) {
    return {gate_outcome::undecided, 2,
            "Nothing is comparable: no row that was ok on the old side has a match."};
  }

  strings parts;
  const auto mention = [&](change_kind kind, const std::string& what) {
    const auto rows = count(kind);
    if (rows > 0) parts.push_back(fmt::format("{} {} {}", rows, rows == 1 ? "row" : "rows", what));
  };
  const std::string limit = fmt::format("{:g}%", 100 * changes.threshold);
  mention(change_kind::slower, "got slower by more than " + limit);
  mention(change_kind::broken, "stopped being ok");
  mention(change_kind::vanished, "vanished");
  const bool has_regressed = !parts.empty();
  const bool lacks_samples = count(change_kind::too_few_samples) > 0;
  const auto doubtful = std::ranges::count_if(changes.changes, [&](const change& it) {
    return it.kind == change_kind::unsure && it.slowdown &&
           it.slowdown->high > 1 + changes.threshold;
  });
  const bool is_in_doubt = changes.is_gated && doubtful > 0;
  if (is_in_doubt) {
    parts.push_back(fmt::format("{} {} may or may not be slower by more than {}", doubtful,
                                doubtful == 1 ? "row" : "rows", limit));
  }
  if (parts.empty() && !lacks_samples)
    parts.push_back("No slowdown beyond " + limit + " was found");
  mention(change_kind::too_few_samples, "had too few samples to decide");
  mention(change_kind::faster, "got faster");

  gate_result result{.reason = join(parts, "; ") + ".",
                     .doubtful_rows = static_cast<std::size_t>(doubtful)};
  if (has_regressed) {
    result.outcome = gate_outcome::failed;
    result.exit_status = 1;
  } else if (lacks_samples || is_in_doubt) {
    result.outcome = gate_outcome::undecided;
    result.exit_status = lacks_samples ? 2 : changes.fails_if_unsure ? 1 : 0;
  }
  if (!changes.is_gated) result.exit_status = 0;
  return result;
}

strings unsettled_workloads(const comparison& changes) {
  const double limit = 1 + changes.threshold;
  strings names;
  for (const change& it : changes.changes) {
    if (!it.slowdown || it.slowdown->low > limit) continue;
    if (!it.slowdown->high || it.slowdown->high > limit) names.push_back(it.workload);
  }
  return names;
}

}  // namespace flagrace::results
