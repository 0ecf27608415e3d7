#include "results/decide/decided.hpp"

#include "support/error.hpp"

namespace flagrace::results {

decided_summary decide(summary results) {
  decided_summary decided{std::move(results)};
  try {
    if (decided.context.variants.size() > 1) decided.advice = choose(decided);
  } catch (const error& refusal) {
    decided.refusal = refusal.what();
  }
  return decided;
}

decided_summary decide(const measurements& data, const summary_options& options) {
  decided_summary decided = decide(summarize(data, options));
  const bool is_whole = options.variants.empty() && data.sources == 1;
  if (data.info.search && decided.advice.overall && is_whole) {
    decided.search =
        judge_search(data, options, *decided.advice.overall, decided.context.rules.margin);
  }
  const verdict_rules& rules = data.info.rules;
  if (!rules.fail_if_slower) return decided;
  decided.gate = gate(decided.changes.emplace(
      compare_revisions(data, {rules.fail_if_slower, options, rules.fail_if_unsure})));
  // The race ends when the gate is settled, so more time would not go to the order of the leaders.
  for (ranking& each : decided.rankings) each.seconds_to_settle.reset();
  return decided;
}

}  // namespace flagrace::results
