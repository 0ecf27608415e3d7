// The revisions of one run, each against the first.

#include <algorithm>
#include <map>

#include "results/decide/change.hpp"
#include "support/error.hpp"

namespace flagrace::results {
namespace {

/// What a variant's name has in common with its twins at other revisions.
std::string without_revision(const variant_info& variant) {
  const std::string suffix = " @" + variant.revision;
  const std::size_t cut = variant.name.ends_with(suffix) ? suffix.size() : 0;
  return variant.name.substr(0, variant.name.size() - cut);
}

}  // namespace

comparison compare_revisions(const measurements& data, const compare_options& options) {
  strings revisions;
  std::map<std::string, std::string> first_of;
  for (const variant_info& variant : data.info.variants) {
    if (!contains(revisions, variant.revision)) revisions.push_back(variant.revision);
    if (variant.revision == revisions[0]) first_of[without_revision(variant)] = variant.name;
  }
  if (revisions.size() < 2) {
    throw input_error("there are no revisions to compare",
                      R"(add revisions = ["main", "HEAD"] to the matrix, or compare two runs with )"
                      "`flagrace compare OLD NEW`");
  }

  const side run{data, summarize(data, options.selection)};
  change_list changes(run, run, true);
  for (const ranking& where : run.results.rankings) {
    for (const variant_info& variant : run.results.context.variants) {
      if (variant.revision == revisions[0]) continue;
      const row* was = run.results.find(where, where.timer, first_of[without_revision(variant)]);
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
  std::replace(revisions.begin(), revisions.end(), std::string(), std::string("the working tree"));
  whole.old_name = revisions[0];
  whole.new_name = join({revisions.begin() + 1, revisions.end()}, ", ");
  if (data.is_partial) whole.warnings.emplace_back("The run did not finish.");
  return whole;
}

}  // namespace flagrace::results
