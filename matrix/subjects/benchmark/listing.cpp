#include "matrix/subjects/benchmark/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "matrix/build/emulation.hpp"
#include "matrix/build/failures.hpp"
#include "matrix/subjects/common/selection.hpp"
#include "matrix/subjects/runner/timed_program.hpp"
#include "support/error.hpp"
#include "support/words.hpp"

namespace flagrace::matrix {
namespace {

/// Blanks around a name belong to it.
strings pieces_of(std::string_view text, char separator = '\n') {
  strings lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

/// The lines that a program prints when it lists, less those that it prints in any case.
strings listed_lines(std::string listing, const std::string& noise) {
  // What it prints first may lack a line end, and so run into the first name.
  if (listing.starts_with(noise)) return pieces_of(listing.erase(0, noise.size()));
  strings lines = pieces_of(listing);
  for (const std::string& line : pieces_of(noise)) {
    const auto found = std::find(lines.begin(), lines.end(), line);
    if (found != lines.end()) lines.erase(found);
  }
  return lines;
}

std::string listing_for(program call, const std::string& pattern) {
  call.arguments.emplace_back("--benchmark_list_tests=true");
  if (!pattern.empty()) call.arguments.push_back("--benchmark_filter=" + pattern);
  program_result result;
  try {
    result = run_program(emulated(call));
  } catch (const error& problem) {
    throw variant_fault(problem.what());
  }
  if (result.is_success() && contains(result.out, "[--benchmark_list_tests=")) {
    result.problem = "Google Benchmark does not accept run_args";
  }
  if (result.is_success()) return result.out;
  const std::string cause =
      result.status.is_success() ? "" : explain_run_failure(result.out, result.err);
  throw variant_fault(result.problem + (cause.empty() ? "" : ": " + cause),
                      fmt::format("{}\n{}{}", quote_words(call.arguments), result.out, result.err));
}

/// The names that hold a line end. A listing does not show where one stops, so each guess is tried.
strings names_of_several_lines(const program& call, const std::string& noise) {
  const strings lines = listed_lines(listing_for(call, "\n"), noise);
  // A program that lists as much for a filter that matches nothing has not heeded it.
  if (lines.empty() || listed_lines(listing_for(call, "^\n$"), noise) == lines) return {};
  strings names;
  std::string name;
  for (const std::string& line : lines) {
    name += (name.empty() ? "" : "\n") + line;
    if (contains(name, "\n") && contains(listing_for(call, filter_for(name)), name))
      names.push_back(std::exchange(name, {}));
  }
  return names;
}

void join_lines_of(const std::string& name, strings& lines) {
  const strings parts = pieces_of(name);
  const auto found = std::search(lines.begin(), lines.end(), parts.begin(), parts.end());
  if (found != lines.end()) *lines.erase(found, found + std::ssize(parts) - 1) = name;
}

void tell_namesakes_apart(std::vector<benchmark_id>& benchmarks) {
  std::set<std::string> taken;
  std::map<std::pair<int, std::string>, std::size_t> seen;
  for (benchmark_id& each : benchmarks) {
    each.workload = distinct_name(each.name, taken);
    each.namesakes = seen[{each.call, each.name}]++;
  }
}

}  // namespace

std::string filter_for(const std::string& name) {
  std::string pattern = "^";
  for (const char letter : name) {
    if (contains(".[\\()*+?{|^$", {&letter, 1})) pattern += '\\';
    pattern += letter;
  }
  return pattern + '$';
}

benchmark_listing list_with_harness(program call) {
  call.environment.insert({{"FLAGRACE_TASK", "list"}, {"FLAGRACE_REPORT", report_path}});
  const std::string line = quote_words(call.arguments);
  const finished_run run =
      timed_program({.call = call, .description = line}, {.timeout_seconds = call.timeout_seconds})
          .finish();
  if (run.report.empty()) {
    throw variant_fault(fmt::format("before it called benchmark::RunSpecifiedBenchmarks, it {}",
                                    run.problem.empty() ? "exited with status 0" : run.problem),
                        fmt::format("{}\n{}{}", line, run.out, run.err));
  }
  benchmark_listing listing{.bad_ending = run.problem};
  for (const std::string& entry : pieces_of(run.report, '\0')) {
    listing.benchmarks.push_back(
        {.name = entry.substr(entry.find(' ') + 1), .call = std::stoi(entry)});
  }
  tell_namesakes_apart(listing.benchmarks);
  return listing;
}

benchmark_listing list_from_outside(const program& call, const std::string& filter) {
  const std::string printed = listing_for(call, filter);
  const std::string noise = listing_for(call, "^no benchmark has this name$");
  strings names = listed_lines(printed, noise);
  if (!noise.empty()) {
    // A line that changes from run to run, such as a date, is no name either.
    const strings again = listed_lines(listing_for(call, filter), noise);
    std::erase_if(names, [&](const std::string& name) { return !contains(again, name); });
  }
  for (const std::string& name : names_of_several_lines(call, noise)) join_lines_of(name, names);
  benchmark_listing listing;
  for (const std::string& name : names) listing.benchmarks.push_back({.name = name});
  tell_namesakes_apart(listing.benchmarks);
  return listing;
}

}  // namespace flagrace::matrix
