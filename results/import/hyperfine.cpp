// hyperfine's --export-json. Times are in seconds, and CPU time is given only as a mean.

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include <nlohmann/json.hpp>

#include "results/import/importers.hpp"

namespace flagrace::results {
namespace {

constexpr double second_ns = 1e9;

/// A shell reports death by signal N as 128 + N, and so does hyperfine.
std::string describe_exit(const json& code) {
  static const std::map<int, const char*> signals = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGTERM, "SIGTERM"}};
  if (code.is_null()) return "was killed by a signal";
  const std::uint64_t number = as_count(as_number(code));
  const auto found = signals.find(number < 256 ? static_cast<int>(number) - 128 : 0);
  if (found == signals.end()) return "exited with status " + as_text(code);
  return fmt::format("was killed by {} (exit status {})", found->second, number);
}

/// Empty if every run succeeded.
std::string fault_of(const json& result) {
  const json& codes = items_in(result, "exit_codes");
  std::size_t run = 0;
  for (const json& code : codes) {
    ++run;
    if (as_number(code) == 0.0) continue;
    return fmt::format("run {} of {} {}", run, codes.size(), describe_exit(code));
  }
  for (const json& time : items_in(result, "times")) {
    if (!as_time(as_number(time), second_ns)) return "one of its times is not a time";
  }
  const bool has_time = !items_in(result, "times").empty() || as_time(number_in(result, "mean"), 1);
  return has_time ? "" : "it has no times";
}

void add_times(const json& result, series& into) {
  const auto time = [&](const char* name) { return as_time(number_in(result, name), second_ns); };
  const json& times = items_in(result, "times");
  for (const json& run : times) {
    into.unpaired.push_back({.real_ns = as_number(run).value_or(0) * second_ns});
  }
  aggregates given{.count = times.size()};
  if (const auto mean = time("mean"); mean && times.empty()) {
    given.real_ns = spread{*mean, time("stddev"), time("min"), time("median"), time("max")};
  }
  if (const auto user = time("user")) given.cpu_ns = spread{*user + time("system").value_or(0)};
  into.reported.push_back(given);
}

}  // namespace

bool import_hyperfine(const json& root, imported_file& into) {
  const json& results = items_in(root, "results");
  const auto is_result = [](const json& it) { return !member(it, "command").is_null(); };
  if (std::none_of(results.begin(), results.end(), is_result)) return false;
  into.check_version(member(root, "schema_version"), 1, "hyperfine");
  std::map<std::string, std::size_t> occurrences;
  for (const json& result : results) {
    const std::string command(trim(text_in(result, "command")));
    if (command.empty()) into.refuse("a result has no command", "give it a \"command\"");
    workload_info workload{.name = numbered(command, ++occurrences[command]), .item_unit = "run"};
    for (const auto& entry : items_in(result, "parameters").items()) {
      workload.params[entry.key()] = as_text(entry.value());
    }
    into.add_workload(workload);
    if (const std::string fault = fault_of(result); !fault.empty()) {
      into.add_fault(workload.name, status::failed, fault);
    } else {
      add_times(result, into.samples(workload.name));
    }
  }
  return true;
}

}  // namespace flagrace::results
