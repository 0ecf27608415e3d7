#pragma once

// The kinds of file that can be imported. A new one is a file here, a declaration below and a line
// in the lists of detect.cpp.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "results/data/measurements.hpp"
#include "results/data/names.hpp"
#include "results/import/json.hpp"

namespace flagrace::results {

/// What an importer fills. Variants and machines that the file does not name stay nameless, and
/// the loader names them.
class imported_file {
 public:
  explicit imported_file(std::string path) : path_(std::move(path)) { data.is_imported = true; }

  measurements data;

  /// Describes the machine of all that is added afterwards.
  void set_machine(const machine_info& machine);
  /// Each keeps the first description of a name. Workloads are timed by `total` unless they say.
  void add_workload(workload_info workload);
  void add_variant(const variant_info& variant);

  series& samples(const std::string& workload, const std::string& timer = total_timer,
                  const std::string& variant = {});
  /// Lists a benchmark that gave no valid time.
  void add_fault(const std::string& workload, status outcome, const std::string& reason);

  /// Throws input_error, naming the file and, unless it is 0, the line.
  [[noreturn]] void refuse(const std::string& problem, const std::string& remedy,
                           std::size_t line = 0) const;
  /// Says in the tables how the file was read, where there was a choice.
  void note(const std::string& text, std::size_t line = 0);
  /// Refuses a file whose format is newer than the `known` one.
  void check_version(const json& version, int known, std::string_view tool) const;

  const std::string& path() const { return path_; }

 private:
  std::string place(std::size_t line) const;
  void require_short(const std::string& name) const;

  std::string path_;
  std::string machine_;
  std::set<std::string> workloads_;
  std::set<std::string> variants_;
};

/// What to call the `occurrence`th benchmark, from 1, that has this name in one file.
std::string numbered(const std::string& name, std::size_t occurrence);

/// Nanoseconds in `ns`, `us`, `ms` or `s`, written short or in full; nothing for another unit.
std::optional<double> nanoseconds_in(std::string_view unit);

/// `number` times `factor`, if it is a finite number and not negative.
std::optional<double> as_time(std::optional<double> number, double factor);

/// `number` as a count; 0 if it is none.
std::uint64_t as_count(std::optional<double> number);

// Each gives false, and adds nothing, if the content is not of its kind.
bool import_flagrace_json(const json& root, imported_file& into);
bool import_gbench_json(const json& root, imported_file& into);
bool import_hyperfine(const json& root, imported_file& into);
bool import_nvbench(const json& root, imported_file& into);
bool import_nanobench_json(const json& root, imported_file& into);
bool import_catch2_xml(std::string_view text, imported_file& into);
bool import_nanobench_csv(std::string_view text, imported_file& into);
bool import_nanobench_table(std::string_view text, imported_file& into);
bool import_gbench_csv(std::string_view text, imported_file& into);
bool import_timing_log(std::string_view text, imported_file& into);

}  // namespace flagrace::results
