#include "tools/worker/clocks.hpp"

#include <benchmark/benchmark.h>

#include "kernels/custom/perf_gate.hpp"
#include "support/files.hpp"

namespace flagrace::worker {
namespace {

const std::function<void()>* current_lead_in = nullptr;
const std::function<void()>* current_body = nullptr;

void run_slice(benchmark::State& state) {
  (*current_lead_in)();
  tell_perf("enable\n");
  for ([[maybe_unused]] const auto& iteration : state) (*current_body)();
  tell_perf("disable\n");
}

struct last_run : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    reading = {.real_ns = 1e9 * runs.at(0).real_accumulated_time,
               .cpu_ns = 1e9 * runs.at(0).cpu_accumulated_time};
  }
  numbers reading;
};

}  // namespace

numbers time_as_benchmark(const std::function<void()>& lead_in, const std::function<void()>& body) {
  if (current_body == nullptr) benchmark::RegisterBenchmark("slice", run_slice)->Iterations(1);
  current_lead_in = &lead_in;
  current_body = &body;
  last_run reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return reporter.reading;
}

double resident_bytes() {
  // /proc/self/statm is quicker, but lags by up to 64 pages.
  const std::string text = read_start("/proc/self/smaps_rollup");
  const std::size_t at = text.find("\nRss:");
  return at == std::string::npos ? 0 : 1024 * std::stod(text.substr(at + 5, 32));
}

}  // namespace flagrace::worker
