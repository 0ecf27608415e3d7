#include "results/print/document/changes.hpp"
#include "results/print/html/elements.hpp"
#include "results/print/html/sections.hpp"

namespace flagrace::results::html {

markup gate_panel(const comparison& changes, const gate_result& result) {
  document details;
  add_changes(details, in_order(changes.changes), changes);
  details.emplace_back(remarks_on(changes, result));
  const std::string word = word_for(result.outcome);
  return markup(R"(<section class="verdict {}"><div><p class="label">Gate</p><h2>{}</h2>)"
                R"(<p class="hint">{}</p><p>{}</p></div><footer>{}</footer></section>)"
                "\n",
                lower(word), word, title_of(changes).text, result.reason, as_html(details));
}

}  // namespace flagrace::results::html
