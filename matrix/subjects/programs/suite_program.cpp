#include "matrix/subjects/programs/suite_program.hpp"

#include "matrix/subjects/runner/timed_program.hpp"
#include "results/stats/statistics.hpp"

namespace flagrace::matrix {
namespace {

using results::status;

/// The time that the harness itself would show: the mean that it gives, or its samples' median.
std::optional<results::sample_record> sample_in(const suite_findings& run,
                                                const std::string& name) {
  const auto found = run.found.data.measured.find({name, results::total_timer});
  if (found == run.found.data.measured.end()) return std::nullopt;
  const results::series& measured = found->second;
  const results::spread times =
      results::spread_of(measured, results::metric::real).times.value_or(results::spread{});
  const std::uint64_t items =
      measured.reported.empty() ? 1 : std::max<std::uint64_t>(measured.reported[0].items, 1);
  return results::sample_record{
      .items = items, .real_ns = times.median.value_or(times.mean) * static_cast<double>(items)};
}

run_result result_in(const suite_findings& run, const std::string& name) {
  if (run.fault) return {.fault = run.fault};
  for (const results::check_record& fault : run.found.data.checks) {
    if (fault.workload == name) return {.fault = variant_fault(fault.reason, "", fault.outcome)};
  }
  const std::optional<results::sample_record> sample = sample_in(run, name);
  if (sample && sample->real_ns > 0.0) return {{*sample}};
  return {.fault = variant_fault(sample ? "its time is 0: the compiler may have removed the code"
                                        : "this variant does not run the benchmark",
                                 "", status::skipped)};
}

}  // namespace

std::vector<workload> suite_program::list(bool /*ignores_filter*/) {
  surveyed_ = survey();
  std::vector<workload> all;
  for (const results::workload_info& info : surveyed_.found.data.info.workloads) {
    all.push_back(
        {.info = info,
         .program = program_traits{.is_benchmark = true, .has_own_clock = true, .suite = 0}});
  }
  if (const auto& fault = surveyed_.fault; fault && all.empty()) throw variant_fault(*fault);
  return all;
}

bool suite_program::check(const workload& work, const runner_options& /*options*/) const {
  if (const auto fault = result_in(surveyed_, work.info.name).fault) throw variant_fault(*fault);
  return surveyed_.has_passed_assertions;
}

suite_run suite_program::suite_run_of(const std::vector<workload>& some,
                                      const fs::path& file) const {
  suite_run made = run_for(some);
  if (!file.empty()) made.what.call.arguments[0] = file;
  made.read = [this, some](const finished_run& run) {
    const suite_findings findings = read(run);
    std::vector<run_result> all;
    all.reserve(some.size());
    for (const workload& work : some) all.push_back(result_in(findings, work.info.name));
    return all;
  };
  return made;
}

plain_run suite_program::run_of(const workload& work, std::optional<double> /*seconds*/,
                                const fs::path& file) const {
  suite_run one = suite_run_of({work}, file);
  one.what.read = [read_all = one.read](const finished_run& run) {
    run_result result = read_all(run).at(0);
    if (result.fault) throw variant_fault(*result.fault);
    return std::move(result.taken);
  };
  return one.what;
}

finished_run suite_program::run_once(const plain_run& what) const {
  return timed_program(what, {.timeout_seconds = call_.timeout_seconds}).finish();
}

double suite_program::surveyed_ns(const std::string& name) const {
  const std::optional<results::sample_record> sample = sample_in(surveyed_, name);
  return sample ? results::timing_of(*sample).real_ns : 0;
}

}  // namespace flagrace::matrix
