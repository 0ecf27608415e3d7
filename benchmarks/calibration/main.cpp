// How often is the verdict right? Races a program against its twin and against one that does 2%
// more work, with flagrace and by the usual practice at equal wall time, idle and beside a load.
//
//   calibrate [TRIALS [BUDGET [OTHER]]]   default: 40 trials of 5s under each condition
//
// OTHER is another build of flagrace, which then makes every trial too.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>

#include "benchmarks/calibration/load.hpp"
#include "benchmarks/calibration/trials.hpp"
#include "support/words.hpp"

namespace flagrace::measuring {
namespace {

const strings flag_sets = {"-O2 -DSTEPS=5000", "-O2 -DSTEPS=5000 -DTWIN", "-O2 -DSTEPS=5100"};
const strings kernels = {"steady", "branchy"};

/// The two-sided Mann-Whitney test at 5%, for ten samples each.
bool differ_by_u_test(const std::vector<double>& a, const std::vector<double>& b) {
  int u = 0;
  for (const double x : a)
    u += static_cast<int>(std::count_if(b.begin(), b.end(), [&](double y) { return x < y; }));
  return std::min(u, 100 - u) <= 23;
}

class laboratory {
 public:
  laboratory(std::string budget, const strings& builds) : budget_(std::move(budget)) {
    for (std::size_t i = 0; i < flag_sets.size(); ++i) {
      strings compile = split_words("g++ -std=c++20 " + flag_sets[i]);
      append(compile, {FLAGRACE_SUBJECT, "-lbenchmark", "-pthread", "-o", program(i)});
      must_run(compile);
    }
    for (const std::string& build : builds) must_run(flagrace(build, "build"));
  }

  trial with_flagrace(const std::string& build, const std::string& kernel) {
    strings command = flagrace(build, "run");
    append(command, {"--filter", kernel, "--budget", budget_});
    return race(command, scratch_);
  }

  /// Each program alone, ten repetitions, and a U test, in about `seconds` all told.
  trial as_usual(const std::string& kernel, double seconds) {
    trial result;
    const fs::path out = scratch_ / "alone.json";
    std::vector<std::vector<double>> times(flag_sets.size());
    for (std::size_t i = 0; i < flag_sets.size(); ++i) {
      result.seconds +=
          must_run({program(i), "--benchmark_filter=" + kernel, "--benchmark_repetitions=10",
                    fmt::format("--benchmark_min_time={:.5f}", seconds / 30 / overshoot_),
                    "--benchmark_out=" + out.string()})
              .real_seconds;
      const results::measurements data = results::load_results({out});
      for (const results::timing& each : data.measured.begin()->second.unpaired)
        times[i].push_back(each.real_ns);
    }
    // Google Benchmark runs for longer than it is asked to: learn by how much.
    overshoot_ *= std::sqrt(result.seconds / seconds);
    for (std::size_t i = 0; i < truths.size(); ++i) {
      result.findings[i] = {results::unpaired_ratio(results::moments_of(times[0]),
                                                    results::moments_of(times[i + 1]), 1),
                            differ_by_u_test(times[0], times[i + 1])};
    }
    return result;
  }

 private:
  std::string program(std::size_t i) const { return scratch_ / fmt::format("alone-{}", i); }

  strings flagrace(const std::string& build, const std::string& command) const {
    strings all = {build, command, FLAGRACE_SUBJECT, "--quiet", "--cache", scratch_ / "cache"};
    for (const std::string& flags : flag_sets) append(all, {"--flags", flags});
    return all;
  }

  scratch_folder scratch_;
  std::string budget_;
  double overshoot_ = 1.4;
};

void calibrate(const strings& arguments) {
  const std::size_t trials = trial_count(arguments, 40);
  strings builds = {FLAGRACE_PROGRAM};
  if (arguments.size() > 2) builds.push_back(arguments[2]);
  laboratory lab(arguments.size() > 1 ? arguments[1] : "5s", builds);
  fmt::print(table_head);
  for (const std::string_view condition : {"idle", "loaded"}) {
    std::optional<bursty_load> load;
    if (condition == "loaded") load.emplace();
    std::map<std::string, std::vector<trial>> ours;
    std::map<std::string, std::vector<trial>> other;
    std::map<std::string, std::vector<trial>> usual;
    for (std::size_t i = 0; i < trials; ++i) {
      const std::string& kernel = kernels[i % kernels.size()];
      ours["both"].push_back(ours[kernel].emplace_back(lab.with_flagrace(builds[0], kernel)));
      if (builds.size() > 1)
        other["both"].push_back(other[kernel].emplace_back(lab.with_flagrace(builds[1], kernel)));
      usual["both"].push_back(
          usual[kernel].emplace_back(lab.as_usual(kernel, ours[kernel].back().seconds)));
      fmt::print(stderr, "{}: trial {} of {}\n", condition, i + 1, trials);
    }
    for (const std::string& kernel : {kernels[0], kernels[1], std::string("both")}) {
      print_row(condition, kernel, "flagrace", ours[kernel]);
      if (builds.size() > 1) print_row(condition, kernel, "other", other[kernel]);
      print_row(condition, kernel, "usual", usual[kernel]);
    }
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace flagrace::measuring

int main(int argc, char** argv) {
  return flagrace::measuring::run_main(argc, argv, flagrace::measuring::calibrate);
}
