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
  if (timed + count(change_kind::broken) == 0) {
    return {2, "Nothing is comparable: no row that was ok on the old side has a match."};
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
  const bool is_undecided = count(change_kind::too_few_samples) > 0;
  if (!has_regressed && !is_undecided)
    parts.push_back("No slowdown beyond " + limit + " was found");
  mention(change_kind::too_few_samples, "had too few samples to decide");
  mention(change_kind::faster, "got faster");

  const int exit_status = !changes.is_gated ? 0 : has_regressed ? 1 : is_undecided ? 2 : 0;
  const auto doubtful = std::ranges::count_if(changes.changes, [&](const change& it) {
    return it.kind == change_kind::unsure && it.slowdown &&
           it.slowdown->high > 1 + changes.threshold;
  });
  return {exit_status, join(parts, "; ") + ".", static_cast<std::size_t>(doubtful)};
}

}  // namespace flagrace::results
