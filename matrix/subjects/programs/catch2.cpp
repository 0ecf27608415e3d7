// Catch2 from 2.9 on, and Catch2 3. The smallest part that either can be asked to run is a test
// case.

#include "results/import/catch2.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "matrix/subjects/programs/harnesses.hpp"
#include "matrix/subjects/programs/suite_program.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// The user's arguments, of which Catch2 accepts no option twice.
struct catch2_arguments {
  /// Each with its value.
  std::vector<strings> options;
  strings test_specs;

  explicit catch2_arguments(const strings& words) {
    static const strings switches = split(
        "-s --success -b --break -e --nothrow -i --invisibles -a --abort -# --filenames-as-tags "
        "--benchmark-no-analysis --allow-running-no-tests --skip-benchmarks",
        " ");
    for (std::size_t at = 1; at < words.size(); ++at) {
      const std::string& word = words[at];
      const std::size_t equals = word.find_first_of("=:");
      if (!word.starts_with('-')) {
        test_specs.push_back(word);
      } else if (equals != std::string::npos) {
        options.push_back({word.substr(0, equals), word.substr(equals + 1)});
      } else {
        options.push_back({word});
        if (!contains(switches, word) && at + 1 < words.size())
          options.back().push_back(words[++at]);
      }
    }
  }

  std::optional<std::string> value_of(const std::string& name) const {
    const auto found =
        std::ranges::find_if(options, [&](const strings& each) { return each[0] == name; });
    return found == options.end() ? std::nullopt : std::optional(found->back());
  }
  void drop(const strings& names) {
    std::erase_if(options, [&](const strings& each) { return contains(names, each[0]); });
  }
  void set(const strings& option) {
    drop({option[0]});
    options.push_back(option);
  }
};

/// A pattern for the test case of that name.
std::string pattern_for(const std::string& name) {
  std::string pattern = "\"";
  for (const char letter : name)
    pattern += std::string(contains("\\\",", {&letter, 1}) ? "\\" : "") + letter;
  return pattern + '"';
}

class catch2_program : public suite_program {
 public:
  explicit catch2_program(program call) : suite_program(std::move(call)), given_(call_.arguments) {
    given_.drop({"-r", "-o", "-s", "--success"});
    given_.set({"--reporter", "xml"});
    given_.set({"--out", report_path});
    // The analysis takes longer than the timing, and leaves the mean as it is.
    given_.set({"--benchmark-no-analysis"});
    // Catch2 3 would give each rival other random inputs, and its test cases in another order.
    if (!given_.value_of("--rng-seed")) given_.set({"--rng-seed", "1"});
    if (!given_.value_of("--order")) given_.set({"--order", "decl"});
  }

 private:
  plain_run run_with(const catch2_arguments& arguments) const {
    plain_run what{.call = call_, .discards_output = true};
    what.call.arguments.resize(1);
    append(what.call.arguments, arguments.test_specs);
    for (const strings& option : arguments.options) append(what.call.arguments, option);
    what.description = quote_words(what.call.arguments);
    return what;
  }

  suite_findings survey() override {
    plain_run ask{.call = call_, .description = call_.arguments[0] + " --help"};
    ask.call.arguments = {call_.arguments[0], "--help"};
    const finished_run help = run_once(ask);
    if (!help.problem.empty() && help.out.empty()) throw variant_fault(help.problem, help.err);
    if (!contains(help.out, "--benchmark-samples")) return {};

    catch2_arguments brief = given_;
    brief.set({"--benchmark-samples", "1"});
    if (contains(help.out, "--benchmark-warmup-time")) brief.set({"--benchmark-warmup-time", "1"});
    // Only a pattern reaches the hidden test cases.
    const bool is_selected =
        !given_.test_specs.empty() || given_.value_of("-f") || given_.value_of("--input-file");
    if (!is_selected) brief.test_specs = {pattern_for("*")};
    for (std::set<std::string> left_out;;) {
      std::optional<results::catch2_crash> crash;
      suite_findings findings = read(run_once(run_with(brief)), crash);
      if (is_selected || !crash || !crash->is_of_no_concern ||
          !left_out.insert(crash->test_case).second)
        return findings;
      brief.test_specs[0] += '~' + pattern_for(crash->test_case);
    }
  }

