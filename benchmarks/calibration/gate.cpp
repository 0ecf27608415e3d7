// The calibration of the gate: a command at a revision that does the same work as the first, and at
// one that does 5% more, against a limit of 3% and beside a bursty load.
//
//   calibrate_gate [TRIALS [BUDGET]]        default: 20 trials of 20s

#include "benchmarks/calibration/load.hpp"
#include "benchmarks/calibration/trials.hpp"
#include "results/decide/decided.hpp"

namespace flagrace::measuring {
namespace {

constexpr std::size_t input_bytes = 2'000'000;

void calibrate_gate(const strings& arguments) {
  const std::size_t trials = trial_count(arguments, 20);
  const scratch_folder repository;
  const auto git = [&](const std::string& line) {
    must_run(split("git -c user.name=flagrace -c user.email=flagrace@localhost " + line, " "),
             repository.path());
  };
  git("init -q");
  write_file(repository / "m.toml",
             "flags = ['']\n[command]\nrun = 'gzip -6 -c input >/dev/null'\n");
  for (const std::string tag : {"base", "unchanged", "slower"}) {
    write_file(repository / "input",
               text_of(tag == "slower" ? input_bytes * 105 / 100 : input_bytes));
    git("add .");
    git("commit -q --allow-empty -m " + tag);
    git("tag " + tag);
  }

  const bursty_load load;
  fmt::print("| revision | wall time | passed | failed | undecided |\n|---|---|---|---|---|\n");
  for (const char* tag : {"slower", "unchanged"}) {
    std::array<int, 3> outcomes{};
    double seconds = 0;
    for (std::size_t i = 0; i < trials; ++i) {
      const scratch_folder out;
      const program_result run =
          run_program({{FLAGRACE_PROGRAM, "run", "m.toml", "--revision", "base", "--revision", tag,
                        "--fail-if-slower", "3%", "--budget",
                        arguments.size() > 1 ? arguments[1] : "20s", "--out", out.path()},
                       repository.path()});
      const results::gate_result gate = results::decide(results::load_results({out.path()})).gate;
      if (run.status.code != gate.exit_status)
        throw error("flagrace " + run.problem + '\n' + run.err);
      ++outcomes.at(static_cast<std::size_t>(gate.outcome));
      seconds += run.real_seconds;
    }
    fmt::print("| {} | {:.1f} s | {} | {} | {} |\n", tag, seconds / static_cast<double>(trials),
               outcomes[0], outcomes[1], outcomes[2]);
  }
}

}  // namespace
}  // namespace flagrace::measuring

int main(int argc, char** argv) {
  return flagrace::measuring::run_main(argc, argv, flagrace::measuring::calibrate_gate);
}
