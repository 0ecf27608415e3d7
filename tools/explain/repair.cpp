#include "tools/explain/repair.hpp"

#include <algorithm>

namespace flagrace::tools {

std::optional<matrix::variant> first_right_repair(const race_setting& setting,
                                                  const matrix::variant& against,
                                                  const std::vector<matrix::variant>& repairs) {
  for (const matrix::variant& repair : repairs) {
    setting.report.say("checking the repair, " + repair.name);
    const scratch_folder scratch;
    progress silent;
    matrix::run check(setting.spec.narrowed_to(against, {repair}),
                      in_scratch(setting.options, scratch), silent);
    check.build();
    check.check();
    const results::check_record* fault = check.fault_of(repair.name);
    if (fault == nullptr || fault->outcome == results::status::skipped) return repair;
    setting.report.say("it fails: " + fault->reason);
  }
  return std::nullopt;
}

std::vector<results::file_flags> added_file_flags(const matrix::variant& repair,
                                                  const matrix::variant& wrong) {
  return {repair.file_flags.begin() + static_cast<std::ptrdiff_t>(wrong.file_flags.size()),
          repair.file_flags.end()};
}

results::repair_info describe_repair(race_setting setting, const side_race& race,
                                     const matrix::variant& against, const matrix::variant& wrong,
                                     const matrix::variant& repair,
                                     const results::explanation& told) {
  results::repair_info info{repair.name, repair.flags, added_file_flags(repair, wrong),
                            race.fault_of(repair.name)};
  const results::row* row = race.row_of(told.workload, repair.name);
  if (row == nullptr || repair.name == against.name) return info;
  info.speedup = row->speedup;
  // One that crashes or hangs has no speed.
  if (race.run().fault_of(wrong.name)->outcome != results::status::wrong) return info;

  setting.report.say("timing the wrong variant, to see what the repair gives up");
  setting.spec = setting.spec.narrowed_to(told.workload);
  const side_race all(setting, {against, repair, wrong}, false, wrong.name);
  const auto mended = all.speedup(told.workload, repair.name, against.name);
  info.wrong_speedup = all.speedup(told.workload, wrong.name, against.name);
  if (!mended || !info.wrong_speedup) return info;
  // The figures that stand side by side come from one race.
  info.speedup = mended;
  const double gain = info.wrong_speedup->value - 1;
  const auto is_precise = [&](const results::ratio& it) {
    return it.value - it.low.value_or(0) < 0.2 * gain;
  };
  if (gain > setting.options.rules.margin && is_precise(*mended) && is_precise(*info.wrong_speedup))
    info.share_kept = std::clamp((mended->value - 1) / gain, 0.0, 1.0);
  return info;
}

}  // namespace flagrace::tools
