// What must hold for a run to go on, and what it tries again.

#include <fmt/core.h>

#include "matrix/build/failures.hpp"
#include "matrix/race/run.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"

namespace flagrace::matrix {

using results::status;

void run::refuse_change(const std::string& what) const {
  throw input_error(
      fmt::format("cannot resume {}: the {} changed since it began", folder_.string(), what),
      "undo the change, or start a new run; `flagrace collate` still reads this one");
}

void run::require_unchanged(const std::string& what, const std::string& fingerprint) {
  if (info_.fingerprints.try_emplace(what, fingerprint).first->second != fingerprint)
    refuse_change(what);
}

void run::require_same_builds() {
  std::map<std::string, std::set<std::string>> all;
  bool is_older_run = false;
  for (built_module& module : modules_) {
    const results::build_record* stored =
        store_->build_of(module.record.module, module.record.variant);
    const bool was_built = stored != nullptr && stored->outcome == status::ok;
    if (was_built && !module.is_ok()) {
      throw error(fmt::format(R"("{}" was built when the run began, and is not now: {})",
                              module.record.variant, module.record.reason),
                  "undo any change to its sources or tools");
    }
    text_map& own = module.record.fingerprints;
    own = {{"compilers", module.compiler.identity}, {"sources", module.sources_hash}};
    is_older_run = is_older_run || (was_built && stored->fingerprints.empty());
    for (const auto& [what, fingerprint] : own) {
      all[what].insert(fingerprint);
      if (was_built && stored->fingerprints.contains(what) &&
          stored->fingerprints.at(what) != fingerprint)
        refuse_change(what);
    }
  }
  // These tell pooled runs apart. A build that failed for a passing reason changes them too.
  for (const auto& [what, each] : all) {
    if (!is_older_run) info_.fingerprints.erase(what);
    require_unchanged(what, hash_of(join({each.begin(), each.end()}, " ")));
  }
}

void run::require_built_files() const {
  fs::path lost = cache_.lost_entry();
  for (const built_module& module : modules_) {
    std::error_code ignored;
    for (const fs::path& file : module.files) {
      if (!fs::exists(file, ignored)) lost = file;
    }
  }
  if (lost.empty()) return;
  throw error(fmt::format("{} was deleted during the run", lost.string()),
              "leave the cache alone while flagrace runs");
}

bool run::needs_check(const workload& work, const variant& which) const {
  const results::check_record* check = store_->check_of(work, which);
  return check == nullptr || store_->is_older_than_build(work, which) ||
         (check->outcome == status::failed && may_be_the_machines(check->reason));
}

}  // namespace flagrace::matrix
