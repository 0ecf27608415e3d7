#include "results/import/gbench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace flagrace::results {
namespace {

/// The rows of one benchmark.
struct family {
  std::string workload;
  const gbench_row* first = nullptr;
  std::vector<const gbench_row*> runs;
  std::map<std::string, const gbench_row*> statistics;
  /// Whether statistics have followed its runs.
  bool is_complete = false;
};

std::pair<std::string, std::string> split_suffix(const std::string& name) {
  const std::size_t at = name.rfind('_');
  if (at == std::string::npos) return {name, {}};
  return {name.substr(0, at), name.substr(at + 1)};
}

/// Without `run_type`, a statistic is known by its suffix and its company: a benchmark that is
/// really called `BM_mean` has no runs called `BM`, and no `BM_stddev` with the same iterations.
void mark_statistics(std::vector<gbench_row>& rows) {
  static const strings standard = {"mean", "median", "stddev", "cv"};
  std::map<std::string, std::size_t> names;
  std::map<std::pair<std::string, std::uint64_t>, std::set<std::string>> suffixes;
  for (const gbench_row& row : rows) {
    ++names[row.name];
    const auto [base, suffix] = split_suffix(row.name);
    if (contains(standard, suffix)) suffixes[{base, row.iterations}].insert(suffix);
  }
  const gbench_row* previous = nullptr;
  for (gbench_row& row : rows) {
    const auto [base, suffix] = split_suffix(row.name);
    const bool is_standard = contains(standard, suffix) &&
                             (names[base] > 0 || suffixes[{base, row.iterations}].size() > 1);
    // Statistics count the repetitions, which tells one of the user's own in a sorted file too.
    const bool is_custom =
        (previous != nullptr && previous->run_type == "aggregate" && previous->name == base &&
         previous->iterations == row.iterations) ||
        (suffixes[{base, row.iterations}].size() > 1 && names[base] == row.iterations);
    const bool is_fit = suffix == "BigO" || suffix == "RMS";
    if (row.run_type.empty() &&
        (is_standard || is_custom || is_fit || !row.aggregate_name.empty())) {
      row.run_type = "aggregate";
    }
    if (row.run_type == "aggregate") {
      if (row.aggregate_name.empty()) row.aggregate_name = suffix;
      if (row.name.ends_with("_" + row.aggregate_name)) {
        row.name.resize(row.name.size() - row.aggregate_name.size() - 1);
      }
    }
    previous = &row;
  }
}

double unit_of(const gbench_row& row, const imported_file& file) {
  const std::optional<double> unit = row.time_unit.empty() ? 1 : nanoseconds_in(row.time_unit);
  if (unit) return *unit;
  file.refuse(fmt::format(R"("{}" has the time unit "{}")", row.name, row.time_unit),
              "use ns, us, ms or s", row.line);
}

/// Whether `row` goes on with `known`, which has its name, or belongs to another benchmark.
bool belongs_to(const family& known, const gbench_row& row, const imported_file& file) {
  const gbench_row& first = *known.first;
  if (row.family_index && first.family_index) return row.family_index == first.family_index;
  if (row.run_type == "aggregate") return !known.statistics.contains(row.aggregate_name);
  if (known.runs.empty()) return true;
  if (known.is_complete || row.repetition_index == 0.0) return false;
  // Repetitions share their unit and their count of iterations, and take about as long.
  if (row.iterations == first.iterations && row.time_unit == first.time_unit) return true;
  if (row.outcome != status::ok || first.outcome != status::ok) return true;
  const double a = row.real_time.value_or(0) * unit_of(row, file);
  const double b = first.real_time.value_or(0) * unit_of(first, file);
  return std::max(a, b) <= 4 * std::min(a, b);
}

/// The names that one benchmark alone has, so that the order of their rows is of no account: no
/// statistic stands twice, and the runs are as many as it counts, or share its iterations.
std::set<std::string> unshared_names(const std::vector<gbench_row>& rows) {
  std::map<std::string, std::vector<const gbench_row*>> runs;
  std::map<std::string, std::vector<const gbench_row*>> means;
  for (const gbench_row& row : rows) {
    if (row.run_type != "aggregate") runs[row.name].push_back(&row);
    if (row.aggregate_name == "mean") means[row.name].push_back(&row);
  }
  std::set<std::string> names;
  for (const auto& [name, found] : means) {
    const std::uint64_t count = found[0]->iterations;
    const auto shares_count = [&](const gbench_row* run) { return run->iterations == count; };
    if (found.size() == 1 && !found[0]->family_index &&
        (runs[name].size() == count || std::ranges::all_of(runs[name], shares_count)))
      names.insert(name);
  }
  return names;
}

std::vector<family> families_of(const std::vector<gbench_row>& rows, const imported_file& file) {
  std::vector<family> families;
  std::map<std::string, std::vector<std::size_t>> namesakes;
  const std::set<std::string> unshared = unshared_names(rows);
  for (const gbench_row& row : rows) {
    if (row.aggregate_name == "BigO" || row.aggregate_name == "RMS") continue;
    std::vector<std::size_t>& known = namesakes[row.name];
    const auto last_tried = row.family_index || known.empty() ? known.rend() : known.rbegin() + 1;
    const auto found = std::find_if(known.rbegin(), last_tried, [&](std::size_t at) {
      return unshared.contains(row.name) || belongs_to(families[at], row, file);
    });
    const std::size_t place = found == last_tried ? families.size() : *found;
    if (place == families.size()) {
      known.push_back(place);
      families.push_back({numbered(row.name, known.size()), &row});
    }
    family& owner = families[place];
    if (row.run_type == "aggregate" && row.outcome == status::ok) {
      owner.statistics[row.aggregate_name] = &row;
      owner.is_complete = !owner.runs.empty();
    } else {
      owner.runs.push_back(&row);
    }
  }
  for (const family& each : families) {
    const bool is_torn = !each.statistics.empty() && !each.statistics.contains("mean");
    if (!is_torn || namesakes[each.first->name].size() == 1) continue;
    file.refuse(
        fmt::format(
            R"(the rows of "{}" are out of order, and more than one benchmark or run has that name)",
            each.first->name),
        "use the file as it was before it was sorted", each.first->line);
  }
  return families;
}

void add_counters(const gbench_row& row, series& to) {
  for (const auto& [name, value] : row.counters) to.counters[name].push_back(value);
}

void add_statistics(const family& benchmark, imported_file& into) {
  const auto spread_in = [&](std::optional<double> gbench_row::*time) -> std::optional<spread> {
    const auto value = [&](const char* name) -> std::optional<double> {
      const auto found = benchmark.statistics.find(name);
      if (found == benchmark.statistics.end()) return std::nullopt;
      return as_time(found->second->*time, unit_of(*found->second, into));
    };
    const std::optional<double> mean = value("mean");
    if (!mean) return std::nullopt;
    return spread{*mean, value("stddev"), value("min"), value("median"), value("max")};
  };
  aggregates given{.count = benchmark.first->repetitions,
                   .real_ns = spread_in(&gbench_row::real_time),
                   .cpu_ns = spread_in(&gbench_row::cpu_time)};
  // Versions that write `_cv` give the number of repetitions as a statistic's iterations.
  if (given.count == 0 && benchmark.statistics.contains("cv")) {
    given.count = benchmark.first->iterations;
  }
  if (given.real_ns) {
    into.samples(benchmark.workload).reported.push_back(given);
    add_counters(*benchmark.statistics.at("mean"), into.samples(benchmark.workload));
  } else {
    into.add_fault(benchmark.workload, status::skipped, "the file has neither runs nor a mean");
  }
}

void add_runs(const family& benchmark, imported_file& into) {
  std::vector<timing> samples;
  for (const gbench_row* row : benchmark.runs) {
    if (row->outcome != status::ok) {
      const std::string reason = row->reason.empty() ? "no reason was given" : row->reason;
      return into.add_fault(benchmark.workload, row->outcome, reason);
    }
    const double unit = unit_of(*row, into);
    const std::optional<double> real_ns = as_time(row->real_time, unit);
    if (!real_ns) {
      return into.add_fault(benchmark.workload, status::failed, "its real_time is not a time");
    }
    samples.push_back({.real_ns = *real_ns,
                       .cpu_ns = as_time(row->cpu_time, unit).value_or(unmeasured),
                       .items = row->iterations});
  }
  series& all = into.samples(benchmark.workload);
  all.unpaired.insert(all.unpaired.end(), samples.begin(), samples.end());
  for (const gbench_row* row : benchmark.runs) add_counters(*row, all);
}

}  // namespace

