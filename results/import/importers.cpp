#include "results/import/importers.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "support/error.hpp"

namespace flagrace::results {

void imported_file::set_machine(const machine_info& machine) {
  machine_ = machine.name;
  std::vector<machine_info>& known = data.info.machines;
  if (std::ranges::count(known, machine.name, &machine_info::name) == 0) known.push_back(machine);
}

void imported_file::add_workload(workload_info workload) {
  require_short(workload.name);
  if (workload.main_timer.empty()) workload.main_timer = total_timer;
  if (workloads_.insert(workload.name).second) data.info.workloads.push_back(std::move(workload));
}

void imported_file::add_variant(const variant_info& variant) {
  require_short(variant.name);
  if (variants_.insert(variant.name).second) data.info.variants.push_back(variant);
}

series& imported_file::samples(const std::string& workload, const std::string& timer,
                               const std::string& variant) {
  add_variant({.name = variant});
  return data.measured[{workload, timer, variant, machine_}];
}

void imported_file::add_fault(const std::string& workload, status outcome,
                              const std::string& reason) {
  add_variant({});
  data.checks.push_back(
      {.workload = workload, .machine = machine_, .outcome = outcome, .reason = reason});
}

void imported_file::require_short(const std::string& name) const {
  // Every row of a table is as wide as the longest name.
  if (name.size() <= 1 << 14) return;
  refuse(fmt::format(R"(the name "{}..." is longer than the limit of 16 KiB)", name.substr(0, 40)),
         "shorten it");
}

std::string imported_file::place(std::size_t line) const {
  return line == 0 ? path_ : fmt::format("{}:{}", path_, line);
}

void imported_file::refuse(const std::string& problem, const std::string& remedy,
                           std::size_t line) const {
  throw input_error(fmt::format("{}: {}", place(line), problem), remedy);
}

void imported_file::note(const std::string& text, std::size_t line) {
  constexpr std::size_t most_notes = 5;
  if (data.notes.size() < most_notes)
    data.notes.push_back({.text = fmt::format("{}: {}.", place(line), text)});
}

void imported_file::check_version(const json& version, int known, std::string_view tool) const {
  if (version.is_null() || as_number(version).value_or(known + 1) <= known) return;
  refuse(fmt::format("{} format version {} is newer than version {}, which this flagrace reads",
                     tool, as_text(version), known),
         "use a newer flagrace");
}

std::string numbered(const std::string& name, std::size_t occurrence) {
  return occurrence == 1 ? name : fmt::format("{} #{}", name, occurrence);
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::pair<strings, double> units[] = {
      {{"ns", "nsec", "nanosecond", "nanoseconds"}, 1},
      {{"us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds"}, 1e3},
      {{"ms", "msec", "millisecond", "milliseconds"}, 1e6},
      {{"s", "sec", "second", "seconds"}, 1e9}};
  const std::string name = lower(trim(unit));
  for (const auto& entry : units) {
    if (contains(entry.first, name)) return entry.second;
  }
  return std::nullopt;
}

std::optional<double> as_time(std::optional<double> number, double factor) {
  // Squares of times must not overflow. This also rules out NaN.
  constexpr double longest_ns = 1e30;
  if (!number || !(*number >= 0 && *number * factor < longest_ns)) return std::nullopt;
  return *number * factor;
}

std::uint64_t as_count(std::optional<double> number) {
  return number && *number >= 1 && *number < 1e18 ? static_cast<std::uint64_t>(*number) : 0;
}

}  // namespace flagrace::results
