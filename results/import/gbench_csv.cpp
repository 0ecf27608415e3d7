// Google Benchmark's --benchmark_format=csv, as written or after a trip through a spreadsheet.

#include <algorithm>
#include <cmath>
#include <utility>

#include "results/import/gbench.hpp"
#include "support/csv.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"

namespace flagrace::results {
namespace {

/// Spreadsheets translate `false`, which marks a skip. Anything else marks an error.
status outcome_of(std::string_view error_occurred, bool has_time) {
  static const strings falsehoods = {"false", "falsch", "faux", "falso", "onwaar", "no", "0"};
  if (error_occurred.empty()) return status::ok;
  if (!contains(falsehoods, lower(error_occurred))) return status::failed;
  return has_time ? status::ok : status::skipped;
}

class row_reader {
 public:
  explicit row_reader(const csv_reader& table) : table_(table) {}

  /// Nothing for a complexity fit, and for console output that landed among the rows.
  std::optional<gbench_row> current() const {
    gbench_row row{.name = std::string(table_.text(name_)),
                   .line = table_.line(),
                   .time_unit = std::string(table_.text(unit_)),
                   .reason = std::string(text(message_))};
    if (row.name.ends_with("_BigO") || row.name.ends_with("_RMS")) return std::nullopt;
    row.outcome = outcome_of(text(error_), !row.time_unit.empty());
    if (row.outcome != status::ok) return row;
    const bool has_iterations = parse_count(text(iterations_)) > 0;
    if (row.time_unit.empty() && (!has_iterations || row.name.starts_with("Load Average"))) {
      return std::nullopt;
    }
    if (row.time_unit.empty()) table_.refuse(unit_, "is not a unit", "use ns, us, ms or s");
    if (row.name.empty()) table_.refuse(name_, "is not a name", "name the benchmark");
    row.real_time = table_.number(real_);
    if (cpu_) row.cpu_time = table_.optional_number(*cpu_);
    if (iterations_) {
      const auto count = parse_count(text(iterations_));
      if (!count)
        table_.refuse(*iterations_, "is not a count", "correct the value, or remove the row");
      row.iterations = *count;
    }
    for (std::size_t column = 0; column < table_.header().size(); ++column) {
      const std::string& name = table_.header()[column];
      if (!is_gbench_counter(name)) continue;
      const auto value = counter(column);
      if (value && std::isfinite(*value)) row.counters[name] = *value;
    }
    return row;
  }

 private:
  /// A column that somebody has added may hold any text.
  std::optional<double> counter(std::size_t column) const {
    try {
      return table_.optional_number(column);
    } catch (const input_error&) {
      return std::nullopt;
    }
  }

  std::string_view text(std::optional<std::size_t> column) const {
    return column ? table_.text(*column) : std::string_view{};
  }

  const csv_reader& table_;
  std::size_t name_ = table_.column("name");
  std::size_t real_ = table_.column("real_time");
  std::size_t unit_ = table_.column("time_unit");
  std::optional<std::size_t> cpu_ = table_.find("cpu_time");
  std::optional<std::size_t> iterations_ = table_.find("iterations");
  std::optional<std::size_t> error_ = table_.find("error_occurred");
  std::optional<std::size_t> message_ = table_.find("error_message");
};

}  // namespace

bool import_gbench_csv(std::string_view text, imported_file& into) {
  const strings columns = {"name", "iterations", "real_time", "cpu_time", "time_unit"};
  constexpr std::size_t start_bytes = 1 << 20;
  if (csv_reader::count_columns(std::string(text.substr(0, start_bytes)), columns) < 3)
    return false;

  csv_reader table(std::string(text), into.path(), {"name", "real_time", "time_unit"});
  const row_reader reader(table);
  const auto last_line = 1 + static_cast<std::size_t>(std::ranges::count(text, '\n'));
  std::vector<gbench_row> rows;
  for (std::size_t cells = table.header().size(); table.next();) {
    if (table.line() == last_line && table.size() < cells) {
      into.refuse("the file is truncated: its last row is cut short",
                  "run the benchmark again, or delete that row", table.line());
    }
    std::optional<gbench_row> row = reader.current();
    if (!row) continue;
    cells = table.size();
    // The output of another run was appended: after a header, the first benchmark comes again.
    if (!rows.empty() && row->name == rows[0].name && row->line > rows.back().line + 1) {
      add_gbench_rows(std::exchange(rows, {}), into);
    }
    rows.push_back(std::move(*row));
  }
  add_gbench_rows(std::move(rows), into);
  return true;
}

}  // namespace flagrace::results