bool is_gbench_counter(const std::string& name) {
  static const strings others = split(
      "name run_name label family_index per_family_instance_index repetitions repetition_index "
      "threads "
      "iterations real_time cpu_time time_unit error_occurred error_message",
      " ");
  return !name.empty() && !contains(others, lower(name));
}

std::optional<double> setting_in(const std::string& name, const std::string& key) {
  const std::size_t at = name.rfind('/' + key + ':');
  if (at == std::string::npos) return std::nullopt;
  const std::size_t start = at + key.size() + 2;
  return parse_number(name.substr(start, name.find('/', start) - start));
}

bool is_ranked_by_real_time(const std::string& name) {
  return contains(name, "/manual_time") || contains(name, "/real_time") ||
         contains(name, "/threads:");
}

void add_gbench_rows(std::vector<gbench_row> rows, imported_file& into) {
  mark_statistics(rows);
  for (const family& benchmark : families_of(rows, into)) {
    const std::string& name = benchmark.workload;
    into.add_workload({.name = name,
                       .item_unit = "iteration",
                       .is_real_time_only = is_ranked_by_real_time(name)});
    if (benchmark.runs.empty()) {
      add_statistics(benchmark, into);
    } else {
      add_runs(benchmark, into);
    }
  }
}

}  // namespace flagrace::results
