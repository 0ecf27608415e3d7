#include "matrix/subjects/benchmark/benchmark_result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/import/gbench.hpp"
#include "results/print/document/numbers.hpp"
#include "results/stats/statistics.hpp"
#include "support/error.hpp"

namespace flagrace::matrix {
namespace {

/// The mean of the benchmark's repetitions, of which it may insist on several.
std::optional<results::sample_record> sample_of(const results::series& measured) {
  results::sample_record sample{.items = 0, .real_ns = 0, .cpu_ns = 0};
  for (const results::timing& each : measured.unpaired) {
    sample.items += each.items;
    *sample.real_ns += each.real_ns * static_cast<double>(each.items);
    *sample.cpu_ns += each.cpu_ns * static_cast<double>(each.items);
  }
  if (std::isnan(*sample.cpu_ns)) sample.cpu_ns.reset();
  if (sample.items > 0) return sample;
  if (measured.reported.empty() || !measured.reported[0].real_ns) return std::nullopt;
  const results::aggregates& given = measured.reported[0];
  return results::sample_record{
      .real_ns = given.real_ns->mean,
      .cpu_ns = given.cpu_ns ? std::optional(given.cpu_ns->mean) : std::nullopt};
}

results::sample_record reported_sample(const benchmark_id& benchmark, std::string report) {
  // Google Benchmark copies a name's bytes into its JSON, whether they are UTF-8 or not.
  if (printable(benchmark.name) != benchmark.name) {
    std::replace_if(
        report.begin(), report.end(), [](unsigned char byte) { return byte > 127; }, '?');
  }
  results::imported_file imported("its results");
  try {
    results::import_gbench_report(report, imported);
  } catch (const input_error& problem) {
    throw variant_fault(problem.what(), report);
  }
  const results::measurements& found = imported.data;
  if (const auto& namesakes = found.info.workloads; !namesakes.empty()) {
    const std::string& name = namesakes[std::min(benchmark.namesakes, namesakes.size() - 1)].name;
    for (const results::check_record& fault : found.checks) {
      if (fault.workload != name) continue;
      const bool is_error = fault.outcome == results::status::failed;
      throw variant_fault(
          fmt::format("the benchmark {}: {}", is_error ? "reported an error" : "skipped itself",
                      fault.reason),
          is_error ? report : "", fault.outcome);
    }
    for (const auto& [key, measured] : found.measured) {
      if (key.workload != name) continue;
      std::optional<results::sample_record> sample = sample_of(measured);
      if (!sample) continue;
      for (const auto& [counter, values] : measured.counters)
        sample->counters[counter] = results::moments_of(values).mean;
      return *sample;
    }
  }
  throw variant_fault("it succeeded, but wrote no result for this benchmark to --benchmark_out",
                      report);
}

void require_possible(const benchmark_id& benchmark, const results::sample_record& sample,
                      const finished_run& run) {
  // Some versions add up the threads' times. The clocks are read at slightly different moments.
  const double threads = results::setting_in(benchmark.name, "threads").value_or(1);
  const auto require = [&](double timed_ns, double available_ns, const char* what) {
    if (timed_ns <= 1.01 * threads * available_ns + 1e6) return;
    throw variant_fault(
        fmt::format("it reports {} for {}, longer than its process {} ({}); is the timer paused or "
                    "resumed outside the loop?",
                    results::time_text(timed_ns), results::counted(sample.items, "iteration"), what,
                    results::time_text(available_ns)),
        run.report);
  };
  require(sample.real_ns.value_or(0), run.lived_ns, "lived");
  require(sample.cpu_ns.value_or(0), run.cpu_ns, "was on a CPU");
}

}  // namespace

results::sample_record read_benchmark_result(const benchmark_id& benchmark,
                                             const finished_run& run) {
  results::sample_record sample = reported_sample(benchmark, run.report);
  // A manual time is the benchmark's own claim, and may be that of a device or a simulation.
  if (contains(benchmark.name, "/manual_time")) return sample;
  require_possible(benchmark, sample, run);
  // Google Benchmark gives up at 10^9 iterations or more, and no real loop does those in 0.1 ms.
  if (sample.items >= 1'000'000'000 && sample.cpu_ns.value_or(INFINITY) < 1e5) {
    throw variant_fault(
        "the compiler removed the benchmark's loop: pass its result to benchmark::DoNotOptimize",
        "", results::status::skipped);
  }
  if (!run.was_paused) {
    sample.preempted_ns = preempted_ns(run.waited_ns, sample.real_ns, sample.cpu_ns);
    return sample;
  }
  // Its own wall clock ran on during the pauses. Only a benchmark that has one thread and never
  // sleeps is paused, so its loop has the same share of the turns as of the CPU time.
  const double share = sample.cpu_ns.value_or(0) / run.cpu_ns;
  sample.real_ns = share * run.real_ns;
  sample.preempted_ns = preempted_ns(share * run.waited_ns, sample.real_ns, sample.cpu_ns);
  return sample;
}

}  // namespace flagrace::matrix
