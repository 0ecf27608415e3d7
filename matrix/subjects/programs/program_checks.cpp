// Whether a variant's program is right: by its own assertions, by `check_command`, and by its
// output.

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/programs/program_subject.hpp"
#include "matrix/subjects/runner/timed_program.hpp"

namespace flagrace::matrix {

check_result program_subject::check(const workload& work, const variant& which,
                                    const runner_options& options, const fs::path& dump) {
  const opened_launch& each = launch_of(work, which);
  const opened_variant& programs = opened(which);
  const origin& from = origins_.at(work.info.name);
  const bool has_asserted = each.raced->check(from.own, options);
  // The rest is the same for all benchmarks of one program.
  const std::pair key(which.name, from.launch);
  if (!checked_.contains(key)) checked_[key] = check_launch(programs, from, options, dump);
  results::check_record record = checked_.at(key);
  if (has_asserted && !record.checked) record = {.checked = true};
  return {record};
}

results::check_record program_subject::check_launch(const opened_variant& programs,
                                                    const origin& from,
                                                    const runner_options& options,
                                                    const fs::path& dump) {
  const opened_launch& each = programs.launches.at(from.launch);
  const bool is_whole = !from.own.program.value().is_benchmark;
  const bool has_line = each.how.check_output.has_value();
  if (is_whole && has_line) run_alone(each.raced->run_of(from.own, {}, {}), options);
  const std::string output = is_whole || has_line ? output_of(programs, from, options).out : "";
  if (!dump.empty() && (is_whole || has_line)) write_file(dump / "stdout.txt", output);

  results::check_record record{.checked = passes_check_command(programs, options)};
  if (!record.checked)
    record.reason =
        programs.given.check_command ? "check_command ran no tests" : programs.given.lack_of_checks;
  if (has_line || (is_whole && outputs_.checks_stdout()))
    outputs_.judge(expected_of(from, options), programs.which.name, output, record);
  return record;
}

bool program_subject::passes_check_command(const opened_variant& programs,
                                           const runner_options& options) {
  const std::optional<program>& line = programs.given.check_command;
  return line && gate_.passes(programs.which, *line, options.timeout_seconds);
}

finished_run program_subject::output_of(const opened_variant& programs, const origin& from,
                                        const runner_options& options) const {
  const opened_launch& each = programs.launches.at(from.launch);
  if (each.fault) throw variant_fault(*each.fault);
  if (!each.how.check_output) {
    plain_run what = each.raced->run_of(from.own, {}, {});
    what.output_matters = nullptr;
    finished_run run = timed_program(what, options).finish();
    what.read(run);
    return run;
  }
  const std::string& line = each.how.check_output->arguments.back();
  finished_run run =
      timed_program({.call = *each.how.check_output, .description = line}, options).finish();
  if (run.problem.empty()) return run;
  throw variant_fault("check_output " + run.problem, line + '\n' + last_words(run.err));
}

/// That of the first variant that runs, the baseline first, then the emulated ones, and those with
/// unsafe maths last. It comes from runs of its own, so that variant is checked against itself.
const expected_output& program_subject::expected_of(const origin& from,
                                                    const runner_options& options) {
  if (expected_.contains(from.launch)) return expected_.at(from.launch);
  std::vector<const opened_variant*> candidates;
  candidates.reserve(variants_.size());
  for (const opened_variant& each : variants_) candidates.push_back(&each);
  std::ranges::stable_sort(candidates, {}, [&](const opened_variant* each) {
    const compiler_probe& probe = context_.probe(each->which);
    return std::pair(probe.is_fast_math, probe.is_foreign);
  });
  for (const opened_variant* each : candidates) {
    try {
      passes_check_command(*each, options);
      const expected_output expected =
          outputs_.expect(each->which.name, [&] { return output_of(*each, from, options); });
      if (!expected.note.empty())
        add_note(each->launches.at(from.launch).how.name + ": " + expected.note);
      return expected_[from.launch] = expected;
    } catch (const variant_fault& fault) {
      context_.report.detail(fmt::format("{}: {}", each->which.name, fault.what()));
    }
  }
  throw variant_fault("it fails when it is run again");
}

}  // namespace flagrace::matrix
