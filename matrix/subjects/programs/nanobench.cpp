// nanobench has no options: its program runs as it is, and prints a row for each benchmark.

#include <nlohmann/json.hpp>
#include <regex>

#include "matrix/subjects/programs/harnesses.hpp"
#include "matrix/subjects/programs/suite_program.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// A program may switch the table off, and print one of the templates.
void import_printed(const std::string& out, results::imported_file& into) {
  if (results::import_nanobench_table(out, into)) return;
  for (const results::json& root : results::find_json_objects(out).objects)
    results::import_nanobench_json(root, into);
  if (into.data.info.workloads.empty()) results::import_nanobench_csv(out, into);
}

/// How doctest, Catch2 and Google Test sum up, and how `assert` fails.
const std::regex passed_assertions(
    R"(assertions: +[1-9]|All tests passed \([1-9]|\[  PASSED  \] [1-9])");
const std::regex failed_assertions(
    R"(assertions:.*\| +[1-9]\d* failed|\[  FAILED  \]|Assertion .* failed)");

bool has_line(const std::string& text, const std::regex& pattern) {
  return std::ranges::any_of(split(last_words(text), "\n"), [&](const std::string& line) {
    return std::regex_search(line.substr(0, 1000), pattern);
  });
}

class nanobench_program : public suite_program {
 public:
  explicit nanobench_program(program call) : suite_program(std::move(call)) {}

 private:
  suite_findings survey() override {
    const finished_run run = run_once(run_for({}).what);
    seconds_ = 1e-9 * run.real_ns;
    suite_findings findings = read(run);
    // So many lines come from within a benchmark, which must not be paused for them.
    const auto benchmarks = std::ssize(findings.found.data.info.workloads);
    is_talkative_ = std::ranges::count(run.out, '\n') > 100 + 10 * benchmarks &&
                    !contains(run.out, "\"measurements\"");
    return findings;
  }

  suite_run run_for(const std::vector<workload>& /*some*/) const override {
    return {{.call = call_,
             .description = quote_words(call_.arguments),
             .extra_timeout_seconds = 4 * seconds_},
            is_talkative_ ? "" : " `"};
  }

  suite_findings read(const finished_run& run) const override {
    suite_findings findings;
    const std::string log =
        quote_words(call_.arguments) + '\n' + last_words(run.out) + last_words(run.err);
    try {
      import_printed(run.out, findings.found);
      if (findings.found.data.info.workloads.empty()) import_printed(run.err, findings.found);
    } catch (const input_error& problem) {
      findings.fault.emplace(problem.what(), log);
    }
    findings.has_passed_assertions = has_line(run.out, passed_assertions);
    if (run.problem.empty()) return findings;
    const bool is_wrong =
        has_line(run.out, failed_assertions) || has_line(run.err, failed_assertions);
    findings.fault.emplace(run.problem, log,
                           is_wrong ? results::status::wrong : results::status::failed);
    return findings;
  }

  double seconds_ = 0;
  bool is_talkative_ = false;
};

void complete_nanobench(const source_table& table, module_recipe& recipe) {
  const auto is_header = [](const fs::path& each) { return each.filename() == "nanobench.h"; };
  const bool is_implemented = table.mentions("ANKERL_NANOBENCH_IMPLEMENT") ||
                              contains(join(table.link_arguments, " "), "nanobench");
  if (std::ranges::any_of(table.includes, is_header) && !is_implemented && table.files.size() == 1)
    recipe.needed_flags.emplace_back("-DANKERL_NANOBENCH_IMPLEMENT");
}

}  // namespace

harness nanobench_harness() {
  const auto open = [](program call) -> std::unique_ptr<raced_program> {
    return std::make_unique<nanobench_program>(std::move(call));
  };
  return {"nanobench", {"NANOBENCH_ENDLESS", "6ankerl9nanobench"}, open, false, complete_nanobench};
}

}  // namespace flagrace::matrix
