#include "results/decide/search_outcome.hpp"

#include <cmath>

namespace flagrace::results {
namespace {

/// To say that nothing helps, a gain of this size must be ruled out.
constexpr double telling_gain = 0.05;

/// Empty unless every module of the variant has a hash.
std::string code_of(const measurements& data, const std::string& variant) {
  std::string code;
  for (const build_record& build : data.builds) {
    if (build.variant != variant) continue;
    if (build.code_hash.empty()) return {};
    code += build.code_hash;
  }
  return code;
}

search_rival meet(const measurements& data, summary_options options, const std::string& chosen,
                  const std::string& rival) {
  options.baseline = rival;
  const summary tables = summarize(data, options);
  std::vector<weighted_ratio> parts;
  for (const ranking& where : tables.rankings) {
    const row* ours = tables.find(where, where.timer, chosen);
    if (ours == nullptr || !ours->speedup) continue;
    if (where.baseline != rival) {
      const row* theirs = tables.find(where, where.timer, rival);
      return {rival, {}, theirs != nullptr ? theirs->reason : "it was not timed"};
    }
    parts.push_back({*ours->speedup});
  }
  const std::string code = code_of(data, rival);
  if (parts.empty() || (!code.empty() && code == code_of(data, chosen))) return {rival};
  return {rival, mean_over_workloads(parts)};
}

}  // namespace

search_outcome judge_search(const measurements& data, const summary_options& options,
                            const choice& made, double margin) {
  search_outcome outcome;
  bool is_find_ahead = false;
  for (const variant_info& other : data.info.variants) {
    if (other.name == made.variant.name) continue;
    const std::optional<ratio> gain =
        outcome.rivals.emplace_back(meet(data, options, made.variant.name, other.name)).gain;
    if (!gain) continue;
    const double possible = gain->low ? 1 / *gain->low - 1 : INFINITY;
    if (possible > outcome.possible_gain.value_or(margin)) {
      outcome.threat = other.name;
      outcome.possible_gain = possible;
    }
    if (data.info.search && other.name == data.info.search->variant)
      is_find_ahead = 1 / gain->value > 1 + margin;
  }
  using enum search_outcome::kind;
  if (made.variant.name != made.baseline) {
    if (judge(made.gain, margin) == verdict::faster && !outcome.possible_gain)
      outcome.result = ship;
  } else if (!is_find_ahead &&
             outcome.possible_gain.value_or(0) <= std::max(telling_gain, margin)) {
    outcome.result = nothing;
  }
  return outcome;
}

}  // namespace flagrace::results
