#include "tools/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/race/run_place.hpp"
#include "results/data/run_folder.hpp"
#include "results/print/document/numbers.hpp"
#include "support/error.hpp"
#include "support/system/signals.hpp"
#include "support/words.hpp"
#include "tools/explain/fault.hpp"
#include "tools/explain/repair.hpp"
#include "tools/explain/speed.hpp"

namespace flagrace::tools {
namespace {

matrix::variant variant_called(const std::string& name, const std::vector<matrix::variant>& all,
                               const matrix::variant& baseline, std::string_view option) {
  strings names;
  std::vector<matrix::variant> matching;
  for (const matrix::variant& each : all) {
    if (each.name == name) return each;
    names.push_back(each.name);
    if (matrix::matches_any({name}, each.name)) matching.push_back(each);
  }
  if (matching.size() > 1) {
    throw input_error(fmt::format("{}: \"{}\" matches {} variants", option, name, matching.size()),
                      fmt::format("name one, such as \"{}\"", matching[0].name));
  }
  if (!matching.empty()) return matching[0];
  // Flags that the matrix does not have, alone or after one of its backends and compilers.
  const std::size_t first_flag = name.starts_with('-') ? 0 : name.find(" -");
  for (matrix::variant made : first_flag == 0 ? std::vector{baseline} : all) {
    if (first_flag == std::string::npos) break;
    made.flags = split_words(name.substr(first_flag), option);
    made.pgo = false;
    made.name = matrix::variant_name(made);
    if (first_flag == 0 || made.name == name) return made;
  }
  throw input_error(
      fmt::format("{}: nothing is called \"{}\"", option, name),
      suggest(name, names) + "; or give just its flags, and any other compiler with --compiler");
}

/// Two variants with unsafe maths may agree, and both be wrong.
const matrix::variant& reference_for(const matrix::variant& against,
                                     const matrix::variant& baseline,
                                     const matrix::matrix_spec& spec) {
  const auto is_fast_math = [&](const matrix::variant& which) {
    return matrix::probe_compiler(which.compiler, which.flags, spec.folder).is_fast_math;
  };
  return is_fast_math(against) && !is_fast_math(baseline) ? baseline : against;
}

void require_explainable(const matrix::variant& which) {
  if (which.is_gpu() || which.is_peer()) {
    throw input_error(fmt::format("\"{}\" cannot be explained: {}", which.name,
                                  which.is_gpu() ? "only code for the CPU is taken apart"
                                                 : "it is a ready-made library"),
                      "name a variant of a CPU backend");
  }
}

}  // namespace

fs::path explain(const matrix::matrix_spec& spec, const explain_request& request,
                 const matrix::run_options& options, progress& report) {
  const double began = now_seconds();
  if (spec.asked.prebuilt)
    throw input_error("explain has to compile, and a bundle cannot", "run it where you built");
  if (!options.out.empty()) matrix::require_usable_folder(options.out, false);
  const std::vector<matrix::variant> all = matrix::expand_variants(spec);
  const matrix::variant& baseline =
      *std::ranges::find(all, matrix::baseline_of(spec, all), &matrix::variant::name);
  const matrix::variant variant = variant_called(request.variant, all, baseline, "--variant");
  const matrix::variant against = request.against.empty()
                                      ? baseline
                                      : variant_called(request.against, all, baseline, "--against");
  require_explainable(variant);
  require_explainable(against);
  if (variant.name == against.name) {
    throw input_error(fmt::format("\"{}\" cannot be explained against itself", variant.name),
                      "name another with --against, such as --against -O0");
  }

  race_setting setting{spec, options, options.budget_seconds.value_or(default_explain_seconds),
                       report};
  setting.options.budget_seconds = setting.seconds;
  std::optional<fault_findings> fault;
  bool is_emulated = false;
  {
    report.begin("checking", 0, " builds");
    trials session(spec, options, reference_for(against, baseline, spec), report);
    const trial_result first = session.find_fault(variant);
    if (first.is_faulty()) {
      report.say(fmt::format("{}: {}", variant.name, first.reason));
      fault = trace_fault(session, against, variant, first, true);
      fault->told.trials = session.notes();
    }
    report.end("checked " + results::counted(session.notes().size(), "build"));
    is_emulated =
        session.context().probe(variant).is_foreign || session.context().probe(against).is_foreign;
  }
  if (is_emulated && !fault) {
    throw error(fmt::format("there is no fault, and speed cannot be explained: {}",
                            results::emulation_reason),
                "explain it on an Arm machine");
  }

  results::explanation told = fault ? fault->told : results::explanation();
  told.kind = fault ? "wrong" : "speed";
  told.variant = variant.name;
  told.against = against.name;
  std::vector<matrix::variant> raced = {against, variant};
  if (fault)
    raced = {against, variant,
             first_right_repair(setting, against, fault->repairs).value_or(variant)};
  side_race race(setting, raced, true);
  if (!fault) {
    explain_speed(setting, race, against, variant, told);
  } else if (race.fault_of(variant.name).empty()) {
    told = {.kind = told.kind,
            .variant = told.variant,
            .against = told.against,
            .workload = told.workload,
            .notes = {"The fault comes and goes: the same build passed a later check. So no trial "
                      "proves anything."},
            .symptom = told.symptom,
            .sanitizers = told.sanitizers,
            .trials = told.trials};
  } else if (raced.back().name != variant.name) {
    told.repair = describe_repair(setting, race, against, variant, raced.back(), told);
  } else if (!fault->repairs.empty()) {
    told.notes.emplace_back("There is no repair: without these flags, it fails another workload.");
  }
  if (is_emulated)
    told.notes.push_back(fmt::format("No speed is compared: {}.", results::emulation_reason));
  told.seconds = now_seconds() - began;

  results::run_info info = results::read_run_info(race.run().folder());
  info.explanation = std::move(told);
  results::write_run_info(race.run().folder(), info);
  return race.run().folder();
}

std::vector<results::file_flags> safe_file_flags(const matrix::matrix_spec& spec,
                                                 const matrix::variant& base,
                                                 const matrix::variant& fast,
                                                 const matrix::run_options& options,
                                                 progress& report) {
  trials session(spec, options, base, report);
  try {
    const trial_result first = session.find_fault(fast);
    if (!first.is_faulty()) return {};
    const fault_findings found = trace_fault(session, base, fast, first, false);
    if (!found.repairs.empty()) return added_file_flags(found.repairs[0], fast);
  } catch (const error& obstacle) {
    // The search meets it again, and rejects those variants.
    report.detail(obstacle.what());
  }
  return {};
}

}  // namespace flagrace::tools
