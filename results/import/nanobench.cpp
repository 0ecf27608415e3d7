// nanobench's templates for JSON and CSV, and the table that it prints. Its times are per call, in
// seconds; ours are per unit, of which a call does `batch`.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "results/import/importers.hpp"
#include "support/csv.hpp"

namespace flagrace::results {
namespace {

/// The benchmarks of one run of a program.
class nanobench_run {
 public:
  explicit nanobench_run(imported_file& into) : into_(into) {}

  /// Returns the workload's name: `title/name/N`, less the default title and a missing size.
  std::string add(const std::string& title, std::string name, const std::string& unit,
                  std::optional<double> size = {}) {
    if (!title.empty() && title != "benchmark") name = title + '/' + name;
    if (size > 0.0) name += fmt::format("/{:.0f}", size.value_or(0));
    name = numbered(name, ++occurrences_[name]);
    into_.add_workload(
        {.name = name, .item_unit = unit.empty() ? "op" : unit, .is_real_time_only = true});
    return name;
  }

  void add_time(const std::string& name, std::optional<double> ns, std::uint64_t items = 1) {
    if (!ns) return into_.add_fault(name, status::failed, "its time is not a time");
    into_.samples(name).unpaired.push_back({.real_ns = *ns, .items = items});
  }

 private:
  imported_file& into_;
  std::map<std::string, std::size_t> occurrences_;
};

/// The last of `count` cells is the rest of the line, which may hold bars of its own.
strings cells_of(std::string_view line, std::size_t count) {
  strings cells;
  while (line.starts_with('|')) {
    const std::size_t end = cells.size() + 1 < count ? line.find('|', 1) : std::string_view::npos;
    cells.emplace_back(trim(line.substr(1, end - 1)));
    line.remove_prefix(std::min(end, line.size()));
  }
  return cells;
}

/// What stands between backticks, of which its own are doubled.
std::string code_in(std::string_view cell) {
  std::string text;
  for (std::size_t at = cell.find('`') + 1; at < cell.size(); ++at) {
    if (cell[at] == '`' && cell.substr(++at, 1) != "`") break;
    text += cell[at];
  }
  return text;
}

struct table_header {
  strings cells;
  /// The columns such as `ns/op` and `op/s`. Either may be hidden.
  std::optional<std::size_t> time;
  std::optional<std::size_t> rate;
  std::optional<std::size_t> size;
  double unit_ns = 1;
  std::string unit;
};

table_header header_of(strings cells) {
  table_header header;
  for (std::size_t at = 0; at + 1 < cells.size(); ++at) {
    const std::string& title = cells[at];
    const std::size_t slash = title.find('/');
    if (title == "complexityN") header.size = at;
    if (slash == std::string::npos) continue;
    if (const auto ns = nanoseconds_in(title.substr(0, slash)); ns && !header.time) {
      header.time = at;
      header.unit_ns = *ns;
      header.unit = title.substr(slash + 1);
    } else if (title.ends_with("/s") && !header.rate) {
      header.rate = at;
      header.unit = title.substr(0, title.size() - 2);
    }
  }
  header.cells = std::move(cells);
  return header;
}

void read_table_row(const table_header& header, const strings& cells, nanobench_run& run,
                    imported_file& into) {
  const auto number = [&](std::optional<std::size_t> column) {
    std::string digits = column ? cells[*column] : "";
    std::erase(digits, ',');
    return parse_number(digits);
  };
  const std::string name =
      run.add(header.cells.back(), code_in(cells.back()), header.unit, number(header.size));
  if (cells.back().starts_with(":boom:")) {
    return into.add_fault(name, status::skipped,
                          "nanobench gave up: the compiler may have removed the code");
  }
  // Both have two decimals, so the larger has more digits.
  const std::optional<double> time = number(header.time);
  const double rate = number(header.rate).value_or(0);
  run.add_time(name,
               rate > time.value_or(0) ? as_time(1 / rate, 1e9) : as_time(time, header.unit_ns));
}

}  // namespace

bool import_nanobench_json(const json& root, imported_file& into) {
  const json& results = items_in(root, "results");
  const auto is_result = [](const json& it) {
    return it.is_object() && it.contains("median(elapsed)");
  };
  if (std::none_of(results.begin(), results.end(), is_result)) return false;
  nanobench_run run(into);
  for (const json& result : results) {
    const std::string name = run.add(text_in(result, "title"), text_in(result, "name"),
                                     text_in(result, "unit"), number_in(result, "complexityN"));
    const double batch = number_in(result, "batch").value_or(1);
    const json& epochs = items_in(result, "measurements");
    if (epochs.empty())
      run.add_time(name, as_time(number_in(result, "median(elapsed)"), 1e9 / batch));
    for (const json& epoch : epochs) {
      run.add_time(name, as_time(number_in(epoch, "elapsed"), 1e9 / batch),
                   as_count(number_in(epoch, "iterations").value_or(1) * batch));
    }
  }
  return true;
}

bool import_nanobench_csv(std::string_view text, imported_file& into) {
  const strings columns = {"title", "name", "unit", "batch", "elapsed"};
  if (csv_reader::count_columns(std::string(text.substr(0, 1 << 20)), columns) < 4) return false;
  csv_reader table(std::string(text), into.path(), columns);
  const auto cell = [&](const char* name) { return std::string(table.text(table.column(name))); };
  nanobench_run run(into);
  for (std::size_t cells = 0; table.next(); cells = table.size()) {
    if (table.size() < cells) {
      into.refuse("this row is cut short", "run the benchmark again, or delete the row",
                  table.line());
    }
    const double batch = table.number(table.column("batch"));
    run.add_time(run.add(cell("title"), cell("name"), cell("unit")),
                 as_time(table.number(table.column("elapsed")), 1e9 / batch));
  }
  return true;
}

bool import_nanobench_table(std::string_view text, imported_file& into) {
  if (!contains(text, "-:|")) return false;
  const strings lines = split(text, "\n");
  nanobench_run run(into);
  table_header header;
  bool has_rows = false;
  for (std::size_t at = 1; at < lines.size(); ++at) {
    if (lines[at].starts_with("|-")) {
      header = header_of(
          cells_of(lines[at - 1], static_cast<std::size_t>(std::ranges::count(lines[at], '|'))));
    }
    if (!header.time && !header.rate) continue;
    // The program's own output may stand before a row.
    const std::string line = lines[at].substr(std::min(lines[at].find('|'), lines[at].size()));
    const strings cells = cells_of(line, header.cells.size());
    const bool is_header = at + 1 < lines.size() && lines[at + 1].starts_with("|-");
    if (is_header || cells.size() != header.cells.size() || !contains(cells.back(), "`")) continue;
    read_table_row(header, cells, run, into);
    has_rows = true;
  }
  return has_rows;
}

}  // namespace flagrace::results
