#include "results/import/catch2.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>

namespace flagrace::results {
namespace {

constexpr int deepest_section = 64;
constexpr std::ptrdiff_t most_tags = 5'000'000;

std::string one_line(std::string_view text) { return join(split(text, "\n"), " "); }

bool is_named(const pugi::xml_node& element, std::string_view name) {
  return element.name() == name;
}

std::string describe_failure(const pugi::xml_node& failure) {
  const std::string place =
      fmt::format("{}:{}", fs::path(failure.attribute("filename").value()).filename().string(),
                  failure.attribute("line").value());
  const pugi::xml_node thrown = failure.child("Exception");
  if (!is_named(failure, "Expression"))
    return fmt::format("{}: {}", place, one_line(failure.child_value()));
  return fmt::format(
      "{}: {}({}) fails: {}", place, failure.attribute("type").value(),
      one_line(failure.child_value("Original")),
      one_line(thrown.empty() ? failure.child_value("Expanded") : thrown.child_value()));
}

class catch2_reader {
 public:
  explicit catch2_reader(imported_file& into) : into_(into) {}

  catch2_outcome outcome;

  void read_test_case(const pugi::xml_node& test) {
    const std::string name = test.attribute("name").value();
    const std::string tags = test.attribute("tags").value();
    errors_.clear();
    const bool has_benchmarks = read_section(test, name, name);
    const bool is_hidden =
        contains(tags, "[.") || contains(tags, "[!hide]") || contains(tags, "[!benchmark]");
    const bool is_of_no_concern = is_hidden && !has_benchmarks;

    const pugi::xml_node result = test.child("OverallResult");
    const pugi::xml_node fatal = test.find_node(
        [](const pugi::xml_node& it) { return is_named(it, "FatalErrorCondition"); });
    if (!fatal.empty() || result.empty()) {
      outcome.crash = {name, fatal.empty() ? "" : describe_failure(fatal), is_of_no_concern};
      return;
    }
    if (result.attribute("success").as_bool() || is_of_no_concern) return;
    // Catch2 3 also fails the test case with what a benchmark threw, which concerns that one alone.
    const pugi::xml_node failure = test.find_node([&](const pugi::xml_node& it) {
      if (is_named(it, "Expression")) return !it.attribute("success").as_bool();
      return is_named(it, "Failure") ||
             (is_named(it, "Exception") && !errors_.contains(one_line(it.child_value())));
    });
    if (!outcome.failed_assertion.empty() || (failure.empty() && !errors_.empty())) return;
    outcome.failed_assertion = fmt::format(
        "the test \"{}\" fails{}", name, failure.empty() ? "" : " at " + describe_failure(failure));
  }

 private:
  /// Returns whether it has any benchmark.
  bool read_section(const pugi::xml_node& section, const std::string& path, const std::string& test,
                    int depth = 0) {
    if (depth > deepest_section) {
      into_.refuse(fmt::format("its sections are nested more than {} levels deep", deepest_section),
                   "check that it is the right file");
    }
    bool has_benchmarks = false;
    for (const pugi::xml_node& child : section.children()) {
      const std::string name = path + '/' + child.attribute("name").value();
      if (is_named(child, "Section")) has_benchmarks |= read_section(child, name, test, depth + 1);
      if (!is_named(child, "BenchmarkResults")) continue;
      read_benchmark(child, numbered(name, ++occurrences_[name]), test);
      has_benchmarks = true;
    }
    return has_benchmarks;
  }

  void read_benchmark(const pugi::xml_node& benchmark, const std::string& name,
                      const std::string& test) {
    into_.add_workload({.name = name,
                        .params = {{catch2_test_case, test}},
                        .item_unit = "iteration",
                        .is_real_time_only = true});
    const auto number = [](const pugi::xml_attribute& it) { return parse_number(it.value()); };
    const auto time = [&](const char* of) {
      return as_time(number(benchmark.child(of).attribute("value")), 1);
    };
    const std::optional<double> mean = time("mean");
    if (!mean) {
      const std::string message = one_line(benchmark.child("failed").attribute("message").value());
      errors_.insert(message);
      return into_.add_fault(name,
                             contains(message, "optimized away") ? status::skipped : status::failed,
                             message.empty() ? "it has no mean time" : message);
    }
    const std::uint64_t samples = as_count(number(benchmark.attribute("samples")));
    // With --benchmark-no-analysis, the deviation is written as 0.
    const std::optional<double> stdev = time("standardDeviation");
    into_.samples(name).reported.push_back(
        {.count = samples,
         .real_ns = spread{*mean, stdev > 0.0 ? stdev : std::nullopt},
         .samples = samples,
         .items = samples * as_count(number(benchmark.attribute("iterations")))});
  }

  imported_file& into_;
  std::map<std::string, std::size_t> occurrences_;
  /// What the benchmarks of this test case threw.
  std::set<std::string> errors_;
};

}  // namespace

std::optional<catch2_outcome> read_catch2_xml(std::string_view text, imported_file& into) {
  const std::size_t start = std::min(text.find("<Catch2TestRun"), text.find("<Catch "));
  if (start == std::string_view::npos) return std::nullopt;
  if (std::ranges::count(text, '<') > most_tags) {
    into.refuse(fmt::format("the XML has more than the limit of {} tags", most_tags),
                "run Catch2 without --success, or on fewer tests");
  }
  pugi::xml_document document;
  // What was read before a fault stays in the document.
  const pugi::xml_parse_result parsed = document.load_buffer(
      &text[start], text.size() - start, pugi::parse_default, pugi::encoding_utf8);
  catch2_outcome whole;
  for (const pugi::xml_node& run : document.children()) {
    catch2_reader reader(into);
    reader.outcome = whole;
    // Catch2 2 has its test cases in a group.
    for (const pugi::xml_node& test :
         (run.child("Group").empty() ? run : run.child("Group")).children("TestCase"))
      reader.read_test_case(test);
    whole = reader.outcome;
    whole.has_passed_assertions |= run.child("OverallResults").attribute("successes").as_int() > 0;
  }
  if (!parsed) {
    const std::string_view before = text.substr(0, start + static_cast<std::size_t>(parsed.offset));
    whole.damage =
        fmt::format("{}: {}", 1 + std::ranges::count(before, '\n'), lower(parsed.description()));
  }
  return whole;
}

bool import_catch2_xml(std::string_view text, imported_file& into) {
  const std::optional<catch2_outcome> outcome = read_catch2_xml(text, into);
  if (!outcome) return false;
  if (!outcome->damage.empty()) {
    throw input_error(
        fmt::format("{}:{}", into.path(), outcome->damage),
        "let the program finish, and keep its own output apart: --reporter xml --out FILE");
  }
  if (outcome->crash && !outcome->crash->is_of_no_concern) {
    into.data.notes.push_back(
        {.text = fmt::format(
             "{}: the program died in the test \"{}\", so later benchmarks are missing.",
             into.path(), outcome->crash->test_case)});
  }
  if (outcome->failed_assertion.empty()) return true;
  for (const workload_info& each : into.data.info.workloads)
    into.add_fault(each.name, status::wrong, outcome->failed_assertion);
  return true;
}

}  // namespace flagrace::results
