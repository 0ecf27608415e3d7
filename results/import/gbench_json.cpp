// Google Benchmark's --benchmark_format=json.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "results/import/gbench.hpp"
#include "support/numbers.hpp"

namespace flagrace::results {
namespace {

gbench_row row_of(const json& entry) {
  gbench_row row{.name = text_in(entry, "name"),
                 .run_type = text_in(entry, "run_type"),
                 .aggregate_name = text_in(entry, "aggregate_name"),
                 .family_index = number_in(entry, "family_index"),
                 .repetition_index = number_in(entry, "repetition_index"),
                 .repetitions = as_count(number_in(entry, "repetitions")),
                 .iterations = parse_count(text_in(entry, "iterations")).value_or(0),
                 .real_time = number_in(entry, "real_time"),
                 .cpu_time = number_in(entry, "cpu_time"),
                 .time_unit = text_in(entry, "time_unit")};
  if (flag_in(entry, "error_occurred")) {
    row.outcome = status::failed;
    row.reason = text_in(entry, "error_message");
  } else if (flag_in(entry, "skipped")) {
    row.outcome = status::skipped;
    row.reason = text_in(entry, "skip_message");
  }
  for (const auto& field : entry.items()) {
    const auto value = field.value().is_number() ? as_number(field.value()) : std::nullopt;
    if (value && is_gbench_counter(field.key())) row.counters[field.key()] = *value;
  }
  return row;
}

}  // namespace

void import_gbench_report(std::string_view text, imported_file& into) {
  for (const json& root : find_json_objects(text).objects) import_gbench_json(root, into);
}

bool import_gbench_json(const json& root, imported_file& into) {
  const json& entries = member(root, "benchmarks");
  if (!entries.is_array()) return false;
  const json& context = member(root, "context");
  into.check_version(member(context, "json_schema_version"), 1, "Google Benchmark");
  if (context.is_null() && !entries.empty() && member(entries[0], "real_time").is_null()) {
    return false;
  }
  into.set_machine({.name = text_in(context, "host_name"),
                    .cores = static_cast<int>(as_count(number_in(context, "num_cpus")))});
  std::vector<gbench_row> rows;
  for (const json& entry : entries) {
    rows.push_back(row_of(entry));
    if (rows.back().name.empty()) {
      into.refuse(fmt::format("benchmark {} has no name", rows.size()), "give it a \"name\"");
    }
    if (entry.contains("iterations") && !parse_count(text_in(entry, "iterations"))) {
      into.refuse(fmt::format(R"(the "iterations" of "{}" are not a count)", rows.back().name),
                  "correct the value, or remove that benchmark");
    }
    // Only there does the version change what a time means.
    if (contains(rows.back().name, "/threads:")) {
      const std::string version = text_in(context, "library_version");
      into.data.info.libraries[gbench_library] =
          version.empty() ? unversioned_gbench : version.substr(version.starts_with('v') ? 1 : 0);
    }
  }
  add_gbench_rows(std::move(rows), into);
  return true;
}

}  // namespace flagrace::results
