#include "results/summary/overview.hpp"

#include <algorithm>

#include "results/stats/speedups.hpp"

namespace flagrace::results {

overview overview_of(const summary& results) {
  overview whole;
  std::map<std::string, variant_overview> by_name;
  std::map<std::string, std::vector<weighted_ratio>> speedups_of;
  for (const ranking& where : results.rankings) {
    for (const row* it : results.rows_of(where)) {
      if (it->outcome != status::ok) ++by_name[it->variant].not_ok;
      if (!it->speedup || !it->verdict || !where.replaced_baseline.empty()) continue;
      ++by_name[it->variant].verdicts[*it->verdict];
      speedups_of[it->variant].push_back({*it->speedup, 1});
      if (it->verdict == verdict::faster) whole.gains.push_back(it);
      if (it->verdict == verdict::slower) whole.losses.push_back(it);
    }
  }
  for (const variant_info& variant : results.context.variants) {
    variant_overview& entry = whole.variants.emplace_back(by_name[variant.name]);
    entry.variant = variant.name;
    const std::vector<weighted_ratio>& own = speedups_of[variant.name];
    entry.left_out = results.rankings.size() - own.size() - entry.not_ok;
    if (own.empty()) continue;
    const ratio& mean = entry.mean.emplace(mean_over_workloads(own));
    entry.verdict = entry.verdicts.contains(verdict::baseline)
                        ? verdict::baseline
                        : judge(mean, results.context.rules.margin);
  }
  std::ranges::stable_sort(whole.variants, std::greater(), [&](const variant_overview& it) {
    return std::pair(speedups_of[it.variant].size(), it.mean.value_or(ratio{}).value);
  });
  const auto size = [](const row* it) { return it->speedup.value_or(ratio{}).value; };
  std::ranges::stable_sort(whole.gains, std::greater(), size);
  std::ranges::stable_sort(whole.losses, std::less(), size);
  return whole;
}

}  // namespace flagrace::results
