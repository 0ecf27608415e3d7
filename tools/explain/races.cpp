#include "tools/explain/races.hpp"

#include "results/data/run_folder.hpp"

namespace flagrace::tools {
namespace {

const results::row* timed_row(const results::summary& tables, const std::string& workload,
                              const std::string& variant) {
  for (const results::ranking& where : tables.rankings) {
    if (where.workload != workload) continue;
    const results::row* found = tables.find(where, where.timer, variant);
    return found != nullptr && found->speedup ? found : nullptr;
  }
  return nullptr;
}

}  // namespace

matrix::run_options in_scratch(matrix::run_options options, const scratch_folder& scratch) {
  options.out = scratch / "run";
  return options;
}

side_race::side_race(const race_setting& setting, const std::vector<matrix::variant>& variants,
                     bool is_published, const std::string& unchecked)
    : run_(setting.spec.narrowed_to(variants.at(0), variants),
           is_published ? setting.options : in_scratch(setting.options, scratch_.emplace()),
           setting.report) {
  run_.build();
  if (!unchecked.empty()) run_.leave_unchecked(unchecked, "it is known to be wrong");
  run_.check();
  run_.race(setting.seconds);
  measured_ = results::load_run(run_.folder());
  tables_ = results::summarize(measured_);
}

const results::row* side_race::row_of(const std::string& workload,
                                      const std::string& variant) const {
  return timed_row(tables_, workload, variant);
}

std::optional<results::ratio> side_race::speedup(const std::string& workload,
                                                 const std::string& variant,
                                                 const std::string& over) const {
  if (row_of(workload, variant) == nullptr || row_of(workload, over) == nullptr)
    return std::nullopt;
  const results::summary tables = results::summarize(measured_, {.baseline = over});
  const results::row* found = timed_row(tables, workload, variant);
  return found != nullptr ? found->speedup : std::nullopt;
}

std::string side_race::fault_of(const std::string& variant) const {
  const results::check_record* fault = run_.fault_of(variant);
  if (fault == nullptr) return {};
  const bool is_timed = std::ranges::any_of(tables_.rankings, [&](const results::ranking& where) {
    return row_of(where.workload, variant) != nullptr;
  });
  return fault->outcome == results::status::skipped && is_timed ? "" : fault->reason;
}

}  // namespace flagrace::tools
