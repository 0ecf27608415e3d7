#include <algorithm>
#include <map>

#include "results/print/document/numbers.hpp"
#include "results/print/document/report.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {

markup layer_bars(const summary& results, const ranking& where) {
  // Narrower layers leave a gap; the table of layers has them all.
  constexpr double least_share = 0.002;
  std::map<std::string, markup> bars;
  for (const std::string& timer : where.timers) {
    const std::string name = timer.substr(timer.find('/') + 1);
    for (const row* it : results.rows_of(where, timer)) {
      if (!it->layer || it->layer->share < least_share) continue;
      const double time_ns = it->layer->share * where.layer_sum_ns.at(it->variant);
      bars[it->variant].add(R"(<span style="width:{:.2f}%" title="{} {}: {}, {}">{}</span>)",
                            100 * it->layer->share, name, it->layer->holds, time_text(time_ns),
                            share_text(it->layer->share), it->layer->share < 0.04 ? "" : name);
    }
  }
  markup lines;
  for (const row* it : results.fastest_first(where)) {
    if (!bars.contains(it->variant)) continue;
    const double sum_ns = where.layer_sum_ns.at(it->variant);
    lines.add(R"(<tr>{}{}<td class="plot wide"><div class="stack">{}</div></td></tr>)"
              "\n",
              variant_cell(it->variant, it->is_leader), number_cell(time_text(sum_ns), sum_ns),
              bars[it->variant]);
  }
  const markup headings(R"({}{}<th class="plot wide">share of each layer, first to last</th>)",
                        text_heading("variant"), number_heading("sum of layers"));
  return titled("Layers", "Timed in a pass of their own. Point at a layer for its time.",
                table_of("layers", headings, lines));
}

}  // namespace flagrace::results::html
