#pragma once

// What the JSON and the CSV of Google Benchmark share: telling samples from everything else.

#include <optional>
#include <string>
#include <vector>

#include "results/import/importers.hpp"

namespace flagrace::results {

/// Its key in `run_info::libraries`, and the value for a JSON file that states no version.
inline constexpr const char* gbench_library = "benchmark";
inline constexpr const char* unversioned_gbench = "before 1.8.4";

/// One row as the file has it. CSV and older JSON lack most of the optional fields.
struct gbench_row {
  std::string name;
  /// 0 if it is not known.
  std::size_t line = 0;
  std::string run_type;
  std::string aggregate_name;
  std::optional<double> family_index;
  std::optional<double> repetition_index;
  std::uint64_t repetitions = 0;
  std::uint64_t iterations = 0;
  std::optional<double> real_time;
  std::optional<double> cpu_time;
  std::string time_unit;
  status outcome = status::ok;
  std::string reason;
  std::map<std::string, double> counters;
};

/// Whether a field or column is a counter, and none of those that describe every run.
bool is_gbench_counter(const std::string& name);

/// The number after `/key:` in a benchmark's name, where Google Benchmark spells out its settings.
std::optional<double> setting_in(const std::string& name, const std::string& key);

/// Whether a benchmark's name shows threads, or that it asks for real or manual time.
bool is_ranked_by_real_time(const std::string& name);

/// Adds what a program wrote to its --benchmark_out. Throws input_error.
void import_gbench_report(std::string_view text, imported_file& into);

/// Adds the rows of one run of a benchmark program.
void add_gbench_rows(std::vector<gbench_row> rows, imported_file& into);

}  // namespace flagrace::results
