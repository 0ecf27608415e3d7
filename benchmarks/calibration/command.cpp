// The calibration for an unmodified command: gzip on a file, on a copy of it, and on one that is 2%
// longer. After each race, whole runs in alternation or hyperfine get the same wall time, by turns.
//
//   calibrate_command [TRIALS [BUDGET]]        default: 20 trials of 12s

#include "benchmarks/calibration/trials.hpp"
#include "support/words.hpp"

namespace flagrace::measuring {
namespace {

constexpr double run_seconds = 0.3;
const strings inputs = {"a", "b", "c"};

finding finding_of(const results::ratio& speedup) {
  return {speedup, speedup.low > 1.0 || speedup.high < 1.0};
}

class laboratory {
 public:
  laboratory() {
    constexpr double trial_bytes = 4e6;
    write_file(scratch_ / "a", text_of(static_cast<std::size_t>(trial_bytes)));
    const double bytes = trial_bytes * run_seconds / std::min(time_once("a"), time_once("a"));
    std::string matrix = "flags = ['']\n[command]\nrun = 'gzip -6 -c $INPUT >/dev/null'\n";
    for (const std::string& name : inputs) {
      write_file(scratch_ / name,
                 text_of(static_cast<std::size_t>(bytes * (name == "c" ? 1.02 : 1))));
      matrix += fmt::format("[[backend]]\nname = '{0}'\nenv.INPUT = '{0}'\n", name);
    }
    write_file(scratch_ / "gzip.toml", matrix);
  }

  trial with_flagrace(const std::string& budget) const {
    return race({FLAGRACE_PROGRAM, "run", scratch_ / "gzip.toml", "--quiet", "--budget", budget},
                scratch_);
  }

  trial in_whole_runs(double seconds) const {
    std::vector<std::vector<double>> times(inputs.size());
    trial result;
    for (std::size_t round = 0; result.seconds < seconds; ++round) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::size_t at = (round + i) % inputs.size();
        result.seconds += times[at].emplace_back(time_once(inputs[at]));
      }
    }
    for (std::size_t i = 0; i < truths.size(); ++i) {
      result.findings[i] = finding_of(paired_ratio(times[0], times[i + 1]));
    }
    return result;
  }

  /// Judged by Welch's interval on its samples.
  trial with_hyperfine(double seconds) const {
    const fs::path out = scratch_ / "hyperfine.json";
    strings command = {"hyperfine", "-N",     "--export-json",
                       out,         "--runs", fmt::format("{:.0f}", seconds / 3 / time_once("a"))};
    for (const std::string& name : inputs) command.push_back("gzip -6 -c " + name);
    trial result{.seconds = must_run(command, scratch_.path()).real_seconds};
    std::vector<results::moments> times;
    for (const auto& [key, measured] : results::load_results({out}).measured) {
      std::vector<double> samples;
      for (const results::timing& each : measured.unpaired) samples.push_back(each.real_ns);
      times.push_back(results::moments_of(samples));
    }
    for (std::size_t i = 0; i < truths.size(); ++i) {
      result.findings[i] = finding_of(results::unpaired_ratio(times.at(0), times.at(i + 1), 1));
    }
    return result;
  }

 private:
  double time_once(const std::string& input) const {
    return must_run({"sh", "-c", "exec gzip -6 -c $0 >/dev/null", input}, scratch_.path())
        .real_seconds;
  }

  scratch_folder scratch_;
};

void calibrate(const strings& arguments) {
  const std::size_t trials = trial_count(arguments, 20);
  const laboratory lab;
  std::map<std::string, std::vector<trial>> by_method;
  for (std::size_t i = 0; i < trials; ++i) {
    const trial ours = lab.with_flagrace(arguments.size() > 1 ? arguments[1] : "12s");
    by_method["flagrace"].push_back(ours);
    by_method[i % 2 == 0 ? "whole runs" : "hyperfine"].push_back(
        i % 2 == 0 ? lab.in_whole_runs(ours.seconds) : lab.with_hyperfine(ours.seconds));
    fmt::print(stderr, "trial {} of {}: flagrace took {:.1f} s, and found {:.4f} and {:.4f}\n",
               i + 1, trials, ours.seconds, ours.findings[0].speedup.value,
               ours.findings[1].speedup.value);
  }
  fmt::print(table_head);
  for (const auto& [method, all] : by_method) print_row("idle", "gzip", method, all);
}

}  // namespace
}  // namespace flagrace::measuring

int main(int argc, char** argv) {
  return flagrace::measuring::run_main(argc, argv, flagrace::measuring::calibrate);
}
