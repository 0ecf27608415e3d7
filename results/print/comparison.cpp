#include <fmt/core.h>

#include <algorithm>

#include "results/print/document/changes.hpp"
#include "results/print/document/document.hpp"
#include "results/print/document/numbers.hpp"
#include "results/print/printers.hpp"

namespace flagrace::results {
namespace {

/// Beyond this, Markdown folds away the rows that need no attention.
constexpr std::size_t most_unfolded_rows = 20;
/// A comment on a pull request is limited in length.
constexpr std::size_t most_folded_rows = 200;

}  // namespace

std::string print_comparison_text(const comparison& changes, const gate_result& result) {
  document content{title_of(changes)};
  add_changes(content, in_order(changes.changes), changes);
  content.insert(content.end(), {remarks_on(changes, result), outcome_of(changes, result)});
  return as_console(content);
}

std::string print_comparison_markdown(const comparison& changes, const gate_result& result) {
  std::vector<change> shown = in_order(changes.changes);
  std::vector<change> quiet;
  if (shown.size() > most_unfolded_rows) {
    const auto first_quiet =
        std::ranges::find_if(shown, [](const change& it) { return it.kind > change_kind::faster; });
    quiet.assign(first_quiet, shown.end());
    shown.erase(first_quiet, shown.end());
  }
  document content{title_of(changes), outcome_of(changes, result)};
  add_changes(content, shown, changes);
  std::string text = as_markdown(content);
  if (!quiet.empty()) {
    document rest;
    const std::size_t count = quiet.size();
    quiet.resize(std::min(count, most_folded_rows));
    add_changes(rest, quiet, changes);
    if (count > quiet.size()) {
      rest.emplace_back(paragraph{fmt::format("The console format lists all {}.", count)});
    }
    text += fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n",
                        counted(count, "other row"), as_markdown(rest));
  }
  text += '\n' + as_markdown({remarks_on(changes, result)});

  // In a pull request, `@main` would notify whoever has that name. A zero-width space prevents it.
  std::string quieted;
  for (const char letter : text) quieted += letter == '@' ? "@&#8203;" : std::string(1, letter);
  return quieted;
}

}  // namespace flagrace::results
