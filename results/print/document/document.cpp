#include "results/print/document/document.hpp"

#include <algorithm>

namespace flagrace::results {

void add_table(document& to, table content) {
  for (strings& cells : content.rows) cells.resize(content.columns.size());
  for (std::size_t at = content.columns.size(); at-- > 0;) {
    const auto is_blank = [&](const strings& cells) { return cells[at].empty(); };
    if (!std::all_of(content.rows.begin(), content.rows.end(), is_blank)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(at);
    content.columns.erase(content.columns.begin() + offset);
    for (strings& cells : content.rows) cells.erase(cells.begin() + offset);
  }
  if (content.columns.size() > 1) to.emplace_back(std::move(content));
}

}  // namespace flagrace::results
