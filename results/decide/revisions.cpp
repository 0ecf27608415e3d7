// The revisions of one run, each against the first.

#include <algorithm>
#include <map>

#include "results/decide/change.hpp"
#include "support/error.hpp"

namespace flagrace::results {
comparison compare_revisions(const measurements& data, const compare_options& options) {
  strings revisions;
  strings titles;
  std::map<std::string, std::string> first_of;
  for (const variant_info& variant : data.info.variants) {
    if (!contains(revisions, variant.revision)) {
      revisions.push_back(variant.revision);
      titles.push_back(variant.revision.empty() ? "the working tree" : variant.revision);
      if (!variant.commit.empty() && !variant.commit.starts_with(variant.revision)) {
        titles.back() += " (" + variant.commit.substr(0, 12) + ')';
      }
    }
    if (variant.revision == revisions[0]) first_of[variant.twin_name()] = variant.name;
  }
  if (revisions.size() < 2) {
    throw input_error("there are no revisions to compare",
                      R"(add --revision main --revision HEAD, or compare two runs with )"
                      "`flagrace compare OLD NEW`");
  }

  const side run{data, summarize(data, options.selection)};
  change_list changes(run, run, true);
  for (const ranking& where : run.results.rankings) {
    for (const variant_info& variant : run.results.context.variants) {
      if (variant.revision == revisions[0]) continue;
      const row* was = run.results.find(where, where.timer, first_of[variant.twin_name()]);
      const row* is = run.results.find(where, where.timer, variant.name);
      if (was != nullptr && is != nullptr) {
        changes.add_match(where, *was, where, *is);
      } else if (is != nullptr) {
        changes.add_alone(where, *is, change_kind::added);
      } else if (was != nullptr) {
        const bool is_loss = was->outcome == status::ok;
        changes.add_alone(where, *was, is_loss ? change_kind::vanished : change_kind::removed);
      }
    }
  }
  comparison whole = std::move(changes).finish(options);
  whole.old_name = titles[0];
  whole.new_name = join({titles.begin() + 1, titles.end()}, ", ");
  if (data.is_partial) whole.warnings.emplace_back("The run did not finish.");
  return whole;
}

}  // namespace flagrace::results
