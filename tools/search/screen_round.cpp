#include "tools/search/screen_round.hpp"

#include <algorithm>

#include "support/hash.hpp"
#include "support/system/signals.hpp"

namespace flagrace::tools {
namespace {

class round_under_way {
 public:
  round_under_way(matrix::run& stage, const std::vector<matrix::variant>& variants,
                  round_setting& setting)
      : stage_(stage), variants_(variants), setting_(setting) {}

  stored_round run() {
    const double start = now_seconds();
    stage_.build();
    for (const matrix::variant& which : variants_) describe_build(which);
    const double build_seconds = now_seconds() - start;

    matrix::screening_plan plan = setting_.plan;
    // Timing is worth as much as building, where that is slow.
    plan.seconds = std::max(plan.seconds, build_seconds / 3);
    enter(plan);
    matrix::screening_result screened;
    if (plan.entrants.size() > 1) {
      screened = stage_.screen(plan);
      round_.block_seconds = screened.block_seconds;
      round_.trial_seconds = screened.trial_seconds;
      if (!screened.methods.empty()) setting_.plan.methods = screened.methods;
    } else {
      screened.checked = plan.known_right;
      for (const std::string& name : plan.entrants) screened.gains[name] = {};
    }
    for (std::size_t i = 0; i < variants_.size(); ++i) describe_result(i, plan, screened);
    share_out(build_seconds, now_seconds() - start - build_seconds);
    return round_;
  }

 private:
  void describe_build(const matrix::variant& which) {
    candidate_build& build = round_.builds.emplace_back(candidate_build{which.name});
    std::string& fault = round_.result.of.emplace_back().fault;
    std::string code = which.backend_name;
    for (const matrix::built_module& module : stage_.modules()) {
      if (module.record.variant != which.name) continue;
      results::variant_info info = which.info();
      module.compiler.describe(info);
      info.project_flags = module.project_flags;
      const std::string breach = results::breach_of(setting_.allowed, info, {});
      if (!breach.empty()) fault = "it " + breach;
      if (!module.is_ok()) fault = module.record.reason;
      code += module.record.code_hash.empty() ? which.name : module.record.code_hash;
      build.seconds += module.record.seconds.value_or(0);
    }
    if (fault.empty()) build.code = hash_of(code);
  }

  /// One variant for each code.
  void enter(matrix::screening_plan& plan) {
    for (std::size_t i = 0; i < variants_.size(); ++i) {
      const auto& [name, code, seconds] = round_.builds[i];
      const bool is_known =
          setting_.purpose == round_purpose::explore && i > 0 && setting_.timed_code.contains(code);
      if (code.empty() || is_known || entrant_of_.contains(code)) continue;
      if (setting_.purpose == round_purpose::compare && !setting_.right_code.contains(code)) {
        const double start = now_seconds();
        const bool is_right = stage_.passes_check(name);
        // The first check also finds what output to expect.
        round_.check_seconds = now_seconds() - start;
        if (!is_right) continue;
      }
      if (setting_.purpose == round_purpose::compare || setting_.right_code.contains(code))
        plan.known_right.push_back(name);
      entrant_of_[code] = name;
      plan.entrants.push_back(name);
    }
  }

  void describe_result(std::size_t at, const matrix::screening_plan& plan,
                       const matrix::screening_result& screened) {
    candidate_result& result = round_.result.of[at];
    const auto& [own_name, code, seconds] = round_.builds[at];
    if (code.empty()) return;
    const bool has_entrant = entrant_of_.contains(code);
    const std::string& name = has_entrant ? entrant_of_[code] : own_name;
    result.is_same_code = at > 0 && has_entrant && name == variants_[0].name;
    const auto gain = screened.gains.find(name);
    if (gain == screened.gains.end()) {
      const results::check_record* fault = stage_.fault_of(name);
      result.is_wrong = fault != nullptr && fault->outcome == results::status::wrong;
      if (fault != nullptr) result.fault = (result.is_wrong ? "it is wrong: " : "") + fault->reason;
      if (fault == nullptr && name == variants_[0].name && plan.entrants.size() > 1)
        result.fault = "it could not be timed";
      return;
    }
    if (setting_.purpose == round_purpose::explore && name != own_name) return;
    result.gain = gain->second;
    result.is_right = contains(screened.checked, name);
  }

  /// A variant's part of the building goes by how long its own steps took.
  void share_out(double build_seconds, double other_seconds) {
    double own = 0;
    double anew = 0;
    for (const matrix::built_module& module : stage_.modules()) {
      own += module.record.seconds.value_or(0);
      anew += module.record.was_cached ? 0 : module.record.seconds.value_or(0);
    }
    const double overlap = anew > 0.2 * own ? std::min(build_seconds / anew, 1.2) : 1;
    const auto count = static_cast<double>(variants_.size());
    for (std::size_t i = 0; i < variants_.size(); ++i)
      round_.result.of[i].seconds = overlap * round_.builds[i].seconds + other_seconds / count;
  }

  matrix::run& stage_;
  const std::vector<matrix::variant>& variants_;
  round_setting& setting_;
  stored_round round_;
  /// By code.
  text_map entrant_of_;
};

}  // namespace

stored_round screen_round(matrix::run& stage, const std::vector<matrix::variant>& variants,
                          round_setting& setting) {
  return round_under_way(stage, variants, setting).run();
}

}  // namespace flagrace::tools