  suite_run run_for(const std::vector<workload>& some) const override {
    const double samples =
        parse_number(given_.value_of("--benchmark-samples").value_or("100")).value_or(100);
    strings patterns;
    for (const workload& work : some) {
      const std::string pattern = pattern_for(work.info.params.at(results::catch2_test_case));
      if (!contains(patterns, pattern)) patterns.push_back(pattern);
    }
    catch2_arguments arguments = given_;
    arguments.drop({"-f", "--input-file"});
    arguments.test_specs = {join(patterns, ",")};
    suite_run made{run_with(arguments), "/BenchmarkResults"};
    // Each warms up for about half a second.
    for (const results::workload_info& each : surveyed_workloads())
      made.what.extra_timeout_seconds += 4 * (0.5 + 1e-9 * samples * surveyed_ns(each.name));
    return made;
  }

  suite_findings read(const finished_run& run) const override {
    std::optional<results::catch2_crash> crash;
    return read(run, crash);
  }

  static suite_findings read(const finished_run& run, std::optional<results::catch2_crash>& crash) {
    suite_findings findings;
    const std::string log = last_words(run.err) + last_words(run.report);
    std::optional<results::catch2_outcome> outcome;
    try {
      outcome = results::read_catch2_xml(run.report, findings.found);
    } catch (const input_error& past_limit) {
      findings.fault.emplace(past_limit.what(), log);
      return findings;
    }
    if (!outcome) {
      findings.fault.emplace(
          run.problem.empty() ? "it wrote no report to Catch2's --out" : run.problem, log);
      return findings;
    }
    crash = outcome->crash;
    findings.has_passed_assertions = outcome->has_passed_assertions;
    if (crash) {
      findings.fault.emplace(fmt::format("in the test \"{}\", it {}", crash->test_case,
                                         run.problem.empty() ? "ended" : run.problem),
                             log);
    } else if (!outcome->failed_assertion.empty()) {
      findings.fault.emplace(outcome->failed_assertion, log, results::status::wrong);
    } else if (!run.problem.empty() && run.exit_code == 0) {
      findings.fault.emplace(run.problem, log);
    }
    return findings;
  }

  catch2_arguments given_;
};

void complete_catch2(const source_table& table, module_recipe& recipe) {
  const auto includes = [&](const auto& test) { return std::ranges::any_of(table.includes, test); };
  if (includes([](const fs::path& each) { return each.filename() == "catch.hpp"; })) {
    if (!table.mentions("CATCH_CONFIG_ENABLE_BENCHMARKING"))
      recipe.needed_flags.emplace_back("-DCATCH_CONFIG_ENABLE_BENCHMARKING");
    const bool has_main =
        table.mentions("CATCH_CONFIG_MAIN") || table.mentions("CATCH_CONFIG_RUNNER");
    if (!has_main && table.files.size() == 1 &&
        !contains(join(table.link_arguments, " "), "Catch2"))
      recipe.needed_flags.emplace_back("-DCATCH_CONFIG_MAIN");
  } else if (includes([](const std::string& each) { return each.starts_with("catch2/"); })) {
    if (!contains(join(table.link_arguments, " "), "Catch2"))
      append(recipe.link_arguments, {"-lCatch2Main", "-lCatch2"});
  }
}

}  // namespace

harness catch2_harness() {
  const auto open = [](program call) -> std::unique_ptr<raced_program> {
    return std::make_unique<catch2_program>(std::move(call));
  };
  return {"catch2", {"N5Catch", "libCatch2"}, open, true, complete_catch2};
}

}  // namespace flagrace::matrix
